// The Quantizer's steps on rows that lie less than kLanes apart, where a repeat for each row would leave most
// lanes idle. Here a call works on one column of blocks, eight rows to a repeat. So it may run on past the
// last row, to a multiple of eight.
#pragma once

#include "../common/sync.h"
#include "runs.h"

namespace ms_ops {
namespace quant {

__aicore__ inline bool HasShortRows(const Extent& extent) { return extent.pitch < kLanes; }

// The mask for the first `count` elements of each block.
struct BlockStarts {
  __aicore__ inline explicit BlockStarts(uint32_t count)
      : bits{0x0101010101010101ull * ((1u << count) - 1), 0} {}

  uint64_t bits[2];
};

// Finds each row's extremes. `partial` has room for a value for each block of the matrix.
__aicore__ inline void ReduceShortRows(const Pair& extremes, const Pair& partial,
                                       const LocalTensor<float>& matrix, const Extent& extent) {
  const uint32_t rows = RoundUp(extent.rows, kBlockFloats);
  const int32_t repeats = rows / kBlockFloats, row_blocks = extent.pitch / kBlockFloats;
  uint32_t blocks = CeilDiv(extent.width, kBlockFloats);
  const Pair& first = blocks == 1 ? extremes : partial;
  for (uint32_t block = 0; block < blocks; ++block) {
    const LocalTensor<float> column = matrix[block * kBlockFloats];
    const BlockStarts mask(Smaller(kBlockFloats, extent.width - block * kBlockFloats));
    AscendC::BlockReduceMax(first.high[block * rows], column, repeats, mask.bits, 1, row_blocks,
                            extent.pitch);
    AscendC::BlockReduceMin(first.low[block * rows], column, repeats, mask.bits, 1, row_blocks, extent.pitch);
  }
  VectorBarrier();

  while (blocks > 1) {
    const uint32_t folded = blocks / 2;
    blocks -= folded;
    const Pair& to = blocks == 1 ? extremes : partial;
    const int32_t count = folded * rows;
    AscendC::Max(to.high, partial.high, partial.high[blocks * rows], count);
    AscendC::Min(to.low, partial.low, partial.low[blocks * rows], count);
    VectorBarrier();
  }
}

// Multiplies the matrix by `operand`, or adds it. That has a value for each column, or a block for each row.
template <Step kStep, Per kPer>
__aicore__ inline void CombineShortRows(const LocalTensor<float>& matrix, const LocalTensor<float>& operand,
                                        const Extent& extent) {
  constexpr bool kPerRow = kPer == Per::kRow;
  const uint8_t row_blocks = extent.pitch / kBlockFloats;
  const AscendC::BinaryRepeatParams strides(row_blocks, row_blocks, kPerRow ? 1 : 0, extent.pitch,
                                            extent.pitch, kPerRow ? kBlockFloats : 0);
  for (uint32_t column = 0; column < extent.width; column += kBlockFloats) {
    BlockStarts mask(Smaller(kBlockFloats, extent.width - column));
    Call<kStep>(matrix[column], matrix[column], operand[kPerRow ? 0 : column], mask.bits,
                CeilDiv(extent.rows, kBlockFloats), strides);
  }
}

}  // namespace quant
}  // namespace ms_ops
