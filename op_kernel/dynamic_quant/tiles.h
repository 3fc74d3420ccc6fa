// How a core cuts its part of x into tiles.
#pragma once

#include "../common/group_index.h"
#include "../quant/operands.h"
#include "tiling.h"

namespace ms_ops {
namespace dynamic_quant {

using quant::Extent;

struct Tile {
  int64_t row, column;
  Extent extent;
  int64_t expert;  // The row of smooth_scales that applies.
};

// The whole strips that make up one tile, from `region` on in a share that ends at `end`.
class Strips {
 public:
  __aicore__ inline Strips(const Tiling& tiling, int64_t region, int64_t end)
      : count_(Smaller(tiling.tile_strips, end - region)), columns_(tiling.columns) {
    const Part part = PartOf(tiling, Per::kColumn, region, 0);
    const uint32_t rows = part.rows.Size(), width = count_ * part.columns.Size();
    tile = {
        part.rows.begin, part.columns.begin, {rows, width, static_cast<uint32_t>(RoundUp(width, kLanes))}, 0};
    first_scale = part.first_scale;
  }

  // A copy for each strip or for each row, whichever are fewer. `packing` values go to an element.
  __aicore__ inline RowSets Copies(uint32_t packing) const {
    const uint32_t rows = tile.extent.rows;
    const uint32_t width = tile.extent.width / count_ / packing, pitch = tile.extent.pitch / packing;
    const int64_t row_stride = columns_ / packing, strip_stride = rows * row_stride;
    if (count_ <= rows) return {{rows, width, row_stride, pitch}, count_, strip_stride, width};
    return {{count_, width, strip_stride, width}, rows, row_stride, pitch};
  }

  Tile tile;
  int64_t first_scale;

 private:
  uint32_t count_;
  int64_t columns_;
};

// Cuts a core's part into a few consecutive pieces, each of whole tiles.
class Slabs {
 public:
  __aicore__ inline Slabs(const Tiling& tiling, Per scales_per, const Part& part)
      : part_(part), cuts_rows_(scales_per == Per::kColumn || part.rows.Size() > 1) {
    split_ = cuts_rows_ ? SplitEvenly(part.rows.Size(), tiling.slabs, tiling.buffers.tile_rows)
                        : SplitEvenly(part.columns.Size(), tiling.slabs, tiling.buffers.tile_pitch);
  }

  __aicore__ inline int64_t Count() const { return split_.parts; }

  __aicore__ inline Part At(int64_t index) const {
    Part slab = part_;
    Range& cut = cuts_rows_ ? slab.rows : slab.columns;
    cut = Range{cut.begin + StartOf(split_, index), cut.begin + StartOf(split_, index + 1)};
    return slab;
  }

 private:
  Part part_;
  bool cuts_rows_;
  Split split_;
};

// Visits a part's tiles, down the rows first, so that successive tiles have the same smoothing factors.
// No tile holds rows of two experts.
class TileWalk {
 public:
  __aicore__ inline void Init(GM_ADDR group_index, const Tiling& tiling) {
    groups_.Init(group_index, tiling.group_type, tiling.experts, tiling.rows);
    most_rows_ = tiling.buffers.tile_rows;
    most_width_ = tiling.buffers.tile_pitch;
  }

  __aicore__ inline void Start(const Part& part) {
    part_ = part;
    MoveTo(part.rows.begin, part.columns.begin);
  }

  __aicore__ inline const GroupIndex& Groups() const { return groups_; }
  __aicore__ inline bool IsDone() const { return tile_.column == part_.columns.end; }
  __aicore__ inline const Tile& Current() const { return tile_; }

  __aicore__ inline void Advance() {
    const int64_t below = tile_.row + tile_.extent.rows;
    if (below < part_.rows.end) {
      MoveTo(below, tile_.column);
    } else {
      tile_.column += tile_.extent.width;
      if (!IsDone()) MoveTo(part_.rows.begin, tile_.column);
    }
  }

 private:
  __aicore__ inline void MoveTo(int64_t row, int64_t column) {
    const Group group = groups_.Find(row);
    const uint32_t rows = Smaller(most_rows_, Smaller(part_.rows.end, group.rows.end) - row);
    const uint32_t width = TileWidth(part_.columns.end - column, most_width_);
    const uint32_t pitch = Smaller(RoundUp(width, kLanes), most_width_);
    tile_ = {row, column, {rows, width, pitch}, group.expert};
  }

  GroupIndex groups_;
  int64_t most_rows_, most_width_;
  Part part_;
  Tile tile_;
};

}  // namespace dynamic_quant
}  // namespace ms_ops
