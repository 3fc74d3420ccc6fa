// The AVX-512 intrinsics that the kernels use, lane by lane or as two of their AVX2 counterparts. It lets a
// processor without AVX-512 run that path's source at its vector width, though not its instructions.
#pragma once

#include <immintrin.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <limits>

namespace emulated {

template <typename To, typename From>
To As(const From& from, int index = 0) {
  To to;
  std::memcpy(&to, reinterpret_cast<const char*>(&from) + index * sizeof to, sizeof to);
  return to;
}

template <typename Result, typename Part, typename Half, typename... Operands>
Result ByHalves(Half half, Operands... operands) {
  const decltype(half(As<Part>(operands)...)) halves[] = {half(As<Part>(operands, 0)...),
                                                          half(As<Part>(operands, 1)...)};
  return As<Result>(halves);
}

template <typename Result, typename From, typename To, bool kSaturates = false, typename Operand>
Result Convert(Operand operand) {
  using Limits = std::numeric_limits<To>;
  To lanes[sizeof(Result) / sizeof(To)];
  for (size_t i = 0; i < std::size(lanes); ++i) {
    const From lane = As<From>(operand, i);
    lanes[i] = static_cast<To>(kSaturates ? std::clamp<From>(lane, Limits::min(), Limits::max()) : lane);
  }
  return As<Result>(lanes);
}

inline int32_t Largest(__m512i operand) {
  const auto lanes = As<std::array<int32_t, 16>>(operand);
  return *std::max_element(lanes.begin(), lanes.end());
}

template <typename Result, typename Part>
Result Repeated(Part part) {
  Part parts[sizeof(Result) / sizeof part];
  for (Part& each : parts) each = part;
  return As<Result>(parts);
}

inline __m512i Inserted(__m512i whole, __m256i half, int index) {
  std::memcpy(reinterpret_cast<char*>(&whole) + index * sizeof half, &half, sizeof half);
  return whole;
}

inline __m512 Permuted(__m512i places, __m512 values) {
  float lanes[16];
  for (int i = 0; i < 16; ++i) lanes[i] = As<float>(values, As<int32_t>(places, i) & 15);
  return As<__m512>(lanes);
}

}  // namespace emulated

#undef _mm512_cvtps_ph
#undef _mm512_roundscale_ps
#undef _mm512_extracti64x4_epi64
#undef _mm512_inserti64x4
#define _mm512_cvtepi8_epi32 emulated::Convert<__m512i, int8_t, int32_t>
#define _mm512_cvtepu8_epi32 emulated::Convert<__m512i, uint8_t, int32_t>
#define _mm512_cvtepu16_epi32 emulated::Convert<__m512i, uint16_t, int32_t>
#define _mm512_cvtepi32_epi16 emulated::Convert<__m256i, int32_t, int16_t>
#define _mm512_cvtsepi32_epi8 emulated::Convert<__m128i, int32_t, int8_t, true>
#define _mm512_cvtsepi16_epi8 emulated::Convert<__m256i, int16_t, int8_t, true>
#define _mm512_reduce_max_epi32 emulated::Largest
#define _mm512_set1_ps emulated::Repeated<__m512, float>
#define _mm512_castsi256_si512 emulated::Repeated<__m512i, __m256i>
#define _mm512_inserti64x4 emulated::Inserted
#define _mm512_castsi512_si256 emulated::As<__m256i>
#define _mm512_extracti64x4_epi64 emulated::As<__m256i>
#define _mm512_permutexvar_ps emulated::Permuted
#define _mm512_cvtepi8_epi16 emulated::Convert<__m512i, int8_t, int16_t>
#define _mm512_madd_epi16(a, b) emulated::ByHalves<__m512i, __m256i>(_mm256_madd_epi16, a, b)
#define _mm512_maddubs_epi16(a, b) emulated::ByHalves<__m512i, __m256i>(_mm256_maddubs_epi16, a, b)
#define _mm512_cvtph_ps(a) emulated::ByHalves<__m512, __m128i>(_mm256_cvtph_ps, a)
#define _mm512_cvtps_epi32(a) emulated::ByHalves<__m512i, __m256>(_mm256_cvtps_epi32, a)
#define _mm512_fmadd_ps(a, b, c) emulated::ByHalves<__m512, __m256>(_mm256_fmadd_ps, a, b, c)
#define _mm512_min_ps(a, b) emulated::ByHalves<__m512, __m256>(_mm256_min_ps, a, b)
#define _mm512_roundscale_ps(a, mode) \
  emulated::ByHalves<__m512, __m256>([](__m256 half) { return _mm256_round_ps(half, mode); }, a)
#define _mm512_cvtps_ph(a, mode) \
  emulated::ByHalves<__m256i, __m256>([](__m256 half) { return _mm256_cvtps_ph(half, mode); }, a)
