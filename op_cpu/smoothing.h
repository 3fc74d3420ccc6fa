// v = x * smooth_scales, for the modes that smooth by column.
#ifndef MS_OPS_OP_CPU_SMOOTHING_H_
#define MS_OPS_OP_CPU_SMOOTHING_H_

#include "op_cpu/extremes.h"
#include "op_host/dynamic_quant_shapes.h"

namespace ms_ops::cpu::MS_OPS_ISA {

struct Product {
  MS_OPS_INLINE Floats operator()(Floats value, Floats factor) const { return value * factor; }
};

// Rows that share their factors.
struct SmoothedRows {
  const void *x, *factors;
  Fetch fetch;
  int64_t rows, width;
  float* v;
};

// Stages v, and writes each row's extremes from `slot` on.
template <DType kX, DType kSmooth>
void SmoothAndScanRows(const SmoothedRows& arguments, RowExtremes* extremes, int64_t slot) {
  const SmoothedRows part = arguments;  // A copy, which no store can change, stays in registers.
  for (int64_t first = 0; first < part.rows * part.width; first += part.width, ++slot) {
    const auto smooth = [&](int64_t i) MS_OPS_INLINE_LAMBDA {
      const Floats v =
          Load<kX>(Advance(part.x, kX, first + i)) * Load<kSmooth>(Advance(part.factors, kSmooth, i));
      StoreAs(part.v + first + i, v);
      return KeysOf(v);
    };
    KeyRange<int32_t> range;
    if (part.width >= kLanes) {
      range = ScanKeys<int32_t>(part.width, part.fetch.Skip(first), smooth);
    } else {
      Map<DType::kFloat32>(part.v + first, part.width, false, Product(),
                           Input<kX>(Advance(part.x, kX, first)), Input<kSmooth, false>(part.factors));
      range = ScanRow<int32_t, false>(part.v + first, part.width, part.fetch);
    }
    extremes->high[slot] = range.high;
    extremes->low[slot] = range.low;
  }
}

// What does not fit the stage is smoothed twice, once here and once in EncodeSmoothed().
template <DType kX>
KeyRange<int32_t> ScanSmoothed(const void* x, const float* factors, int64_t count) {
  const Input<kX> values(x);
  if (count < kLanes) {
    float v[kLanes];
    Map<DType::kFloat32>(v, count, false, Product(), values, Staged(factors));
    return ScanRow<int32_t, false>(v, count, values.fetch);
  }
  return ScanKeys<int32_t>(count, values.fetch, [&](int64_t i) MS_OPS_INLINE_LAMBDA {
    return KeysOf(values.At(i, 0) * LoadAs<Floats>(factors + i));
  });
}

template <DType kX, DType kCode>
void EncodeSmoothed(const void* x, const float* factors, int64_t count, const Terms& one, void* y,
                    bool streaming) {
  const auto encode = TermVectors<kBase>::Of(one, 0);
  const auto formula = [=](Floats value, Floats factor)
                           MS_OPS_INLINE_LAMBDA { return encode(value * factor); };
  Map<kCode>(y, count, streaming, formula, Input<kX>(x), Staged(factors));
}

class Smoother {
 public:
  Smoother(const DynamicQuantProblem& p, const void* x, const void* smooth_scales, const void* group_index)
      : p_(p), x_(x), smooth_scales_(smooth_scales), group_index_(group_index) {
    WithFloatType(p.x_type, [&](auto value) {
      smooth_and_scan_ = WithFloatType(
          p.smooth_type, [](auto factor) { return SmoothAndScanRows<decltype(value)::value, factor>; });
    });
  }

  void StageAndScan(int64_t first_row, int64_t rows, const Fetch& fetch, float* v,
                    RowExtremes* extremes) const {
    for (int64_t done = 0, alike; done < rows; done += alike) {
      const int64_t row = first_row + done, expert = ExpertOf(row), staged = done * p_.columns;
      alike = Smaller(rows - done, EndRowOf(expert) - row);
      const void* const factors = Advance(smooth_scales_, p_.smooth_type, expert * p_.columns);
      smooth_and_scan_({Advance(x_, p_.x_type, row * p_.columns), factors, fetch.Skip(staged), alike,
                        p_.columns, v + staged},
                       extremes, done);
    }
  }

  // Widens the factors of part of a row, and returns how many rows from there on share them.
  int64_t LoadFactors(int64_t row, int64_t column, int64_t width, float* factors) const {
    const int64_t expert = ExpertOf(row);
    Widen(p_.smooth_type, smooth_scales_, expert * p_.columns + column, width, factors);
    return EndRowOf(expert) - row;
  }

 private:
  int64_t EndRowOf(int64_t expert) const {
    if (!p_.has_group) return p_.rows;
    const char* const end = Advance(group_index_, p_.group_type, expert);
    return p_.group_type == DType::kInt32 ? LoadAs<int32_t>(end) : LoadAs<int64_t>(end);
  }

  // The first expert that ends after `row`.
  int64_t ExpertOf(int64_t row) const {
    int64_t first = 0;
    for (int64_t last = p_.experts - 1; first < last;) {
      const int64_t middle = (first + last) / 2;
      if (EndRowOf(middle) > row) {
        last = middle;
      } else {
        first = middle + 1;
      }
    }
    return first;
  }

  const DynamicQuantProblem& p_;
  const void *x_, *smooth_scales_, *group_index_;
  void (*smooth_and_scan_)(const SmoothedRows&, RowExtremes*, int64_t slot);
};

}  // namespace ms_ops::cpu::MS_OPS_ISA

#endif  // MS_OPS_OP_CPU_SMOOTHING_H_
