// AVX2, FMA and F16C. portable.h says what each function must do.
#pragma once

#include <immintrin.h>

#include "op_cpu/simd/vector.h"

namespace ms_ops::cpu::MS_OPS_ISA {

using HalfRegister = int32_t __attribute__((vector_size(16)));

MS_OPS_INLINE __m256i Raw(Ints values) { return BitCast<__m256i>(values); }
MS_OPS_INLINE __m128i Load8Bytes(const char* from) { return _mm_cvtsi64_si128(LoadAs<int64_t>(from)); }

// Hides a constant's value from the compiler.
template <typename Vector>
MS_OPS_INLINE Vector Opaque(Vector constant) {
  asm("" : "+x"(constant));
  return constant;
}

MS_OPS_INLINE Ints LoadInt8(const char* from) {
  return BitCast<Ints>(_mm256_cvtepi8_epi32(Load8Bytes(from)));
}
MS_OPS_INLINE Ints LoadUInt8(const char* from) {
  return BitCast<Ints>(_mm256_cvtepu8_epi32(Load8Bytes(from)));
}
MS_OPS_INLINE Floats LoadFloat16(const char* from) { return _mm256_cvtph_ps(LoadAs<__m128i>(from)); }
MS_OPS_INLINE Floats LoadBFloat16(const char* from) {
  // Each half of the register picks its four values into the upper halves of its lanes.
  const Words picks = {0x01008080, 0x03028080, 0x05048080, 0x07068080,
                       0x09088080, 0x0B0A8080, 0x0D0C8080, 0x0F0E8080};
  const __m256i twice = _mm256_broadcastsi128_si256(LoadAs<__m128i>(from));
  return BitCast<Floats>(_mm256_shuffle_epi8(twice, BitCast<__m256i>(picks)));
}
MS_OPS_INLINE Ints LoadInt4(const char* from) {
  // On Zen 2 a product takes half as long as a shift by a vector, and the compiler would swap one for the
  // other.
  const Words shifts = Opaque(Words{1, 1, 1, 1, 1, 1, 1, 1} << Words{28, 24, 20, 16, 12, 8, 4, 0});
  return BitCast<Ints>(LoadAs<uint32_t>(from) * shifts) >> 28;
}

MS_OPS_INLINE Floats Select(Ints mask, Floats if_set, Floats if_clear) {
  Floats chosen;  // GCC puts a needless comparison before the intrinsic.
  asm("vblendvps %3, %2, %1, %0" : "=x"(chosen) : "x"(if_clear), "x"(if_set), "x"(mask));
  return chosen;
}
MS_OPS_INLINE Floats MultiplyAdd(Floats a, Floats b, Floats c) { return _mm256_fmadd_ps(a, b, c); }
MS_OPS_INLINE Floats AtMost(Floats values, float limit) { return _mm256_min_ps(values, Splat(limit)); }
MS_OPS_INLINE Ints RoundToCode(Floats values) { return BitCast<Ints>(_mm256_cvtps_epi32(values)); }
MS_OPS_INLINE Floats RoundTiesAway(Floats values) {
  const Floats half = Select(BitCast<Ints>(values), Splat(-kNearlyHalf), Splat(kNearlyHalf));
  return _mm256_round_ps(values + half, _MM_FROUND_TO_ZERO);
}
MS_OPS_INLINE Floats RoundSmallTiesAway(Floats values) {
  // Setting the last bit moves a tie away from zero, and makes no other value a tie.
  return _mm256_round_ps(BitCast<Floats>(BitCast<Ints>(values) | 1), _MM_FROUND_TO_NEAREST_INT);
}

MS_OPS_INLINE TwoInts LargestLanes(Ints a, Ints b) {
  const __m256i both =
      _mm256_max_epi32(_mm256_unpacklo_epi32(Raw(a), Raw(b)), _mm256_unpackhi_epi32(Raw(a), Raw(b)));
  const __m128i half = _mm_max_epi32(_mm256_castsi256_si128(both), _mm256_extracti128_si256(both, 1));
  return BitCast<TwoInts>(_mm_cvtsi128_si64(_mm_max_epi32(half, _mm_unpackhi_epi64(half, half))));
}

// Narrow() works within each half of a register, so the first vector gets values 0 to 7 and 16 to 23.
MS_OPS_INLINE WideByteBlock UpperHalves(const Block& block) {
  const auto pack = [&](int k) MS_OPS_INLINE_LAMBDA {
    const __m256i mixed = _mm256_packs_epi32(Raw(UpperHalf(block[k])), Raw(UpperHalf(block[k + 2])));
    return BitCast<Shorts>(_mm256_permute4x64_epi64(mixed, _MM_SHUFFLE(3, 1, 2, 0)));
  };
  return {WideBytes{pack(0), pack(1)}};
}
MS_OPS_INLINE Bytes Narrow(const WideBytes& wide) {
  return BitCast<Bytes>(_mm256_packs_epi16(BitCast<__m256i>(wide[0]), BitCast<__m256i>(wide[1])));
}
MS_OPS_INLINE Bytes AddSaturating(Bytes values, int8_t addend) {
  // Short of registers, GCC would build the constant anew in each block.
  return BitCast<Bytes>(_mm256_adds_epi8(BitCast<__m256i>(values), Opaque(_mm256_set1_epi8(addend))));
}
MS_OPS_INLINE UnsignedBytes LookUp(const ByteTable& table, UnsignedBytes indices) {
  return BitCast<UnsignedBytes>(
      _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(LoadAs<__m128i>(&table)), BitCast<__m256i>(indices)));
}

// Rounds sixteen values at once, from their upper and lower halves.
MS_OPS_INLINE __m256i RoundToBFloat16(__m256i upper, __m256i lower) {
  const __m256i is_even = _mm256_andnot_si256(upper, _mm256_set1_epi16(1));
  const __m256i carry = _mm256_srli_epi16(_mm256_subs_epu16(lower, is_even), 15);
  // Saturation keeps the NaN 0x7FFF from turning into a zero, and the maximum keeps 0xFFFF.
  return _mm256_max_epu16(_mm256_adds_epi16(upper, carry), upper);
}
MS_OPS_INLINE Ints InterleaveBFloat16(Floats even, Floats odd) {
  constexpr int kOddHalves = 0xAA;
  const __m256i a = BitCast<__m256i>(even), b = BitCast<__m256i>(odd);
  return BitCast<Ints>(RoundToBFloat16(_mm256_blend_epi16(_mm256_srli_epi32(a, 16), b, kOddHalves),
                                       _mm256_blend_epi16(a, _mm256_slli_epi32(b, 16), kOddHalves)));
}

// The pack instructions work within each half of a register; a permutation then restores the order.
MS_OPS_INLINE auto PackBFloat16(const Block& block) {
  const auto pack = [](Floats first, Floats second) MS_OPS_INLINE_LAMBDA {
    const __m256i apart = Raw(
        Ints{0x05040100, 0x0D0C0908, 0x07060302, 0x0F0E0B0A, 0x05040100, 0x0D0C0908, 0x07060302, 0x0F0E0B0A});
    const __m256i a = _mm256_shuffle_epi8(BitCast<__m256i>(first), apart),
                  b = _mm256_shuffle_epi8(BitCast<__m256i>(second), apart);
    const __m256i rounded = RoundToBFloat16(_mm256_unpackhi_epi64(a, b), _mm256_unpacklo_epi64(a, b));
    return BitCast<Ints>(_mm256_permute4x64_epi64(rounded, _MM_SHUFFLE(3, 1, 2, 0)));
  };
  return std::array{pack(block[0], block[1]), pack(block[2], block[3])};
}
MS_OPS_INLINE __m256i PackWithinHalves(const IntBlock& block) {
  return _mm256_packs_epi16(_mm256_packs_epi32(Raw(block[0]), Raw(block[1])),
                            _mm256_packs_epi32(Raw(block[2]), Raw(block[3])));
}
MS_OPS_INLINE auto PackInt8(const IntBlock& block) {
  const __m256i order = Raw(Ints{0, 4, 1, 5, 2, 6, 3, 7});
  return std::array{BitCast<Ints>(_mm256_permutevar8x32_epi32(PackWithinHalves(block), order))};
}
MS_OPS_INLINE auto PackInt4(const IntBlock& block) {
  const __m256i codes = _mm256_max_epi8(PackWithinHalves(block), _mm256_set1_epi8(-8));
  const __m256i pairs = _mm256_maddubs_epi16(codes & _mm256_set1_epi8(0x0F), _mm256_set1_epi16(0x1001));
  const __m256i bytes = _mm256_packus_epi16(pairs, pairs);
  return std::array{BitCast<HalfRegister>(
      _mm_unpacklo_epi16(_mm256_castsi256_si128(bytes), _mm256_extracti128_si256(bytes, 1)))};
}
MS_OPS_INLINE auto PackFloat16(const Block& block) {
  const auto pack = [](Floats values) MS_OPS_INLINE_LAMBDA {
    return BitCast<HalfRegister>(_mm256_cvtps_ph(values, _MM_FROUND_TO_NEAREST_INT));
  };
  return std::array{pack(block[0]), pack(block[1]), pack(block[2]), pack(block[3])};
}

constexpr size_t kWidestStreamingStore = 32;

// If need be in pieces of 16 bytes, since MindSpore aligns its buffers no further.
MS_OPS_INLINE void StoreStreaming(char* to, HalfRegister bytes) {
  _mm_stream_si128(reinterpret_cast<__m128i*>(to), BitCast<__m128i>(bytes));
}
MS_OPS_INLINE void StoreStreaming(char* to, Ints bytes) {
  if (reinterpret_cast<uintptr_t>(to) % sizeof bytes == 0)
    return _mm256_stream_si256(reinterpret_cast<__m256i*>(to), Raw(bytes));
  StoreStreaming(to, BitCast<HalfRegister>(_mm256_castsi256_si128(Raw(bytes))));
  StoreStreaming(to + 16, BitCast<HalfRegister>(_mm256_extracti128_si256(Raw(bytes), 1)));
}

}  // namespace ms_ops::cpu::MS_OPS_ISA
