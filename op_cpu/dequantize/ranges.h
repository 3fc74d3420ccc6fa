// How each mode of dequantize derives the terms of y = (x + shift) * step + base from the range [lo, hi].
#pragma once

#include "op_cpu/quant/extremes.h"
#include "op_host/dequantize/shapes.h"

namespace ms_ops::cpu::MS_OPS_ISA {

// These rules round lo to whole steps, and give lo itself where the width is zero.
constexpr bool IsRounded(DequantizeRule rule) {
  return rule == DequantizeRule::kWholeShift || rule == DequantizeRule::kWholeBase;
}

// Whether every lo and every hi make a wide range, which allows a faster formula. A range is wide if it is
// not empty and lo is under 2^22 steps from zero, a step being 1/255 of it. The test uses 2^21, since a
// subnormal step may be rounded to half its size.
inline bool AreWide(const void* lows, int64_t low_count, const void* highs, int64_t high_count) {
  const auto extremes = [](const void* values, int64_t count) {
    const auto keys = ScanRow<int32_t, false>(values, count, Fetch::Ahead(values, DType::kFloat32));
    return std::array{BitCast<float>(Ordered<int32_t>(keys.low)),
                      BitCast<float>(Ordered<int32_t>(keys.high))};
  };
  const auto [least_lo, most_lo] = extremes(lows, low_count);
  const float limit = (extremes(highs, high_count)[0] - most_lo) * 0x1p21f;
  return least_lo * -255 < limit && most_lo * 255 < limit;  // False after a NaN or an overflow.
}

// A vector of ranges. Constructing it does the first division, which MapPipelined() can thus start early.
template <DType kX, DequantizeRule kRule, bool kAreWide = false>
class Ranges {
 public:
  Ranges() = default;
  MS_OPS_INLINE Ranges(Floats lo, Floats hi) : lo_(lo), width_(hi - lo) {
    quotient_ = kRule == DequantizeRule::kWholeShift ? lo * -255 / width_
                : kIsScaled                          ? hi / (kLevels - kBias)
                                                     : width_ / kLevels;
  }

  MS_OPS_INLINE Floats operator()(Floats x) const {
    const Floats y = UsualTerms()(x);
    return IsRounded(kRule) && !kAreWide ? Select(width_ == 0, lo_, y) : y;
  }
  MS_OPS_INLINE TermVectors<kShiftAndBase> ToTerms() const {
    const auto usual = UsualTerms();
    const TermVectors<kShiftAndBase> terms{usual.shift, usual.step, usual.base};
    return IsRounded(kRule) ? terms.Where(width_ != 0, {Floats{}, Floats{}, lo_}) : terms;
  }

 private:
  static constexpr float kBias = kX == DType::kInt32 ? 0x1p31f : kX == DType::kUInt8 ? 0 : 128;
  static constexpr float kLevels = kX == DType::kInt32 ? 0x1p32f : 255;  // As float32 rounds them.
  static constexpr bool kIsScaled =
      kRule == DequantizeRule::kScaledToMax || kRule == DequantizeRule::kScaledToEither;

  static MS_OPS_INLINE Floats Round(Floats steps) {
    return kAreWide ? RoundSmallTiesAway(steps) : RoundTiesAway(steps);
  }

  MS_OPS_INLINE auto UsualTerms() const {
    const Floats zero = {}, step = kRule == DequantizeRule::kWholeShift ? width_ / kLevels : quotient_;
    if constexpr (kRule == DequantizeRule::kFromMin)
      return TermVectors<kShiftAndBase>{Splat(kBias), step, lo_};
    if constexpr (kRule == DequantizeRule::kWholeShift)
      return TermVectors<kShift>{kBias - Round(quotient_), step, zero};
    if constexpr (kRule == DequantizeRule::kWholeBase)
      return TermVectors<kBase>{zero, step, Round(lo_ / step) * step + kBias * step};
    if constexpr (kRule == DequantizeRule::kScaledToMax) return TermVectors<kBase>{zero, step, zero};
    if constexpr (kRule == DequantizeRule::kScaledToEither)
      return TermVectors<kBase>{zero, LargerOrNan(lo_ / -kBias, step), zero};
  }

  Floats lo_, width_, quotient_;
};

// In place: lo arrives in base, and hi in step.
template <DType kX, DequantizeRule kRule>
void RangesToTerms(int64_t count, const Terms& terms) {
  for (int64_t i = 0; i < count; i += kLanes) {
    const Ranges<kX, kRule> ranges(LoadAs<Floats>(terms.base + i), LoadAs<Floats>(terms.step + i));
    ranges.ToTerms().StoreTo(terms, i);
  }
}

}  // namespace ms_ops::cpu::MS_OPS_ISA
