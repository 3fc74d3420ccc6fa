// The order in which a core visits its rows, and what it does at each visit.
#pragma once

#include "../common/group_index.h"
#include "../quant/runs.h"
#include "tiling.h"

namespace ms_ops {
namespace rowwise {

using quant::Extent;
using quant::Per;
using Floats = LocalTensor<float>;

// Bits, in the order of the passes.
enum Pass : uint32_t { kSum = 1, kMeasure = 2, kWrite = 4 };

struct Tile {
  int64_t row, column, expert;
  Extent extent;
  uint32_t passes;
  bool starts_row, ends_row;

  __aicore__ inline uint32_t Count() const { return extent.rows * extent.pitch; }
  // In a matrix whose rows are `stride` apart.
  __aicore__ inline int64_t Offset(int64_t stride) const { return row * stride + column; }
  __aicore__ inline Rows AsRows(int64_t stride) const {
    return {extent.rows, extent.width, stride, extent.pitch};
  }
};

// No tile holds rows of two experts.
class TileWalk {
 public:
  __aicore__ inline TileWalk(const Tiling& tiling, GM_ADDR group_index, uint32_t passes)
      : tiling_(tiling), rows_(ShareOf(tiling.rows, AscendC::GetBlockIdx())), passes_(passes) {
    groups_.Init(group_index, tiling.group_type, tiling.experts, tiling.rows.total);
    MoveTo(tiling.columns.total > 0 ? rows_.begin : rows_.end, 0, passes);
  }

  __aicore__ inline const Range& OwnRows() const { return rows_; }
  __aicore__ inline const GroupIndex& Groups() const { return groups_; }
  __aicore__ inline bool IsDone() const { return tile_.row == rows_.end; }
  __aicore__ inline const Tile& Current() const { return tile_; }

  __aicore__ inline void Advance() {
    if (!tile_.ends_row) return MoveTo(tile_.row, piece_ + 1, passes_left_);
    if (passes_left_ != tile_.passes) return MoveTo(tile_.row, 0, passes_left_ - tile_.passes);
    MoveTo(tile_.row + tile_.extent.rows, 0, passes_);
  }

 private:
  __aicore__ inline void MoveTo(int64_t row, int64_t piece, uint32_t passes_left) {
    tile_.row = row;
    if (IsDone()) return;
    piece_ = piece;
    passes_left_ = passes_left;
    const Group group = groups_.Find(row);
    const Range columns = ShareOf(tiling_.columns, piece);
    const uint32_t rows = Smaller(tiling_.buffers.tile_rows, Smaller(rows_.end, group.rows.end) - row);
    const uint32_t width = columns.Size(), pitch = RoundUp(width, kLanes);
    const uint32_t earliest_pass = passes_left & ~(passes_left - 1);
    tile_ = {row,
             columns.begin,
             group.expert,
             {rows, width, pitch},
             tiling_.columns.parts > 1 ? earliest_pass : passes_left,
             piece == 0,
             piece + 1 == tiling_.columns.parts};
  }

  const Tiling& tiling_;
  Range rows_;
  uint32_t passes_, passes_left_;
  int64_t piece_;
  GroupIndex groups_;
  Tile tile_;
};

}  // namespace rowwise
}  // namespace ms_ops
