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

// Reads the ranges of `count` places along `axis`, from place `first` of the axes up to that one.
inline void ReadRange(const DequantizeProblem& p, const float* range, const int64_t* strides, int axis,
                      int64_t first, int64_t count, float* to) {
  int64_t index = 0;
  for (int outer = axis; outer >= 0; first /= p.extent[outer--])
    index += first % p.extent[outer] * strides[outer];
  // Later axes are broadcast or absent, so the stride along `axis` is 0 or 1.
  if (axis >= 0 && strides[axis] != 0) {
    std::memcpy(to, Advance(range, DType::kFloat32, index), count * sizeof(float));
  } else {
    Repeat(LoadAs<float>(Advance(range, DType::kFloat32, index)), count, to);
  }
  Repeat(0, kLanes, to + count);  // Stale floats in the last vector could be subnormal, and slow.
}

inline void Dequantize(const Schedule& schedule, const DequantizeProblem& p, const void* x,
                       const float* min_range, const float* max_range, void* y) {
  if (p.count == 0) return;
  const Affine affine = WithType<DType::kInt8, DType::kUInt8, DType::kInt32>(p.x_type, [&](auto code) {
    return WithFloatType(p.out_type,
                         [](auto out) { return kAffine<decltype(code)::value, out, kShiftAndBase>; });
  });
  const int last = p.rank - 1;
  const int64_t columns = p.extent[last], rows = p.count / columns;
  const int64_t inner_rows = last > 0 ? p.extent[last - 1] : 1;
  const auto is_broadcast = [&](int axis) {
    return axis < 0 || (p.min_stride[axis] == 0 && p.max_stride[axis] == 0);
  };
  const auto read = [&](int axis, int64_t first, int64_t count, const Terms& terms) {
    ReadRange(p, min_range, p.min_stride, axis, first, count, terms.base);
    ReadRange(p, max_range, p.max_stride, axis, first, count, terms.step);
  };

  if (!is_broadcast(last)) {
    return ApplyByColumn(schedule, affine, x, y, rows, columns,
                         [&](int64_t row, int64_t column, int64_t width, const Terms& terms) {
                           read(last, row * columns + column, width, terms);
                           RangesToTerms(p, width, terms);
                           return is_broadcast(last - 1) ? inner_rows - row % inner_rows : 1;
                         });
  }
  ApplyByRun(schedule, affine, x, y, rows, columns, columns,
             [&](int64_t row, int64_t count, const Terms& terms) {
               for (int64_t done = 0, size; done < count; done += size) {
                 size = Smaller(count - done, inner_rows - (row + done) % inner_rows);
                 read(last - 1, row + done, size, terms + done);
               }
               RangesToTerms(p, count, terms);
             });
}

}  // namespace ms_ops::cpu::MS_OPS_ISA

#endif  // MS_OPS_OP_CPU_DEQUANTIZE_H_
