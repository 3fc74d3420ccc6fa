// v = x * smooth_scales for the modes that smooth by column, a piece at a time into a float32 stage.
#ifndef MS_OPS_OP_CPU_SMOOTHING_H_
#define MS_OPS_OP_CPU_SMOOTHING_H_

#include "op_cpu/simd/map.h"
#include "op_host/dynamic_quant_shapes.h"

namespace ms_ops::cpu::MS_OPS_ISA {

template <DType kX, DType kSmooth>
void SmoothRows(const void* x, const Fetch& fetch, const void* factors, int64_t rows, int64_t width,
                float* v) {
  for (int64_t row = 0; row < rows; ++row) {
    Map<DType::kFloat32>(
        v + row * width, width, false, [](Floats value, Floats factor) { return value * factor; },
        Input<kX>(Advance(x, kX, row * width), fetch.Skip(row * width)), Input<kSmooth, false>(factors));
  }
}

class Smoother {
 public:
  Smoother(const DynamicQuantProblem& p, const void* smooth_scales, const void* group_index)
      : p_(p), smooth_scales_(smooth_scales), group_index_(group_index) {
    smooth_rows_ = WithFloatType(p.x_type, [&](auto value) {
      return WithFloatType(p.smooth_type,
                           [](auto factor) { return &SmoothRows<decltype(value)::value, factor>; });
    });
  }

  // `x` points at element `first` of the input, which may be anywhere in a row.
  void Apply(const void* x, const Fetch& fetch, int64_t first, int64_t count, float* v) const {
    for (int64_t done = 0; done < count;) {
      const int64_t row = (first + done) / p_.columns, column = (first + done) % p_.columns,
                    expert = ExpertOf(row);
      const int64_t width = Smaller(count - done, p_.columns - column);
      const int64_t rows = column > 0 ? 1 : Smaller((count - done) / width, EndRowOf(expert) - row);
      smooth_rows_(Advance(x, p_.x_type, done), fetch.Skip(done),
                   Advance(smooth_scales_, p_.smooth_type, expert * p_.columns + column), rows, width,
                   v + done);
      done += rows * width;
    }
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
  const void *smooth_scales_, *group_index_;
  decltype(&SmoothRows<DType::kFloat32, DType::kFloat32>) smooth_rows_;
};

}  // namespace ms_ops::cpu::MS_OPS_ISA

#endif  // MS_OPS_OP_CPU_SMOOTHING_H_
