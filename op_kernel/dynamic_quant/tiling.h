// What the host tells dynamic_quant's kernels.
//
// They see x as a matrix. A region is a rectangle of it whose scales depend on nothing outside it: a row
// (per token), everything (per tensor), or a strip of one batch's columns (per channel). A team of cores
// works through a run of regions, each member on its own part of each. A team is one core, unless there are
// too few regions to go round: then each team has a single region, or one team has them all.
#pragma once

#include "../common/value_types.h"
#include "../quant/tiling.h"

#define DYNAMIC_QUANT_KEY_EMPTY 1           // x has no elements: only scales are written.
#define DYNAMIC_QUANT_KEY_ROWS 2            // Per token, whole rows to a tile. x is read once.
#define DYNAMIC_QUANT_KEY_REGIONS 3         // Per tensor, or per token with rows longer than a tile.
#define DYNAMIC_QUANT_KEY_REGIONS_SHARED 4  // The same, in teams of several cores.
#define DYNAMIC_QUANT_KEY_COLUMNS 5         // Per channel.
#define DYNAMIC_QUANT_KEY_COLUMNS_SHARED 6  // The same, in teams of several cores.
#define DYNAMIC_QUANT_KEY_STRIPS 7          // Per channel, whole strips to a tile. x is read once.

namespace ms_ops {
namespace dynamic_quant {

using quant::Buffers;
using quant::Per;

struct Tiling {
  int64_t rows, columns;
  int64_t region_rows;
  int64_t scale_count, factor_count, experts;
  Split regions;        // Over teams. Under KEY_EMPTY it splits the scales.
  Split row_shares;     // A region's rows, over a team.
  Split column_shares;  // Per channel, the strips. Otherwise a region's columns, over a team.
  uint32_t team_size;
  uint32_t slabs;        // A core measures its part in up to this many pieces, the last one first.
  uint32_t tile_strips;  // Under KEY_STRIPS. Above 1, each strip is a whole batch, and they lie side by side.
  Buffers buffers;
  uint32_t tile_factors;  // Room for the smoothing factors of one tile. A multiple of kLanes.
  uint32_t slot;          // Room for the maxima, or the minima, that a core hands to its team.
  ValueType smooth_type;
  GroupType group_type;
  uint32_t bypass_l2;
  quant::Coding coding;
};

// In the workspace: a core's maxima and minima, twice over. team.h says why.
constexpr int64_t kSlotsPerCore = 4;

// The UB for the slots of a whole team. The spare lanes let a whole register be loaded from the last slot.
MS_OPS_SHARED int64_t PooledFloats(int64_t team_size, int64_t slot) { return 2 * team_size * slot + kLanes; }

// A rectangle of x, and where the scales of its region start.
struct Part {
  Range rows, columns;
  int64_t first_scale;
};

MS_OPS_SHARED Part PartOf(const Tiling& tiling, Per scales_per, int64_t region, int64_t member) {
  const int64_t shares = tiling.column_shares.parts;
  const bool in_strips = scales_per == Per::kColumn;
  const int64_t band = in_strips ? region / shares : region;
  const Range rows = ShareOf(tiling.row_shares, in_strips ? member : member / shares);
  const Range columns = ShareOf(tiling.column_shares, (in_strips ? region : member) % shares);
  const int64_t top = band * tiling.region_rows;
  return {{top + rows.begin, top + rows.end},
          columns,
          in_strips ? band * tiling.columns + columns.begin : region};
}

// The width of the next tile of a row, of which `left` columns remain. It leaves no sliver for the last:
// 310P cannot copy out less than a block.
MS_OPS_SHARED int64_t TileWidth(int64_t left, int64_t tile_pitch) {
  if (left <= tile_pitch) return left;
  return left - tile_pitch < kLanes ? tile_pitch - kLanes : tile_pitch;
}

}  // namespace dynamic_quant
}  // namespace ms_ops
