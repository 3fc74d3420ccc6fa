// Conversions of the narrow floats that processors lack, in integer arithmetic on any vector width.
#pragma once

#include "op_cpu/simd/vector.h"

namespace ms_ops::cpu::MS_OPS_ISA {

constexpr int32_t kInfinityBits = 0x7F800000;
constexpr int32_t kNanBits = 0x7FC00000;

// A binary float in the manner of IEEE 754. Its codes are sign-extended to 32 bits.
template <int kExponentBits, int kFractionBits, bool kHasInfinity>
struct SmallFloat {
  static constexpr int32_t kMagnitudeMask = (1 << (kExponentBits + kFractionBits)) - 1;
  static constexpr int32_t kFirstNonFinite =
      kHasInfinity ? kMagnitudeMask >> kFractionBits << kFractionBits : kMagnitudeMask;
  static constexpr int kDroppedBits = 23 - kFractionBits;
  static constexpr int32_t kRebias = (128 - (1 << (kExponentBits - 1))) << 23;
  static constexpr int32_t kSmallestNormal = kRebias + (1 << 23);
  // The float32 whose last place is worth one subnormal step: adding it rounds to such steps.
  static constexpr int32_t kSubnormalAnchor = kSmallestNormal + (kDroppedBits << 23);
  static constexpr int32_t kLargest = ((kFirstNonFinite - 1) << kDroppedBits) + kRebias;

  static MS_OPS_INLINE Floats Decode(Ints codes) {
    const Ints magnitude = codes & kMagnitudeMask;
    const Floats subnormal = BitCast<Floats>(magnitude + kSubnormalAnchor) - BitCast<float>(kSubnormalAnchor);
    const Ints normal = (magnitude << kDroppedBits) + kRebias;
    const Ints non_finite = (magnitude >= kFirstNonFinite) & kInfinityBits;
    const Ints finite = magnitude < (1 << kFractionBits) ? BitCast<Ints>(subnormal) : normal;
    return BitCast<Floats>(finite | non_finite | (codes & INT32_MIN));
  }

  // Ties go to even. What lies beyond the largest value becomes the code `limit`.
  static MS_OPS_INLINE Ints Encode(Floats values, Ints limit) {
    const Ints magnitude = MagnitudeBits(values);
    const Floats anchored = BitCast<Floats>(magnitude) + BitCast<float>(kSubnormalAnchor);
    const Ints subnormal = BitCast<Ints>(anchored) - kSubnormalAnchor;
    const Ints odd = (magnitude >> kDroppedBits) & 1;
    const Ints normal = (magnitude + ((1 << (kDroppedBits - 1)) - 1 - kRebias) + odd) >> kDroppedBits;
    const Ints sign = (BitCast<Ints>(values) >> 31) & ~kMagnitudeMask;
    return (magnitude < kSmallestNormal ? subnormal : Smaller(normal, limit)) | sign;
  }

  static MS_OPS_INLINE Ints EncodeSaturating(Floats values) {
    return Encode(values, Ints{} + (kFirstNonFinite - 1));
  }
  static MS_OPS_INLINE Ints EncodeOverflowing(Floats values) {
    return Encode(values, values != values ? Ints{} + kMagnitudeMask : Ints{} + kFirstNonFinite);
  }
};

using Float16 = SmallFloat<5, 10, true>;
using Float8E5M2 = SmallFloat<5, 2, true>;
using Float8E4M3 = SmallFloat<4, 3, false>;

MS_OPS_INLINE Ints EncodeBFloat16(Floats values) {
  const Words bits = BitCast<Words>(values);
  const Ints rounded = BitCast<Ints>(bits + 0x7FFF + ((bits >> 16) & 1));
  return (rounded | (values != values)) >> 16;  // All ones is a NaN, whatever the rounding carried into.
}

}  // namespace ms_ops::cpu::MS_OPS_ISA
