// What a loop of products needs to keep a tile of sums in registers, and to get it out of them.
#pragma once

#include "op_cpu/simd/formats.h"

namespace ms_ops::cpu::MS_OPS_ISA {

using FourFloats = float __attribute__((vector_size(16)));
using FourWords = uint32_t __attribute__((vector_size(16)));

// An initializer would become a slow `rep stos`.
template <typename Vector, int kChannels, int kWidth>
MS_OPS_INLINE void Clear(Vector (&tile)[kChannels][kWidth]) {
  MS_OPS_UNROLL
  for (auto& row : tile) {
    MS_OPS_UNROLL
    for (Vector& one : row) one = Vector{};
  }
}

// Or they would compete with the tile's sums for registers.
template <typename T>
MS_OPS_INLINE void KeepInMemory(T& values) {
  asm("" : "+m"(values));
}

// Makes the compiler read through the pointer again, and not hold earlier reads in registers.
template <typename T>
MS_OPS_INLINE const T* ReadAnew(const T* pointer) {
  asm volatile("" : "+r"(pointer));
  return pointer;
}

// The lanes of b are counted on from those of a.
template <uint32_t... kLane, typename Vector>
MS_OPS_INLINE Vector Shuffle(Vector a, Vector b) {
#ifdef __clang__
  return __builtin_shufflevector(a, b, kLane...);
#else
  return __builtin_shuffle(a, b,
                           std::conditional_t<sizeof a == sizeof(FourWords), FourWords, Words>{kLane...});
#endif
}

template <typename Four>
MS_OPS_INLINE void Transpose(Four (&rows)[4]) {
  const Four low[] = {Shuffle<0, 4, 1, 5>(rows[0], rows[1]), Shuffle<0, 4, 1, 5>(rows[2], rows[3])};
  const Four high[] = {Shuffle<2, 6, 3, 7>(rows[0], rows[1]), Shuffle<2, 6, 3, 7>(rows[2], rows[3])};
  rows[0] = Shuffle<0, 1, 4, 5>(low[0], low[1]);
  rows[1] = Shuffle<2, 3, 6, 7>(low[0], low[1]);
  rows[2] = Shuffle<0, 1, 4, 5>(high[0], high[1]);
  rows[3] = Shuffle<2, 3, 6, 7>(high[0], high[1]);
}

// Lane i of the result is the sum of the lanes of vectors[i].
template <typename Four, typename Vector>
MS_OPS_INLINE Four SumLanes(const Vector (&vectors)[4]) {
  Four sums[4];
  MS_OPS_UNROLL
  for (int i = 0; i < 4; ++i) {
    Four quarters[kLanes / 4];
    std::memcpy(quarters, &vectors[i], sizeof quarters);
    sums[i] = quarters[0];
    MS_OPS_UNROLL
    for (int k = 1; k < kLanes / 4; ++k) sums[i] += quarters[k];
  }
  Transpose(sums);
  return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

}  // namespace ms_ops::cpu::MS_OPS_ISA
