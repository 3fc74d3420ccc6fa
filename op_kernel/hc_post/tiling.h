// What hc_post's tiling tells its kernel, and the tiles that follow from it.
#pragma once

#include "../common/split.h"

// Tiling keys, one for each Mixer and one for many_streams.h. TILING_KEY_IS takes only literals.
#define HC_POST_KEY_LONG_ROWS 1
#define HC_POST_KEY_SHORT_ROWS 2
#define HC_POST_KEY_REGISTERS 3
#define HC_POST_KEY_MANY_STREAMS 4

namespace ms_ops {

// Under KEY_MANY_STREAMS, the bytes of each column of y that go out together: two or four rows.
constexpr int64_t kHcPostStoreDepth = 8;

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

// Whether the short-row Mixer's calls repeat over a tile's tokens, or else over each token's streams. The
// step from token to token is a stride, which counts up to 255 blocks of floats.
MS_OPS_SHARED bool RepeatsOverTokens(int64_t tokens, int64_t streams, int64_t pitch) {
  return tokens >= streams && streams * Larger(streams, pitch * sizeof(float) / kBlockBytes) <= 255;
}

// The tile that starts at `item`, in a share that ends at `end`.
MS_OPS_SHARED HcPostTile TileAt(const HcPostTiling& tiling, int64_t item, int64_t end) {
  const Range piece = ShareOf(tiling.columns, item % tiling.columns.parts);
  return {item / tiling.columns.parts, piece.begin,
          static_cast<uint32_t>(Smaller(tiling.tile_tokens, end - item)),
          static_cast<uint32_t>(piece.Size())};
}

}  // namespace ms_ops
