// Every element type, read as and written from float32 vectors.
#pragma once

#include <type_traits>

#include "op_cpu/simd/hifloat8.h"
#include "op_cpu/simd/isa.h"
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

// Rounds to a quantized type's codes, sign-extended. Packing may still have to saturate them from below. A
// NaN gets the largest code, so that even a row without a meaning is the same on every processor.
template <DType kType>
MS_OPS_INLINE IntBlock Encode(const Block& block) {
  constexpr float kLimit = IsFloat8(kType) ? 65536 : LargestCode(kType);
  IntBlock codes;
  MS_OPS_UNROLL
  for (int k = 0; k < kBlockVectors; ++k) {
    const Floats values = AtMost(block[k], kLimit);
    if constexpr (!IsFloat8(kType)) codes[k] = RoundToCode(values);
    if constexpr (kType == DType::kFloat8E4M3) codes[k] = Float8E4M3::EncodeSaturating(values);
    if constexpr (kType == DType::kFloat8E5M2) codes[k] = Float8E5M2::EncodeSaturating(values);
  }
  return codes;
}

template <DType kType>
MS_OPS_INLINE auto Pack(const Block& block) {
  if constexpr (kType == DType::kFloat32) return ToIntBlock<BitCast<Ints, Floats>>(block);
  if constexpr (kType == DType::kFloat16) return PackFloat16(block);
  if constexpr (kType == DType::kBFloat16) return PackBFloat16(block);
  if constexpr (kType == DType::kHiFloat8) return hifloat8::Pack(block);
  if constexpr (BitsOf(kType) == 8 && kType != DType::kHiFloat8) return PackInt8(Encode<kType>(block));
  if constexpr (kType == DType::kInt4) return PackInt4(Encode<kType>(block));
}

template <int kBytes, typename Registers>
MS_OPS_INLINE void StoreRegisters(char* to, const Registers& registers, bool streaming) {
  constexpr int kSize = sizeof registers[0], kCount = kBytes / kSize;
  if (streaming) {
    MS_OPS_UNROLL
    for (int k = 0; k < kCount; ++k) StoreStreaming(to + k * kSize, registers[k]);
  } else {
    MS_OPS_UNROLL
    for (int k = 0; k < kCount; ++k) StoreAs(to + k * kSize, registers[k]);
  }
}

template <DType kType>
MS_OPS_INLINE void Store(char* to, const Block& block, bool streaming) {
  StoreRegisters<BytesOf(kType, kBlock)>(to, Pack<kType>(block), streaming);
}

// Returns choose(value), with `value` as a constant. It must be one of those listed.
template <auto kFirst, auto... kRest, typename Choose>
auto WithConstant(decltype(kFirst) value, Choose choose) {
  if constexpr (sizeof...(kRest) > 0) {
    if (value != kFirst) return WithConstant<kRest...>(value, choose);
  }
  return choose(std::integral_constant<decltype(kFirst), kFirst>());
}

template <typename Choose>
auto WithFloatType(DType type, Choose choose) {
  return WithConstant<DType::kFloat32, DType::kFloat16, DType::kBFloat16>(type, choose);
}

template <typename Choose>
auto WithCodeType(DType type, Choose choose) {
  return WithConstant<DType::kInt8, DType::kInt4, DType::kFloat8E4M3, DType::kFloat8E5M2, DType::kHiFloat8>(
      type, choose);
}

}  // namespace ms_ops::cpu::MS_OPS_ISA
