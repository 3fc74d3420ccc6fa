// v = x * smooth_scales for the modes that smooth by column, a piece at a time into a float32 stage.
#ifndef MS_OPS_OP_CPU_SMOOTHING_H_
#define MS_OPS_OP_CPU_SMOOTHING_H_

#include "op_cpu/extremes.h"
#include "op_host/dynamic_quant_shapes.h"

namespace ms_ops::cpu::MS_OPS_ISA {

// Rows that share their factors.
struct SmoothedRows {
  const void *x, *factors;
  Fetch fetch;
  int64_t rows, width;
  float* v;
};

template <DType kX, DType kSmooth>
void Smooth(const SmoothedRows& part) {
  const auto [x, factors, fetch, rows, width, v] = part;
  for (int64_t row = 0; row < rows; ++row) {
    Map<DType::kFloat32>(
        v + row * width, width, false, [](Floats value, Floats factor) { return value * factor; },
        Input<kX>(Advance(x, kX, row * width), fetch.Skip(row * width)), Input<kSmooth, false>(factors));
  }
}

// Also adds row r to the extremes at `slot + r * slot_step`.
template <DType kX, DType kSmooth>
void SmoothAndScan(const SmoothedRows& arguments, RowExtremes* extremes, int64_t slot, int64_t slot_step) {
  const SmoothedRows part = arguments;  // A copy, which no store can change, stays in registers.
  const bool is_narrow = part.width < kLanes;
  if (is_narrow) Smooth<kX, kSmooth>(arguments);
  for (int64_t first = 0; first < part.rows * part.width; first += part.width, slot += slot_step) {
    const auto smooth = [&](int64_t i) MS_OPS_INLINE_LAMBDA {
      const Floats v =
          Load<kX>(Advance(part.x, kX, first + i)) * Load<kSmooth>(Advance(part.factors, kSmooth, i));
      StoreAs(part.v + first + i, v);
      return KeysOf(v);
    };
    const auto range = is_narrow ? ScanRow<int32_t, false>(part.v + first, part.width, part.fetch)
                                 : ScanKeys<int32_t>(part.width, part.fetch.Skip(first), smooth);
    extremes->high[slot] = Larger(extremes->high[slot], range.high);
    extremes->low[slot] = Smaller(extremes->low[slot], range.low);
  }
}

class Smoother {
 public:
  Smoother(const DynamicQuantProblem& p, const void* x, const void* smooth_scales, const void* group_index)
      : p_(p), x_(x), smooth_scales_(smooth_scales), group_index_(group_index) {
    WithFloatType(p.x_type, [&](auto value) {
      WithFloatType(p.smooth_type, [&](auto factor) {
        smooth_ = Smooth<decltype(value)::value, factor>;
        smooth_and_scan_ = SmoothAndScan<decltype(value)::value, factor>;
      });
    });
  }

  // `first` counts elements of x, and may be anywhere in a row.
  void Apply(int64_t first, int64_t count, const Fetch& fetch, float* v) const {
    ForEachPart(first, count, fetch, v, [&](const SmoothedRows& part) { smooth_(part); });
  }

  // Also adds the values to the extremes: each row to its own, or all to the first.
  void ApplyAndScan(int64_t first, int64_t count, const Fetch& fetch, float* v, bool by_row,
                    RowExtremes* extremes) const {
    int64_t slot = 0;
    ForEachPart(first, count, fetch, v, [&](const SmoothedRows& part) {
      smooth_and_scan_(part, extremes, slot, by_row);
      slot += by_row * part.rows;
    });
  }

 private:
  template <typename Visit>
  void ForEachPart(int64_t first, int64_t count, const Fetch& fetch, float* v, Visit visit) const {
    for (int64_t done = 0; done < count;) {
      const int64_t row = (first + done) / p_.columns, column = (first + done) % p_.columns,
                    expert = ExpertOf(row);
      const int64_t width = Smaller(count - done, p_.columns - column);
      const int64_t rows = column > 0 ? 1 : Smaller((count - done) / width, EndRowOf(expert) - row);
      const void* const factors = Advance(smooth_scales_, p_.smooth_type, expert * p_.columns + column);
      visit({Advance(x_, p_.x_type, first + done), factors, fetch.Skip(done), rows, width, v + done});
      done += rows * width;
    }
  }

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
  void (*smooth_)(const SmoothedRows&);
  void (*smooth_and_scan_)(const SmoothedRows&, RowExtremes*, int64_t slot, int64_t slot_step);
};

}  // namespace ms_ops::cpu::MS_OPS_ISA

#endif  // MS_OPS_OP_CPU_SMOOTHING_H_
