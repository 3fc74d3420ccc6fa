// Covers a matrix in UB with few vector calls, none of which touches its padding.
#pragma once

#include "../common/matrices.h"
#include "operands.h"

namespace ms_ops {
namespace quant {

struct Pair {
  LocalTensor<float> high, low;
};

// The same bytes as one long row, if the matrix has no padding and its rows are whole repeats.
__aicore__ inline Extent Joined(const Extent& extent) {
  if (extent.width != extent.pitch || extent.pitch % kLanes != 0) return extent;
  return {1, extent.rows * extent.pitch, extent.rows * extent.pitch};
}

// The matrix with its padding, for steps that may as well run over it.
__aicore__ inline Extent Padded(const Extent& extent) { return {extent.rows, extent.pitch, extent.pitch}; }

// Whether running over the padding, and then over the rows' ends again, saves enough calls.
__aicore__ inline bool IsWorthJoining(const Extent& extent) {
  constexpr uint32_t kLeastCalls = 4;
  return extent.pitch % kLanes == 0 && extent.rows >= kLeastCalls && extent.width >= kLeastCalls * kLanes;
}

// A step with a value per row takes a call per row or per kLanes columns, whichever are fewer. With many of
// both, it is quicker to treat each row as eight short ones.
__aicore__ inline bool CutsIntoEighths(const Extent& extent) {
  constexpr uint32_t kLeastPitch = kBlockFloats * kLanes;
  const uint32_t calls = extent.pitch / kLeastPitch + 2;
  return extent.pitch % kLeastPitch == 0 && extent.rows > calls && extent.rows * kBlockFloats <= kMaxRepeats;
}

// One call's worth of a matrix: `repeats` times `lanes` elements. The repeats go along a row, or down the
// rows where that takes fewer calls, as it does for short rows and for ragged ends.
//
//   for (Run run(extent); run.Next();) Abs(to[run.Offset()], from[run.Offset()], run.lanes, ...);
class Run {
 public:
  __aicore__ inline explicit Run(const Extent& extent) : extent_(extent) {
    const uint32_t whole = extent.width / kLanes;
    const bool stride_fits = extent.pitch / kBlockFloats <= kMaxRepeatStride;
    down_from_ = !stride_fits ? extent.width : whole > extent.rows ? whole * kLanes : 0;
    is_down = down_from_ == 0;
  }

  __aicore__ inline bool Next() {
    column += is_down ? lanes : lanes * repeats;
    if (!is_down && column == down_from_) {
      is_down = ++row == extent_.rows;
      if (is_down) row = 0;
      column = is_down ? down_from_ : 0;
    }
    const uint32_t left = (is_down ? extent_.width : down_from_) - column;
    if (left == 0) return false;
    lanes = left < kLanes ? left : kLanes;
    repeats = is_down ? extent_.rows : left < kLanes ? 1 : Smaller(left / kLanes, kMaxRepeats);
    return true;
  }

  __aicore__ inline uint32_t Offset() const { return row * extent_.pitch + column; }

  // The repeat stride, in blocks, of such a matrix of T.
  template <typename T>
  __aicore__ inline uint8_t Stride() const {
    return (is_down ? extent_.pitch : kLanes) * sizeof(T) / kBlockBytes;
  }

  uint32_t row = 0, column = 0;
  int32_t lanes = 0;
  uint8_t repeats = 0;
  bool is_down;

 private:
  static constexpr uint32_t kMaxRepeatStride = 255;

  Extent extent_;
  uint32_t down_from_;
};

// to = from op operand, which has a value for each column, or for each row a block of copies of one. It has
// no barrier before or after.
template <Step kStep, Per kPer>
__aicore__ inline void Combine(const LocalTensor<float>& to, const LocalTensor<float>& from,
                               const LocalTensor<float>& operand, const Extent& extent) {
  constexpr bool kPerRow = kPer == Per::kRow;
  for (Run run(extent); run.Next();) {
    const uint8_t stride = run.Stride<float>();
    const uint8_t step = kPerRow ? (run.is_down ? 1 : 0) : (run.is_down ? 0 : kRepeatBytes / kBlockBytes);
    Call<kStep, uint64_t>(to[run.Offset()], from[run.Offset()],
                          operand[kPerRow ? run.row * kBlockFloats : run.column], run.lanes, run.repeats,
                          {1, 1, kPerRow ? 0 : 1, stride, stride, step});
  }
}

}  // namespace quant
}  // namespace ms_ops
