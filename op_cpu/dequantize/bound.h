// Reads min_range or max_range as if it were broadcast to the shape of x.
#pragma once

#include "op_cpu/simd/map.h"
#include "op_host/dequantize/shapes.h"

namespace ms_ops::cpu::MS_OPS_ISA {

struct Bound {
  const float* values;
  const int64_t* strides;

  bool IsBroadcast(int axis) const { return axis >= 0 && strides[axis] == 0; }
};

// Walks the axes up to `axis`, in row-major order from position `first`. The bound is broadcast along any
// later axis, so its stride along `axis` is 0 or 1.
class BoundReader {
 public:
  BoundReader(const DequantizeProblem& p, const Bound& bound, int axis, int64_t first)
      : values_(bound.values), extents_(p.extent), strides_(bound.strides), axis_(axis) {
    for (int outer = axis; outer >= 0; first /= extents_[outer--]) {
      place_[outer] = first % extents_[outer];
      index_ += place_[outer] * strides_[outer];
    }
  }

  const void* Here() const { return Advance(values_, DType::kFloat32, index_); }

  // Copies the next `count` values, and up to a vector more.
  void Copy(int64_t count, float* to) {
    for (int64_t step; count > 0; count -= step, to += step) {
      step = Smaller(count, LeftInRow());
      if (strides_[axis_] == 0) Repeat(LoadAs<float>(Here()), step, to);
      if (strides_[axis_] != 0) Widen(DType::kFloat32, Here(), 0, step, to);
      Move(step);
    }
    Repeat(0, kLanes, to);  // Stale floats in the last vector could be subnormal, and slow.
  }

  // Returns the next `count` values: in place if they are contiguous, and otherwise copied to `room`. Pass
  // the same room each time, since a repeated value that it already holds is not written again.
  const void* Take(int64_t count, float* room) {
    const void* const here = Here();
    const bool is_in_one_row = count <= LeftInRow();
    if (is_in_one_row && (strides_[axis_] != 0 || (here == repeated_ && count <= repeats_))) {
      Move(count);
      return strides_[axis_] != 0 ? here : room;
    }
    Copy(count, room);
    repeated_ = here;
    repeats_ = is_in_one_row ? count : 0;
    return room;
  }

 private:
  int64_t LeftInRow() const { return extents_[axis_] - place_[axis_]; }

  void Move(int64_t step) {
    for (int outer = axis_; outer >= 0; --outer, step = 1) {
      place_[outer] += step;
      index_ += step * strides_[outer];
      if (place_[outer] < extents_[outer]) break;
      place_[outer] = 0;
      index_ -= extents_[outer] * strides_[outer];
    }
  }

  const float* values_;
  const int64_t *extents_, *strides_;
  int axis_;
  int64_t place_[kMaxRank], index_ = 0;
  const void* repeated_ = nullptr;  // What Take() last filled its room with.
  int64_t repeats_ = 0;
};

}  // namespace ms_ops::cpu::MS_OPS_ISA
