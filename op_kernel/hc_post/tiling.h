// What hc_post's tiling tells its kernel, and the tiles that follow from it.
#pragma once

#include "../common/split.h"

// Tiling keys, one for each Mixer. TILING_KEY_IS takes only literals.
#define HC_POST_KEY_LONG_ROWS 1
#define HC_POST_KEY_SHORT_ROWS 2
#define HC_POST_KEY_REGISTERS 3

namespace ms_ops {

// A tile is one piece of one token's columns, or all the columns of several tokens.
struct HcPostTiling {
  Split columns;  // Into pieces.
  Split items;    // Over the cores. Item i is piece i % pieces of token i / pieces.
  int64_t tokens;
  uint32_t streams;
  uint32_t tile_tokens;  // 1 if there are several pieces.
  uint32_t tile_values;  // Room in UB for one stream of a tile, in whole repeats.
  uint32_t tile_gates;   // Room in UB for a tile's post and comb, in whole repeats.
  uint32_t bypass_l2;
};

struct HcPostTile {
  int64_t token, column;  // The first of each.
  uint32_t tokens, columns;
};

// The tile that starts at `item`, in a share that ends at `end`.
MS_OPS_SHARED HcPostTile TileAt(const HcPostTiling& tiling, int64_t item, int64_t end) {
  const Range piece = ShareOf(tiling.columns, item % tiling.columns.parts);
  return {item / tiling.columns.parts, piece.begin,
          static_cast<uint32_t>(Smaller(tiling.tile_tokens, end - item)),
          static_cast<uint32_t>(piece.Size())};
}

}  // namespace ms_ops
