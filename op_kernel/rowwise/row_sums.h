// The sum of each row of a tile, and the norm's factor. Each step ends with a barrier.
#pragma once

#include "../quant/runs.h"

namespace ms_ops {
namespace rowwise {

// A tile is at most kMaxRepeats repeats, and its pitch is whole repeats.
class RowSummer {
 public:
  __aicore__ inline void Init(TPipe& pipe, uint32_t tile) {
    blocks_ = Reserve<float>(pipe, RoundUp(tile / kBlockFloats, 2 * kLanes));
  }

  // It overwrites the matrix, and may write `sums` to the end of a block.
  __aicore__ inline void Sum(const LocalTensor<float>& sums, const LocalTensor<float>& matrix,
                             const quant::Extent& extent) const {
    if (extent.width < extent.pitch) ZeroPadding(matrix, extent);
    AscendC::BlockReduceSum(blocks_, matrix, extent.rows * extent.pitch / kLanes,
                            static_cast<int32_t>(kLanes), 1, 1, kBlockFloats);
    VectorBarrier();
    const uint32_t width = extent.pitch / kBlockFloats, lanes = Smaller(width, kLanes);
    if (width <= 2 * kBlockFloats) return SumBlocks(sums, matrix, extent.rows, width / kBlockFloats);
    for (quant::Run run({extent.rows, width - lanes, width}); run.Next();) {
      const LocalTensor<float> first = blocks_[run.row * width];
      const uint8_t stride = run.is_down ? width / kBlockFloats : 0;
      Call<Step::kAdd, uint64_t>(first, blocks_[lanes + run.Offset()], first, run.lanes, run.repeats,
                                 {1, 1, 1, stride, run.Stride<float>(), stride});
      VectorBarrier();
    }
    AscendC::WholeReduceSum(sums, blocks_, static_cast<int32_t>(lanes), extent.rows, 1, 1,
                            width / kBlockFloats);
    VectorBarrier();
  }

 private:
  // For rows of one or two blocks. A repeat then sums eight of them, where WholeReduceSum would sum one.
  __aicore__ inline void SumBlocks(const LocalTensor<float>& sums, const LocalTensor<float>& spare,
                                   uint32_t rows, uint32_t blocks) const {
    const uint8_t repeats = CeilDiv(rows, kBlockFloats);
    if (blocks == 2) {
      AscendC::Add(spare, blocks_, blocks_[kBlockFloats], static_cast<uint64_t>(kLanes), repeats,
                   {1, 2, 2, kBlockFloats, 2 * kBlockFloats, 2 * kBlockFloats});
      VectorBarrier();
    }
    AscendC::BlockReduceSum(sums, blocks == 2 ? spare : blocks_, repeats, static_cast<int32_t>(kLanes), 1, 1,
                            kBlockFloats);
    VectorBarrier();
  }

  __aicore__ inline static void ZeroPadding(const LocalTensor<float>& matrix, const quant::Extent& extent) {
    uint64_t padding[2] = {~uint64_t{0} << (extent.width % kLanes), 0};
    for (quant::Run run({extent.rows, kLanes, extent.pitch}); run.Next();) {
      AscendC::Duplicate(matrix[extent.pitch - kLanes + run.Offset()], 0.0f, padding, run.repeats, 1,
                         run.Stride<float>());
    }
    VectorBarrier();
  }

  LocalTensor<float> blocks_;
};

// Turns sums of squares into 1 / sqrt(their mean + epsilon). As root / mean, it is NaN where the squares
// overflowed, and not a 0 that would pass for a result.
__aicore__ inline void ToInverseRms(const LocalTensor<float>& sums, const LocalTensor<float>& spare,
                                    uint32_t count, float inverse_columns, float epsilon) {
  AscendC::Muls(sums, sums, inverse_columns, count);
  VectorBarrier();
  AscendC::Adds(sums, sums, epsilon, count);
  VectorBarrier();
  AscendC::Sqrt(spare, sums, count);
  VectorBarrier();
  AscendC::Div(sums, spare, sums, count);
  VectorBarrier();
}

}  // namespace rowwise
}  // namespace ms_ops
