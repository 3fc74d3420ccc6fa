// AVX-512 F, BW, DQ and VL. portable.h says what each function must do.
#pragma once

// GCC 12 takes the deliberately undefined operands inside its own intrinsics for mistakes.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wuninitialized"
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
#include <immintrin.h>
#pragma GCC diagnostic pop

#include "op_cpu/simd/small_floats.h"

namespace ms_ops::cpu::MS_OPS_ISA {

using HalfRegister = int32_t __attribute__((vector_size(32)));
using QuarterRegister = int32_t __attribute__((vector_size(16)));

MS_OPS_INLINE __m512i Raw(Ints values) { return BitCast<__m512i>(values); }

MS_OPS_INLINE Ints LoadInt8(const char* from) {
  return BitCast<Ints>(_mm512_cvtepi8_epi32(LoadAs<__m128i>(from)));
}
MS_OPS_INLINE Ints LoadUInt8(const char* from) {
  return BitCast<Ints>(_mm512_cvtepu8_epi32(LoadAs<__m128i>(from)));
}
MS_OPS_INLINE Floats LoadFloat16(const char* from) {
  return BitCast<Floats>(_mm512_cvtph_ps(LoadAs<__m256i>(from)));
}
MS_OPS_INLINE Floats LoadBFloat16(const char* from) {
  return BitCast<Floats>(BitCast<Words>(_mm512_cvtepu16_epi32(LoadAs<__m256i>(from))) << 16);
}
MS_OPS_INLINE Ints LoadInt4(const char* from) {
  const __m128i bytes = _mm_cvtsi64_si128(LoadAs<int64_t>(from));
  const Words twice = BitCast<Words>(_mm512_cvtepu8_epi32(_mm_unpacklo_epi8(bytes, bytes)));
  return BitCast<Ints>(twice << Words{28, 24, 28, 24, 28, 24, 28, 24, 28, 24, 28, 24, 28, 24, 28, 24}) >> 28;
}

MS_OPS_INLINE Floats MultiplyAdd(Floats a, Floats b, Floats c) {
  return BitCast<Floats>(_mm512_fmadd_ps(BitCast<__m512>(a), BitCast<__m512>(b), BitCast<__m512>(c)));
}
MS_OPS_INLINE Floats AtMost(Floats values, float limit) {
  return BitCast<Floats>(_mm512_min_ps(BitCast<__m512>(values), _mm512_set1_ps(limit)));
}
MS_OPS_INLINE Ints RoundToCode(Floats values) {
  return BitCast<Ints>(_mm512_cvtps_epi32(BitCast<__m512>(values)));
}
MS_OPS_INLINE Floats RoundTiesAway(Floats values) {
  const Floats half = BitCast<Floats>((BitCast<Ints>(values) & INT32_MIN) | BitCast<int32_t>(kNearlyHalf));
  return BitCast<Floats>(_mm512_roundscale_ps(BitCast<__m512>(values + half), _MM_FROUND_TO_ZERO));
}

MS_OPS_INLINE TwoInts LargestLanes(Ints a, Ints b) {
  return {_mm512_reduce_max_epi32(Raw(a)), _mm512_reduce_max_epi32(Raw(b))};
}

MS_OPS_INLINE WideByteBlock UpperHalves(const Block& block) {
  const __m256i first = _mm512_cvtepi32_epi16(Raw(UpperHalf(block[0])));
  const __m256i second = _mm512_cvtepi32_epi16(Raw(UpperHalf(block[1])));
  return {WideBytes{BitCast<Shorts>(_mm512_inserti64x4(_mm512_castsi256_si512(first), second, 1))}};
}
MS_OPS_INLINE Bytes Narrow(const WideBytes& wide) {
  return BitCast<Bytes>(_mm512_cvtsepi16_epi8(BitCast<__m512i>(wide[0])));
}
MS_OPS_INLINE Bytes AddSaturating(Bytes values, int8_t addend) {
  return BitCast<Bytes>(_mm256_adds_epi8(BitCast<__m256i>(values), _mm256_set1_epi8(addend)));
}
MS_OPS_INLINE UnsignedBytes LookUp(const ByteTable& table, UnsignedBytes indices) {
  return BitCast<UnsignedBytes>(
      _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(LoadAs<__m128i>(&table)), BitCast<__m256i>(indices)));
}

MS_OPS_INLINE auto PackBFloat16(const Block& values) {
  const IntBlock block = ToIntBlock<EncodeBFloat16>(values);
  return std::array{BitCast<HalfRegister>(_mm512_cvtepi32_epi16(Raw(block[0]))),
                    BitCast<HalfRegister>(_mm512_cvtepi32_epi16(Raw(block[1])))};
}
MS_OPS_INLINE auto PackInt8(const IntBlock& block) {
  return std::array{BitCast<QuarterRegister>(_mm512_cvtsepi32_epi8(Raw(block[0]))),
                    BitCast<QuarterRegister>(_mm512_cvtsepi32_epi8(Raw(block[1])))};
}
MS_OPS_INLINE auto PackInt4(const IntBlock& block) {
  const auto pairs = [](QuarterRegister codes) MS_OPS_INLINE_LAMBDA {
    const __m128i saturated = _mm_max_epi8(BitCast<__m128i>(codes), _mm_set1_epi8(-8));
    return _mm_maddubs_epi16(_mm_and_si128(saturated, _mm_set1_epi8(0x0F)), _mm_set1_epi16(0x1001));
  };
  const auto codes = PackInt8(block);
  return std::array{BitCast<QuarterRegister>(_mm_packus_epi16(pairs(codes[0]), pairs(codes[1])))};
}
MS_OPS_INLINE auto PackFloat16(const Block& block) {
  const auto pack = [](Floats values) MS_OPS_INLINE_LAMBDA {
    return BitCast<HalfRegister>(_mm512_cvtps_ph(BitCast<__m512>(values), _MM_FROUND_TO_NEAREST_INT));
  };
  return std::array{pack(block[0]), pack(block[1])};
}

// MindSpore aligns its buffers no further.
constexpr size_t kWidestStreamingStore = 16;

MS_OPS_INLINE void StoreStreaming(char* to, QuarterRegister bytes) {
  _mm_stream_si128(reinterpret_cast<__m128i*>(to), BitCast<__m128i>(bytes));
}
MS_OPS_INLINE void StoreStreaming(char* to, HalfRegister bytes) {
  StoreStreaming(to, BitCast<QuarterRegister>(_mm256_castsi256_si128(BitCast<__m256i>(bytes))));
  StoreStreaming(to + 16, BitCast<QuarterRegister>(_mm256_extracti128_si256(BitCast<__m256i>(bytes), 1)));
}
MS_OPS_INLINE void StoreStreaming(char* to, Ints bytes) {
  StoreStreaming(to, BitCast<HalfRegister>(_mm512_castsi512_si256(Raw(bytes))));
  StoreStreaming(to + 32, BitCast<HalfRegister>(_mm512_extracti64x4_epi64(Raw(bytes), 1)));
}

}  // namespace ms_ops::cpu::MS_OPS_ISA
