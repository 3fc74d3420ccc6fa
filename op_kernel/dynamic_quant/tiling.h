// What the host tells dynamic_quant's kernels.
//
// They see x as a matrix. A region is a rectangle of it whose scales depend on nothing outside it: a row
// (per token), everything (per tensor), or a strip of one batch's columns (per channel). A team of cores
// works through a run of regions, each member on its own part of each. A team is one core, unless there are
// too few regions to go round: then each team has a single region, or one team has them all.
#ifndef MS_OPS_OP_KERNEL_DYNAMIC_QUANT_TILING_H_
#define MS_OPS_OP_KERNEL_DYNAMIC_QUANT_TILING_H_

#include "../common/split.h"

#define DYNAMIC_QUANT_KEY_EMPTY 1           // x has no elements: only scales are written.
#define DYNAMIC_QUANT_KEY_ROWS 2            // Per token, whole rows to a tile. x is read once.
#define DYNAMIC_QUANT_KEY_REGIONS 3         // Per tensor, or per token with rows longer than a tile.
#define DYNAMIC_QUANT_KEY_REGIONS_SHARED 4  // The same, in teams of several cores.
#define DYNAMIC_QUANT_KEY_COLUMNS 5         // Per channel.
#define DYNAMIC_QUANT_KEY_COLUMNS_SHARED 6  // The same, in teams of several cores.

namespace ms_ops {
namespace dynamic_quant {

constexpr uint32_t kBlockFloats = kBlockBytes / sizeof(float);

// What has a value of its own: a scale, or a smoothing factor.
enum class Per : uint32_t { kRow, kRegion, kColumn };

// Smoothing is off the hot path, so its types are chosen at run time and cost no compiled variants.
enum class SmoothType : uint32_t { kNone, kFloat32, kFloat16, kBFloat16 };
enum class GroupType : uint32_t { kNone, kInt32, kInt64 };

// The sizes of the buffers in UB, in elements.
struct Buffers {
  uint32_t tile_rows;
  uint32_t tile_pitch;  // A multiple of kLanes.
  uint32_t scales;      // Of one tile or region. A multiple of kLanes.
  uint32_t factors;     // The smoothing factors of one tile. A multiple of kLanes.
  uint32_t levels[2];   // The partial maxima of a tile's rows, at odd and at even steps. Not on 950.
  uint32_t slot;        // The maxima that a core hands to its team.
};

struct Tiling {
  int64_t rows, columns;
  int64_t region_rows;
  int64_t scale_count, factor_count, experts;
  Split regions;        // Over teams. Under KEY_EMPTY it splits the scales.
  Split row_shares;     // A region's rows, over a team.
  Split column_shares;  // Per channel, the strips. Otherwise a region's columns, over a team.
  uint32_t team_size;
  uint32_t slabs;  // The most pieces that a core measures its part in.
  Buffers buffers;
  SmoothType smooth_type;
  GroupType group_type;
  uint32_t int4, symmetric, bypass_l2;
  float code_max;     // Q.
  float code_span;    // The codes that the values' span maps to: Q if symmetric, otherwise R.
  float least_scale;  // Keeps 1 / scale finite.
};

// What the arithmetic keeps in UB: both extremes, inverse scales and offsets. Without registers it also has
// the tile as floats, the levels of maxima and of minima, and three vectors of constants.
MS_OPS_SHARED int64_t RegisterFloats(const Buffers& sizes) { return 4 * sizes.scales; }
MS_OPS_SHARED int64_t TensorFloats(const Buffers& sizes) {
  const int64_t floats =
      sizes.tile_rows * sizes.tile_pitch + 2 * (sizes.levels[0] + sizes.levels[1]) + 7 * sizes.scales;
  // After an odd number of repeats, the smoothing factors start in the banks that the tile does not.
  return floats / kLanes % 2 == 1 ? floats : floats + kLanes;
}

// In the workspace: maxima and minima, for two meetings.
constexpr int64_t kSlotsPerCore = 4;

// All that a team's members hand in. The spare lanes let a whole register be loaded from the last slot.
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

#endif  // MS_OPS_OP_KERNEL_DYNAMIC_QUANT_TILING_H_
