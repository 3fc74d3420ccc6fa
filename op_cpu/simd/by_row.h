// One float for each row of a matrix, as an input of a flat loop over its values.
#pragma once

#include "op_cpu/simd/map.h"

namespace ms_ops::cpu::MS_OPS_ISA {

// Rows are a block wide at least, so a block touches two at most. A loop over less than a block must stay
// within one row.
class ByRow {
 public:
  ByRow(const void* values, int64_t width)
      : values_(values), width_(width), reciprocal_((int64_t{1} << kPoint) / width + 1) {}

  ByRow Skip(int64_t count) const {
    ByRow later = *this;
    later.values_ = Advance(values_, DType::kFloat32, (column_ + count) / width_);
    later.column_ = (column_ + count) % width_;
    return later;
  }

  MS_OPS_INLINE Floats At(int64_t block, int lane) const {
    const int64_t position = column_ + block, row = position * reciprocal_ >> kPoint;
    const int64_t left = Smaller<int64_t>(kBlock, (row + 1) * width_ - position);
    return Select(LeadingLanes{left}.At(lane), Of(row), Of(row + (left < kBlock)));
  }
  MS_OPS_INLINE void PrefetchFor(int64_t) const {}
  MS_OPS_INLINE void Pad(int64_t, Block*) { column_ = 0; }

 private:
  static constexpr int kPoint = 32;  // The reciprocal then divides exactly for positions below 2^16.

  MS_OPS_INLINE Floats Of(int64_t row) const {
    return Splat(LoadAs<float>(Advance(values_, DType::kFloat32, row)));
  }

  const void* values_;
  int64_t width_, reciprocal_, column_ = 0;
};

}  // namespace ms_ops::cpu::MS_OPS_ISA
