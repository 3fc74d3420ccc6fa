// The element types and options that several operators share. Free of CANN, so op_cpu uses it too.
#ifndef MS_OPS_OP_HOST_COMMON_TYPES_H_
#define MS_OPS_OP_HOST_COMMON_TYPES_H_

#include <cstdint>

namespace ms_ops {

// The values travel as attributes and are stored in exported graphs: never renumber them.
enum class DType : int32_t {
  kFloat32 = 0,
  kFloat16 = 1,
  kBFloat16 = 2,
  kInt8 = 3,
  kUInt8 = 4,
  kInt4 = 5,  // Two to a byte. The shape of a tensor of this type counts bytes.
  kInt32 = 6,
  kInt64 = 7,
  kBool = 8,
  kFloat8E4M3 = 9,
  kFloat8E5M2 = 10,
  kHiFloat8 = 11,
  kUnsupported = 12,
};

// What dynamic quantization reduces: the last axis, everything, or axis -2.
enum class QuantMode : int32_t { kPerToken = 1, kPerTensor = 2, kPerChannel = 3 };

inline const char* NameOf(DType type) {
  static const char* const kNames[] = {"float32", "float16",       "bfloat16",    "int8",
                                       "uint8",   "int4",          "int32",       "int64",
                                       "bool",    "float8_e4m3fn", "float8_e5m2", "hifloat8"};
  return type >= DType::kFloat32 && type < DType::kUnsupported ? kNames[static_cast<int>(type)] : "unknown";
}

constexpr int BitsOf(DType type) {
  return type == DType::kInt64                                 ? 64
         : type == DType::kFloat32 || type == DType::kInt32    ? 32
         : type == DType::kFloat16 || type == DType::kBFloat16 ? 16
         : type == DType::kInt4                                ? 4
                                                               : 8;
}

constexpr bool IsFloat(DType type) {
  return type == DType::kFloat32 || type == DType::kFloat16 || type == DType::kBFloat16;
}

constexpr bool IsFloat8(DType type) {
  return type == DType::kFloat8E4M3 || type == DType::kFloat8E5M2 || type == DType::kHiFloat8;
}

}  // namespace ms_ops

#endif  // MS_OPS_OP_HOST_COMMON_TYPES_H_
