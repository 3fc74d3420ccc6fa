// v = x * smooth_scales, a piece at a time into a float32 stage. Without smoothing, v is x itself.
#ifndef MS_OPS_OP_CPU_SMOOTHING_H_
#define MS_OPS_OP_CPU_SMOOTHING_H_

#include "op_cpu/affine_layouts.h"
#include "op_host/dynamic_quant_shapes.h"

namespace ms_ops::cpu::MS_OPS_ISA {

// Values that are scanned and then encoded while they are in the second-level cache.
constexpr int kStageSize = 16384;

struct Stage {
  alignas(kCacheLine) float values[kStageSize];
};

template <DType kX, DType kSmooth>
void SmoothByColumn(const void* x, const void* factors, int64_t rows, int64_t width, float* v) {
  for (int64_t row = 0; row < rows; ++row) {
    Map<DType::kFloat32>(
        v + row * width, width, false, [](Floats value, Floats factor) { return value * factor; },
        Input<kX>{Advance(x, kX, row * width)}, Input<kSmooth, false>{factors});
  }
}

class SmoothedInput {
 public:
  SmoothedInput(const DynamicQuantProblem& problem, const void* x, const void* smooth_scales,
                const void* group_index)
      : p_(problem), x_(x), smooth_scales_(smooth_scales), group_index_(group_index) {}

  DType type() const { return p_.has_smooth ? DType::kFloat32 : p_.x_type; }
  int64_t PitchOf(int64_t width) const { return p_.has_smooth ? width : p_.columns; }

  // Per token and per tensor: up to kStageSize values in a row of memory, from any position.
  const void* ReadFlat(int64_t first, int64_t count, Stage* stage) const {
    if (!p_.has_smooth) return Advance(x_, p_.x_type, first);
    const auto smooth = WithFloatType(p_.x_type, [&](auto value) {
      return WithFloatType(p_.smooth_type,
                           [](auto factor) { return &SmoothByColumn<decltype(value)::value, factor>; });
    });
    for (int64_t done = 0; done < count;) {
      const int64_t row = (first + done) / p_.columns, column = (first + done) % p_.columns,
                    expert = ExpertOf(row);
      const int64_t width = Smaller(count - done, p_.columns - column);
      const int64_t rows = column > 0 ? 1 : Smaller((count - done) / width, EndRowOf(expert) - row);
      smooth(Advance(x_, p_.x_type, first + done),
             Advance(smooth_scales_, p_.smooth_type, expert * p_.columns + column), rows, width,
             stage->values + done);
      done += rows * width;
    }
    return stage->values;
  }

  // Per channel: `rows` of `width` values, up to kStageSize in all. They come PitchOf(width) apart.
  const void* ReadTile(int64_t corner, int64_t first_row, int64_t rows, int64_t width, Stage* stage) const {
    const char* const x = Advance(x_, p_.x_type, corner + first_row * p_.columns);
    if (!p_.has_smooth) return x;
    float factors[kRowsPerWidening];
    for (int64_t row = 0; row < rows; ++row) {
      if (row % kRowsPerWidening == 0) {
        Widen(p_.smooth_type, smooth_scales_, first_row + row, Smaller(kRowsPerWidening, rows - row),
              factors);
      }
      Widen(p_.x_type, x, row * p_.columns, width, stage->values + row * width,
            factors[row % kRowsPerWidening]);
    }
    return stage->values;
  }

 private:
  static constexpr int64_t kRowsPerWidening = 256;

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
};

}  // namespace ms_ops::cpu::MS_OPS_ISA

#endif  // MS_OPS_OP_CPU_SMOOTHING_H_
