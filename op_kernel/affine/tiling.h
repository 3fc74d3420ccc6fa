// How anti_quant and dequantize cut a tensor into tiles. Plain C++11: the host plans with it, and the kernel
// walks it.
//
// Both compute y = (x + shift) * step + base. These three are the terms, and they derive from two broadcast
// tensors, the sources: scale and offset, or min_range and max_range. x is seen as planes of rows. Long rows
// are cut into strips, and a tile is some rows of one strip. Each core takes a run of rows, strip after
// strip, so terms that depend on the column alone are derived once for many tiles.
#pragma once

#include "../common/split.h"

namespace ms_ops {
namespace affine {

constexpr int kSources = 2;
constexpr int kMaxAxes = 9;  // Rank 8, and a row axis that the plan may insert.
constexpr int32_t kNoTable = -1;
// Room for Brcb even where terms are gathered, since a tile within one group still takes a single term.
constexpr uint32_t kLeastTermBlocks = 16;

// How a tile's terms reach its values.
enum class Spread : int32_t {
  kAcrossRows = 0,  // A row of terms serves a group of rows.
  kAlongRows = 1,   // One term serves a group of neighbours in a row.
  kGathered = 2,    // Any other way: a table says which element of a source each value takes.
};

// Index i adds i / group * stride[s] to the position in source s.
struct Axis {
  int64_t extent, group;
  int64_t stride[kSources];
};

struct Tiling {
  // The axes before row_axis number the planes, and those after it make up a row. Only gathered rows have
  // several.
  Axis axes[kMaxAxes];
  int32_t row_axis, last_axis;
  int64_t depth;  // The product of the extents between these two. If over 1, rows are not cut into strips.
  int64_t rows;   // Of all planes.
  int64_t source_size[kSources];
  Split strips;  // Of the last axis.
  Split work;    // The rows of all strips, over the cores.
  uint32_t tile_rows;
  uint32_t pitch_grain;  // Rows in UB are padded to a multiple of this many values.
  // The most that a tile holds, each in elements and with room for loads of whole registers.
  uint32_t value_capacity, term_capacity, source_capacity;
  int32_t sources;  // How many are in use.
  int32_t tables;
  int32_t table_of[kSources];  // Each source's table, or kNoTable if it is not gathered.
  uint32_t bypass_l2;
};

struct Tile {
  int64_t offset;  // In x and y. Here everything counts values, whatever their size.
  uint32_t rows, length, pitch;
  uint32_t row_groups, column_groups;  // How many groups it touches.
  int64_t phase;                       // How far into its group the first column is.
  int64_t source_offset[kSources];
  bool keeps_terms;  // Whether the terms already in UB serve this tile too.

  MS_OPS_SHARED uint32_t Span() const { return (rows - 1) * pitch + length; }
};

// From the first element of a source that a tile needs to the last.
MS_OPS_SHARED int64_t SourceSpan(const Tiling& tiling, const Tile& tile, int source) {
  int64_t span = 1 + (tile.row_groups - 1) * tiling.axes[tiling.row_axis].stride[source] +
                 (tile.column_groups - 1) * tiling.axes[tiling.last_axis].stride[source];
  for (int a = tiling.row_axis + 1; a < tiling.last_axis; ++a) {
    span += (tiling.axes[a].extent - 1) / tiling.axes[a].group * tiling.axes[a].stride[source];
  }
  return span;
}

MS_OPS_SHARED bool NeedsOneTerm(const Tiling& tiling, const Tile& tile) {
  return tile.row_groups == 1 && tile.column_groups == 1 && tiling.depth == 1;
}

// The tiles of one core, in order.
class Walk {
 public:
  MS_OPS_SHARED Walk(const Tiling& tiling, int64_t core)
      : tiling_(tiling), left_(ShareOf(tiling.work, core)) {}

  MS_OPS_SHARED bool Done() const { return left_.begin == left_.end; }

  MS_OPS_SHARED Tile Next() {
    const Axis& down = tiling_.axes[tiling_.row_axis];
    const Axis& along = tiling_.axes[tiling_.last_axis];
    const Range strip = ShareOf(tiling_.strips, left_.begin / tiling_.rows);
    const int64_t row = left_.begin % tiling_.rows;

    Tile tile;
    tile.offset = row * tiling_.depth * along.extent + strip.begin;
    tile.rows = static_cast<uint32_t>(RowsFrom(row % down.extent, down));
    tile.length = static_cast<uint32_t>(tiling_.depth * strip.Size());
    tile.pitch = static_cast<uint32_t>(RoundUp(tile.length, tiling_.pitch_grain));
    tile.phase = strip.begin % along.group;
    tile.row_groups = static_cast<uint32_t>(CeilDiv(tile.rows, down.group));
    tile.column_groups = static_cast<uint32_t>(CeilDiv(tile.phase + strip.Size(), along.group));
    for (int s = 0; s < kSources; ++s) tile.source_offset[s] = strip.begin / along.group * along.stride[s];
    int64_t index = row;
    for (int a = tiling_.row_axis; a >= 0; --a) {
      const Axis& axis = tiling_.axes[a];
      for (int s = 0; s < kSources; ++s)
        tile.source_offset[s] += index % axis.extent / axis.group * axis.stride[s];
      index /= axis.extent;
    }
    tile.keeps_terms = HeldTermsServe(tile);
    if (!tile.keeps_terms) held_ = tile;
    left_.begin += tile.rows;
    return tile;
  }

 private:
  // A tile lies within one group of rows, or begins with one.
  MS_OPS_SHARED int64_t RowsFrom(int64_t row, const Axis& down) const {
    const int64_t most = tiling_.tile_rows;
    const int64_t into_group = row % down.group;
    const bool whole_groups = into_group == 0 && down.group <= most;
    const int64_t rows = whole_groups ? RoundDown(most, down.group) : Smaller(most, down.group - into_group);
    return Smaller(rows, Smaller(down.extent - row, left_.Size()));
  }

  MS_OPS_SHARED bool HeldTermsServe(const Tile& tile) const {
    if (held_.rows == 0) return false;
    for (int s = 0; s < kSources; ++s) {
      if (tile.source_offset[s] != held_.source_offset[s]) return false;
    }
    if (NeedsOneTerm(tiling_, tile)) return true;
    // Gathered terms stand one for one with the values.
    const bool enough_rows =
        tiling_.tables == 0 ? tile.row_groups <= held_.row_groups : tile.rows <= held_.rows;
    return enough_rows && tile.length == held_.length && tile.phase == held_.phase;
  }

  const Tiling& tiling_;
  Range left_;
  Tile held_ = {};  // The last tile with terms of its own.
};

}  // namespace affine
}  // namespace ms_ops
