// The dot products of AVX-VNNI and AVX-512 VNNI, lane by lane, as Intel's manual defines them.
#pragma once

#include "emulated_avx512.h"

namespace emulated {

template <typename Left, typename Right, typename Register>
Register Dot(Register sums, Register left, Register right) {
  auto lanes = As<std::array<uint32_t, sizeof sums / 4>>(sums);
  for (size_t i = 0; i < sizeof sums / sizeof(Left); ++i) {
    lanes[i * sizeof(Left) / 4] += As<Left>(left, i) * As<Right>(right, i);
  }
  return As<Register>(lanes);
}

}  // namespace emulated

#undef _mm256_dpbusd_avx_epi32
#undef _mm256_dpwssd_avx_epi32
#define _mm256_dpbusd_avx_epi32 emulated::Dot<uint8_t, int8_t>
#define _mm256_dpwssd_avx_epi32 emulated::Dot<int16_t, int16_t>
#define _mm512_dpbusd_epi32 emulated::Dot<uint8_t, int8_t>
#define _mm512_dpwssd_epi32 emulated::Dot<int16_t, int16_t>
