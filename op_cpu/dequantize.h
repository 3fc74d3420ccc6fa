// y = (x + shift) * step + base, with terms that each mode derives from the range [lo, hi].
#ifndef MS_OPS_OP_CPU_DEQUANTIZE_H_
#define MS_OPS_OP_CPU_DEQUANTIZE_H_

#include "op_cpu/affine_layouts.h"
#include "op_cpu/bound.h"

namespace ms_ops::cpu::MS_OPS_ISA {

enum class RangeRule { kFromLow, kRoundedShift, kRoundedBase, kScaledByHigh, kScaledByBoth };

inline RangeRule RuleOf(const DequantizeProblem& p) {
  const bool tensorflow = p.convention == Convention::kTensorFlow;
  if (p.mode == DequantizeMode::kScaled)
    return tensorflow && p.x_type != DType::kUInt8 ? RangeRule::kScaledByBoth : RangeRule::kScaledByHigh;
  if (p.mode == DequantizeMode::kMinCombined) return RangeRule::kFromLow;
  return tensorflow                  ? RangeRule::kRoundedBase
         : p.x_type == DType::kInt32 ? RangeRule::kFromLow
                                     : RangeRule::kRoundedShift;
}

template <DType kX, RangeRule kRule>
MS_OPS_INLINE TermVectors<kShiftAndBase> TermsOf(Floats lo, Floats hi) {
  constexpr float kBias = kX == DType::kInt32 ? 0x1p31f : kX == DType::kUInt8 ? 0 : 128;
  constexpr float kLevels = kX == DType::kInt32 ? 0x1p32f : 255;  // As float32 rounds them.
  const Floats zero = {}, range = hi - lo, step = range / kLevels, by_high = hi / (kLevels - kBias);
  switch (kRule) {
    case RangeRule::kFromLow:
      return {Splat(kBias), step, lo};
    case RangeRule::kRoundedShift:
      return {range == 0 ? zero : kBias - RoundTiesAway(lo * -255 / range), step, range == 0 ? lo : zero};
    case RangeRule::kRoundedBase:
      return {zero, step, range == 0 ? lo : RoundTiesAway(lo / step) * step + kBias * step};
    case RangeRule::kScaledByHigh:
      return {zero, by_high, zero};
    default:
      return {zero, LargerOrNan(lo / -kBias, by_high), zero};
  }
}

// In place: lo arrives in base, and hi in step.
template <DType kX, RangeRule kRule>
void RangesToTerms(int64_t count, const Terms& terms) {
  for (int64_t i = 0; i < count; i += kLanes)
    TermsOf<kX, kRule>(LoadAs<Floats>(terms.base + i), LoadAs<Floats>(terms.step + i)).StoreTo(terms, i);
}

// Where each value has its own range. In one loop, the divisions overlap with the rest.
template <DType kX, DType kY, RangeRule kRule>
void DequantizeByValue(const Route& route, const void* lo, const void* hi, int64_t count) {
  const auto formula = [](Floats x, Floats low, Floats high)
                           MS_OPS_INLINE_LAMBDA { return TermsOf<kX, kRule>(low, high)(x); };
  Map<kY>(route.y, count, route.streaming, formula, Input<kX>(route.x, route.fetch),
          Input<DType::kFloat32>(lo), Input<DType::kFloat32>(hi));
}

struct DequantizeLoops {
  Affine affine;
  void (*ranges_to_terms)(int64_t count, const Terms& terms);
  void (*by_value)(const Route& route, const void* lo, const void* hi, int64_t count);
};

inline DequantizeLoops LoopsFor(const DequantizeProblem& p) {
  using Rule = RangeRule;
  return WithConstant<DType::kInt8, DType::kUInt8, DType::kInt32>(p.x_type, [&](auto code) {
    return WithFloatType(p.out_type, [&](auto out) {
      return WithConstant<Rule::kFromLow, Rule::kRoundedShift, Rule::kRoundedBase, Rule::kScaledByHigh,
                          Rule::kScaledByBoth>(RuleOf(p), [](auto rule) {
        constexpr DType kX = decltype(code)::value, kY = decltype(out)::value;
        return DequantizeLoops{kAffine<kX, kY, kShiftAndBase>, RangesToTerms<kX, rule>,
                               DequantizeByValue<kX, kY, rule>};
      });
    });
  });
}

inline void Dequantize(const Schedule& schedule, const DequantizeProblem& p, const void* x,
                       const float* min_range, const float* max_range, void* y) {
  if (p.count == 0) return;
  const DequantizeLoops loops = LoopsFor(p);
  const Affine& affine = loops.affine;
  const int last = p.rank - 1;
  const int64_t columns = p.extent[last];
  const auto is_broadcast = [&](int axis) {
    return axis >= 0 && p.min_stride[axis] == 0 && p.max_stride[axis] == 0;
  };
  const auto load = [&](int axis, int64_t first, int64_t count, const Terms& terms) {
    Bound(p, min_range, p.min_stride, axis, first).Copy(count, terms.base);
    Bound(p, max_range, p.max_stride, axis, first).Copy(count, terms.step);
    loops.ranges_to_terms(count, terms);
  };

  if (is_broadcast(last)) {
    return ApplyByRun(
        schedule, affine, x, y, p.count, {columns, columns},
        [&](int64_t row, int64_t rows, const Terms& terms) { load(Larger(last - 1, 0), row, rows, terms); });
  }
  if (is_broadcast(last - 1)) {
    return ApplyByColumn(schedule, affine, x, y, {p.count / columns, columns},
                         [&](int64_t row, int64_t column, int64_t width, const Terms& terms) {
                           load(last, row * columns + column, width, terms);
                           return p.extent[last - 1] - row % p.extent[last - 1];
                         });
  }
  const Route route = affine.From(x, y, schedule.streaming);
  ParallelFor(schedule, {p.count, affine.Traffic(p.count), kCacheLine}, [&](int64_t begin, int64_t end) {
    Bound lo(p, min_range, p.min_stride, last, begin), hi(p, max_range, p.max_stride, last, begin);
    TermStorage<kSpan> room;
    for (int64_t first = begin; first < end; first += kSpan) {
      const int64_t count = Smaller<int64_t>(kSpan, end - first);
      loops.by_value(affine.Skip(route, first), lo.Take(count, room.base), hi.Take(count, room.step), count);
    }
  });
}

}  // namespace ms_ops::cpu::MS_OPS_ISA

#endif  // MS_OPS_OP_CPU_DEQUANTIZE_H_
