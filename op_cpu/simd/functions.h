// The exponential, the sigmoid and the norm's factor.
#pragma once

#include "op_cpu/simd/isa.h"

namespace ms_ops::cpu::MS_OPS_ISA {

// exp(-x) = power * above / below, within 2^-20. A quotient takes fewer steps than a polynomial, and a
// sigmoid must divide anyway. It is 0 above 87.7 and Inf below -88.4, and NaN counts as one of those.
struct Decay {
  Floats power, above, below;

  MS_OPS_INLINE explicit Decay(Floats x) {
    constexpr float kLog2E = 1.44269504f, kLn2 = 0.693147181f;
    constexpr float kAnchor =
        0x1.8p23f + 127;  // Adding it rounds, and leaves an exponent in the lowest bits.
    // As signed integers the largest floats are the positive ones, and as unsigned ones the negative.
    const Ints at_most = Smaller(BitCast<Ints>(x), BitCast<Ints>(Splat(88)));
    x = BitCast<Floats>(Smaller(BitCast<Words>(at_most), BitCast<Words>(Splat(-89))));
    const Floats anchored = MultiplyAdd(x, Splat(-kLog2E), Splat(kAnchor));
    const Floats rest = MultiplyAdd(anchored - kAnchor, Splat(kLn2), x);
    constexpr float kLinear = 6.0150238f, kConstant = 12.030122f;  // Minimax, near Pade's 6 and 12.
    const Floats even = MultiplyAdd(rest, rest, Splat(kConstant));
    power = BitCast<Floats>(BitCast<Words>(anchored) << 23);
    above = MultiplyAdd(rest, Splat(-kLinear), even);
    below = MultiplyAdd(rest, Splat(kLinear), even);
  }
};

MS_OPS_INLINE Floats KeepingNan(Floats x, Floats result) { return x != x ? x : result; }

MS_OPS_INLINE Floats Exp(Floats x) {
  const Decay decay(-x);
  return KeepingNan(x, decay.above / decay.below * decay.power);
}

// It is 0 below -86.3, and makes 0 or 1 of a NaN.
MS_OPS_INLINE Floats Sigmoid(Floats x) {
  const Decay decay(x);
  return decay.below / MultiplyAdd(decay.power, decay.above, decay.below);
}

// 1 / sqrt(mean square + epsilon). Squares that overflow give NaN, where 0 would pass for a result.
inline float InverseRms(double squares, int64_t count, float epsilon) {
  if (!(squares <= __FLT_MAX__)) return __builtin_nanf("");
  return 1 / __builtin_sqrt(squares / Larger<int64_t>(count, 1) + epsilon);
}

}  // namespace ms_ops::cpu::MS_OPS_ISA
