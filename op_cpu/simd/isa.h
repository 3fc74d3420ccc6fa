// The instruction set that this build is for, and defaults for what it leaves out. They are templates, so
// that a set's own function wins.
#pragma once

#include "op_cpu/simd/small_floats.h"

#include MS_OPS_ISA_HEADER

namespace ms_ops::cpu::MS_OPS_ISA {

// By the sign of each lane of `mask`.
template <typename = void>
MS_OPS_INLINE Floats Select(Ints mask, Floats if_set, Floats if_clear) {
  return mask < 0 ? if_set : if_clear;
}

// For magnitudes below 2^22. Inf may turn into NaN.
template <typename = void>
MS_OPS_INLINE Floats RoundSmallTiesAway(Floats values) {
  return RoundTiesAway(values);
}

// Each lane gets its even value in the low half, and its odd one in the high half.
template <typename = void>
MS_OPS_INLINE Ints InterleaveBFloat16(Floats even, Floats odd) {
  return (EncodeBFloat16(even) & 0xFFFF) | BitCast<Ints>(BitCast<Words>(EncodeBFloat16(odd)) << 16);
}

// Stores past the caches, where the processor can be told to. `to` is a multiple of 16.
template <typename Register>
MS_OPS_INLINE void StoreStreaming(char* to, Register bytes) {
  StoreAs(to, bytes);
}

}  // namespace ms_ops::cpu::MS_OPS_ISA
