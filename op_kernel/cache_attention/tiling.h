// What the host tells cache_attention's kernel.
//
// The cores first write the new keys and values, and meet. A job is then a few rows that ask one head of the
// cache. With few jobs, each is cut along the filled positions into slices, whose states are merged after a
// second meeting. Only the kernel sees the positions, so nothing here depends on how full the cache is.
#pragma once

#include "../common/value_types.h"
#include "../quant/tiling.h"
#include "layout.h"

namespace ms_ops {
namespace cache_attention {

constexpr int64_t kMostJobRows = 8;

struct Tiling {
  Layout layout;
  ValueType query_type, key_type, value_type;
  uint32_t has_wide_positions;

  Split written_heads;    // Of all sequences, over teams of cores.
  uint32_t team_size;     // A team's members share a head out by position.
  quant::Buffers groups;  // A row for each group of a head.
  quant::Coding coding;

  uint32_t job_rows, slices;
  uint32_t pitch;           // Of a head in UB: whole repeats.
  uint32_t tile_positions;  // Whole blocks.
  int64_t states_at;        // In bytes from the workspace's start.
};

MS_OPS_SHARED uint32_t TileValues(const Tiling& tiling) { return tiling.tile_positions * tiling.pitch; }

// The buffer beside a tile also holds a block for each of the tile's scales and offsets.
MS_OPS_SHARED uint32_t SpareFloats(const Tiling& tiling) {
  return Larger(TileValues(tiling), 2 * tiling.tile_positions * tiling.layout.groups * kBlockFloats);
}

// What a row has gathered: its weighted values, and then for each place in a tile the sum of the weights.
MS_OPS_SHARED uint32_t StateFloats(const Tiling& tiling) {
  return tiling.pitch + RoundUp(tiling.tile_positions, kLanes);
}

// In the workspace a block follows, filled with the largest score.
MS_OPS_SHARED uint32_t SavedFloats(const Tiling& tiling) { return StateFloats(tiling) + kBlockFloats; }

MS_OPS_SHARED int64_t JobsOfHead(const Tiling& tiling) {
  return CeilDiv(tiling.layout.Rows(), tiling.job_rows);
}

}  // namespace cache_attention
}  // namespace ms_ops
