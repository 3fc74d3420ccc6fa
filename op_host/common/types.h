// The element types and options that several operators share. Free of CANN, so op_cpu uses it too.
#pragma once

#include <cstdint>
#include <cstring>

namespace ms_ops {

// Every dtype, described once. The columns are its enumerator, its value, its name, its ge::DataType, its
// bits, its kind, the first chips that have it, and the largest code of a type that values are quantized to.
//
// The values travel as attributes and are stored in exported graphs: add a dtype at the end, never renumber.
// int4 goes two to a byte, and the shape of such a tensor counts bytes.
// clang-format off
#define MS_OPS_DTYPES(ROW)                                                             \
  ROW(kFloat32,     0, "float32",       DT_FLOAT,         32, kFloat,   k310P, 0)      \
  ROW(kFloat16,     1, "float16",       DT_FLOAT16,       16, kFloat,   k310P, 0)      \
  ROW(kBFloat16,    2, "bfloat16",      DT_BF16,          16, kFloat,   k910B, 0)      \
  ROW(kInt8,        3, "int8",          DT_INT8,           8, kInteger, k310P, 127)    \
  ROW(kUInt8,       4, "uint8",         DT_UINT8,          8, kInteger, k310P, 0)      \
  ROW(kInt4,        5, "int4",          DT_INT4,           4, kInteger, k310P, 7)      \
  ROW(kInt32,       6, "int32",         DT_INT32,         32, kInteger, k310P, 0)      \
  ROW(kInt64,       7, "int64",         DT_INT64,         64, kInteger, k310P, 0)      \
  ROW(kBool,        8, "bool",          DT_BOOL,           8, kOther,   k310P, 0)      \
  ROW(kFloat8E4M3,  9, "float8_e4m3fn", DT_FLOAT8_E4M3FN,  8, kFloat8,  k950,  448)    \
  ROW(kFloat8E5M2, 10, "float8_e5m2",   DT_FLOAT8_E5M2,    8, kFloat8,  k950,  57344)  \
  ROW(kHiFloat8,   11, "hifloat8",      DT_HIFLOAT8,       8, kFloat8,  k950,  32768)  \
  ROW(kUnsupported, 12, "unknown",      DT_UNDEFINED,      8, kOther,   k310P, 0)
// clang-format on

#define MS_OPS_ENUMERATOR(enumerator, value, ...) enumerator = value,
enum class DType : int32_t { MS_OPS_DTYPES(MS_OPS_ENUMERATOR) };

// Each has the dtypes of those before it. 910_93 has the cores of a 910B.
enum class Family { k310P, k910B, k950 };

struct DTypeFacts {
  enum Kind { kFloat, kFloat8, kInteger, kOther };

  const char* name;
  int bits;
  Kind kind;
  Family first_family;
  float largest_code;
};

#define MS_OPS_FACTS(enumerator, value, name, ge_type, bits, kind, family, largest_code) \
  {name, bits, DTypeFacts::kind, Family::family, largest_code},
constexpr DTypeFacts kDTypeFacts[] = {MS_OPS_DTYPES(MS_OPS_FACTS)};

// The CPU kernels' loops are compiled best if a constant dtype's facts are known before any other inlining.
#define MS_OPS_FOLDED inline __attribute__((always_inline)) constexpr

// An attribute may hold any number.
MS_OPS_FOLDED int IndexOf(DType type) {
  return static_cast<int>(type >= DType::kFloat32 && type < DType::kUnsupported ? type : DType::kUnsupported);
}

constexpr const char* NameOf(DType type) { return kDTypeFacts[IndexOf(type)].name; }
MS_OPS_FOLDED int BitsOf(DType type) { return kDTypeFacts[IndexOf(type)].bits; }
constexpr bool IsFloat(DType type) { return kDTypeFacts[IndexOf(type)].kind == DTypeFacts::kFloat; }
MS_OPS_FOLDED bool IsFloat8(DType type) { return kDTypeFacts[IndexOf(type)].kind == DTypeFacts::kFloat8; }
constexpr float LargestCode(DType type) { return kDTypeFacts[IndexOf(type)].largest_code; }
constexpr bool IsCode(DType type) { return LargestCode(type) > 0; }
constexpr bool Supports(Family family, DType type) {
  return family >= kDTypeFacts[IndexOf(type)].first_family;
}

// An element of an int32 or int64 tensor, at any alignment.
inline __attribute__((always_inline)) int64_t IntegerAt(const void* data, DType type, int64_t index) {
  int32_t narrow;
  int64_t wide;
  const char* const bytes = static_cast<const char*>(data);
  if (type == DType::kInt32)
    return std::memcpy(&narrow, bytes + index * sizeof narrow, sizeof narrow), narrow;
  return std::memcpy(&wide, bytes + index * sizeof wide, sizeof wide), wide;
}

// What dynamic quantization reduces: the last axis, everything, or axis -2.
enum class QuantMode : int32_t { kPerToken = 1, kPerTensor = 2, kPerChannel = 3 };

}  // namespace ms_ops
