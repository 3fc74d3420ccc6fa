// Every element type, read as and written from float32 vectors.
#ifndef MS_OPS_OP_CPU_SIMD_FORMATS_H_
#define MS_OPS_OP_CPU_SIMD_FORMATS_H_

#include <type_traits>

#include MS_OPS_ISA_HEADER
#include "op_cpu/simd/hifloat8.h"
#include "op_cpu/simd/small_floats.h"
#include "op_host/common/types.h"

namespace ms_ops::cpu::MS_OPS_ISA {

// With int4, `count` is even.
MS_OPS_INLINE constexpr int64_t BytesOf(DType type, int64_t count) {
  return type == DType::kInt4 ? count >> 1 : count * (BitsOf(type) / 8);
}

MS_OPS_INLINE const char* Advance(const void* data, DType type, int64_t count) {
  return static_cast<const char*>(data) + BytesOf(type, count);
}
MS_OPS_INLINE char* Advance(void* data, DType type, int64_t count) {
  return static_cast<char*>(data) + BytesOf(type, count);
}

template <DType kType>
MS_OPS_INLINE Floats Load(const char* from) {
  if constexpr (kType == DType::kFloat32) return LoadAs<Floats>(from);
  if constexpr (kType == DType::kFloat16) return LoadFloat16(from);
  if constexpr (kType == DType::kBFloat16) return LoadBFloat16(from);
  if constexpr (kType == DType::kInt32) return ToFloats(LoadAs<Ints>(from));
  if constexpr (kType == DType::kInt8) return ToFloats(LoadInt8(from));
  if constexpr (kType == DType::kUInt8) return ToFloats(LoadUInt8(from));
  if constexpr (kType == DType::kInt4) return ToFloats(LoadInt4(from));
  if constexpr (kType == DType::kFloat8E4M3) return Float8E4M3::Decode(LoadInt8(from));
  if constexpr (kType == DType::kFloat8E5M2) return Float8E5M2::Decode(LoadInt8(from));
  if constexpr (kType == DType::kHiFloat8) return hifloat8::Decode(from);
}

// Rounds to a type's bits, sign-extended. The quantized types saturate. They give a NaN their largest code,
// so that even a row without a meaning is the same on every processor.
template <DType kType>
MS_OPS_INLINE Ints Encode(Floats values) {
  constexpr float kAboveAllCodes = 65536;
  if constexpr (kType == DType::kBFloat16) return EncodeBFloat16(values);
  if constexpr (kType == DType::kInt8) return RoundToCode(AtMost(values, 127));
  if constexpr (kType == DType::kInt4) return Larger(RoundToCode(AtMost(values, 7)), Ints{} - 8);
  if constexpr (kType == DType::kFloat8E4M3)
    return Float8E4M3::EncodeSaturating(AtMost(values, kAboveAllCodes));
  if constexpr (kType == DType::kFloat8E5M2)
    return Float8E5M2::EncodeSaturating(AtMost(values, kAboveAllCodes));
  if constexpr (kType == DType::kHiFloat8) return hifloat8::EncodeSaturating(AtMost(values, kAboveAllCodes));
}

template <DType kType>
MS_OPS_INLINE auto Pack(const Block& block) {
  if constexpr (kType == DType::kFloat32) {
    return ToIntBlock(block, [](Floats values) MS_OPS_INLINE_LAMBDA { return BitCast<Ints>(values); });
  } else if constexpr (kType == DType::kFloat16) {
    return PackFloat16(block);
  } else {
    const IntBlock codes =
        ToIntBlock(block, [](Floats values) MS_OPS_INLINE_LAMBDA { return Encode<kType>(values); });
    if constexpr (BitsOf(kType) == 16) return PackInt16(codes);
    if constexpr (BitsOf(kType) == 8) return PackInt8(codes);
    if constexpr (BitsOf(kType) == 4) return PackInt4(codes);
  }
}

template <DType kType>
MS_OPS_INLINE void Store(char* to, const Block& block, bool streaming) {
  const auto registers = Pack<kType>(block);
  constexpr int kSize = sizeof registers[0], kCount = sizeof registers / kSize;
  if (streaming) {
    MS_OPS_UNROLL
    for (int k = 0; k < kCount; ++k) StoreStreaming(to + k * kSize, registers[k]);
  } else {
    MS_OPS_UNROLL
    for (int k = 0; k < kCount; ++k) StoreAs(to + k * kSize, registers[k]);
  }
}

// Returns choose(type), with `type` as a constant. It must be one of those listed.
template <DType kFirst, DType... kRest, typename Choose>
auto WithType(DType type, Choose choose) {
  if constexpr (sizeof...(kRest) > 0) {
    if (type != kFirst) return WithType<kRest...>(type, choose);
  }
  return choose(std::integral_constant<DType, kFirst>());
}

template <typename Choose>
auto WithFloatType(DType type, Choose choose) {
  return WithType<DType::kFloat32, DType::kFloat16, DType::kBFloat16>(type, choose);
}

template <typename Choose>
auto WithCodeType(DType type, Choose choose) {
  return WithType<DType::kInt8, DType::kInt4, DType::kFloat8E4M3, DType::kFloat8E5M2, DType::kHiFloat8>(
      type, choose);
}

}  // namespace ms_ops::cpu::MS_OPS_ISA

#endif  // MS_OPS_OP_CPU_SIMD_FORMATS_H_
