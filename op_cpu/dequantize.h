// y = (x + shift) * step + base, with terms that each mode derives from the range [lo, hi].
#ifndef MS_OPS_OP_CPU_DEQUANTIZE_H_
#define MS_OPS_OP_CPU_DEQUANTIZE_H_

#include "op_cpu/affine_layouts.h"
#include "op_host/dequantize_shapes.h"

namespace ms_ops::cpu::MS_OPS_ISA {

MS_OPS_INLINE Floats RoundTiesAway(Floats values) {
  constexpr float kWhole = 0x1p23f;  // From here on every float is a whole number.
  const Floats magnitude = BitCast<Floats>(MagnitudeBits(values));
  const Floats to_even = magnitude < kWhole ? magnitude + kWhole - kWhole : magnitude;
  const Floats away = magnitude - to_even == 0.5f ? to_even + 1 : to_even;
  return BitCast<Floats>(BitCast<Ints>(away) | (BitCast<Ints>(values) & INT32_MIN));
}

// Turns ranges into terms in place: lo arrives in base, and hi in step.
inline void RangesToTerms(const DequantizeProblem& p, int64_t count, const Terms& terms) {
  const bool is_wide = p.x_type == DType::kInt32, is_unsigned = p.x_type == DType::kUInt8;
  const bool tensorflow = p.convention == Convention::kTensorFlow;
  const float bias = is_wide ? 0x1p31f : is_unsigned ? 0 : 128;
  const float levels = is_wide ? 0x1p32f : 255, highest = levels - bias;  // As float32 rounds them.
  for (int64_t i = 0; i < count; i += kLanes) {
    const Floats lo = LoadAs<Floats>(terms.base + i), hi = LoadAs<Floats>(terms.step + i), range = hi - lo;
    Floats shift = {}, step, base = {};
    if (p.mode == DequantizeMode::kScaled) {
      step = tensorflow && !is_unsigned ? LargerOrNan(lo / -bias, hi / highest) : hi / highest;
    } else {
      step = range / levels;
      if (p.mode == DequantizeMode::kMinCombined || (is_wide && !tensorflow)) {
        shift = Splat(bias);
        base = lo;
      } else if (tensorflow) {
        base = range == 0 ? lo : RoundTiesAway(lo / step) * step + bias * step;
      } else {
        shift = range == 0 ? shift : bias - RoundTiesAway(lo * -255 / range);
        base = range == 0 ? lo : base;
      }
    }
    StoreAs(terms.shift + i, shift);
    StoreAs(terms.step + i, step);
    StoreAs(terms.base + i, base);
  }
}

// Reads a range at `count` places from `first` on, counting places over the axes up to `axis`. Later axes are
// broadcast, so the stride along `axis` is 0 or 1.
inline void ReadRange(const DequantizeProblem& p, const float* range, const int64_t* strides, int axis,
                      int64_t first, int64_t count, float* to) {
  int64_t place[kMaxRank], index = 0;
  for (int outer = axis; outer >= 0; first /= p.extent[outer--]) {
    place[outer] = first % p.extent[outer];
    index += place[outer] * strides[outer];
  }
  while (count > 0) {
    int64_t step = Smaller(count, p.extent[axis] - place[axis]);
    const char* const from = Advance(range, DType::kFloat32, index);
    if (strides[axis] == 0) Repeat(LoadAs<float>(from), step, to);
    if (strides[axis] != 0) Widen(DType::kFloat32, from, 0, step, to);
    to += step;
    count -= step;
    for (int outer = axis; outer >= 0; --outer, step = 1) {
      place[outer] += step;
      index += step * strides[outer];
      if (place[outer] < p.extent[outer]) break;
      place[outer] = 0;
      index -= p.extent[outer] * strides[outer];
    }
  }
  Repeat(0, kLanes, to);  // Stale floats in the last vector could be subnormal, and slow.
}

inline void Dequantize(const Schedule& schedule, const DequantizeProblem& p, const void* x,
                       const float* min_range, const float* max_range, void* y) {
  if (p.count == 0) return;
  const Affine affine = WithType<DType::kInt8, DType::kUInt8, DType::kInt32>(p.x_type, [&](auto code) {
    return WithFloatType(p.out_type,
                         [](auto out) { return kAffine<decltype(code)::value, out, kShiftAndBase>; });
  });
  const int last = p.rank - 1;
  const int64_t columns = p.extent[last];
  const auto is_broadcast = [&](int axis) {
    return axis >= 0 && p.min_stride[axis] == 0 && p.max_stride[axis] == 0;
  };
  const auto load = [&](int axis, int64_t first, int64_t count, const Terms& terms) {
    ReadRange(p, min_range, p.min_stride, axis, first, count, terms.base);
    ReadRange(p, max_range, p.max_stride, axis, first, count, terms.step);
    RangesToTerms(p, count, terms);
  };

  if (is_broadcast(last - 1)) {  // Then the last axis is not, or the two would have been merged.
    return ApplyByColumn(schedule, affine, x, y, {p.count / columns, columns},
                         [&](int64_t row, int64_t column, int64_t width, const Terms& terms) {
                           load(last, row * columns + column, width, terms);
                           return p.extent[last - 1] - row % p.extent[last - 1];
                         });
  }
  // Each row has its terms, or else each value.
  const bool by_row = is_broadcast(last);
  const int axis = by_row ? Larger(last - 1, 0) : last;
  ApplyByRun(schedule, affine, x, y, p.count, {columns, by_row ? columns : 1},
             [&](int64_t first, int64_t count, const Terms& terms) { load(axis, first, count, terms); });
}

}  // namespace ms_ops::cpu::MS_OPS_ISA

#endif  // MS_OPS_OP_CPU_DEQUANTIZE_H_
