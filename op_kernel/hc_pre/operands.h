// What the parts of hc_pre's kernel share.
#pragma once

#include "../common/float_output.h"
#include "../quant/runs.h"
#include "tiling.h"

namespace ms_ops {
namespace hc_pre {

using quant::Extent;
using quant::Per;
using Floats = LocalTensor<float>;

struct Addresses {
  GM_ADDR residual;
  GM_ADDR weight;
  GM_ADDR gain;
  GM_ADDR bias;
  GM_ADDR x;
  GM_ADDR post;
  GM_ADDR comb;
  GM_ADDR workspace;
};

// What a block projects in one round.
struct Job {
  Range tokens, values;
  int64_t sums;  // Where those of its slice start.

  __aicore__ inline Job(const Tiling& tiling, const Range& round, int64_t block) {
    const int64_t slice = block / tiling.groups,
                  first = round.begin + block % tiling.groups * tiling.group_tokens;
    tokens = {first, slice < tiling.slices.parts ? Smaller(first + tiling.group_tokens, round.end) : first};
    values = tokens.Size() > 0 ? ShareOf(tiling.slices, slice) : Range{0, 0};
    sums = slice * SumsOfSlice(tiling);
  }
};

// Some values of some tokens.
struct Tile {
  int64_t token, column;
  Extent extent;

  __aicore__ inline uint32_t Count() const { return extent.rows * extent.pitch; }
};

__aicore__ inline Tile TileOf(int64_t token, uint32_t rows, int64_t column, uint32_t width) {
  return {token, column, {rows, width, static_cast<uint32_t>(RoundUp(width, kLanes))}};
}

// Reads tiles of the streams, up to two ahead, into a buffer that it shares with the other steps.
class StreamReader {
 public:
  __aicore__ inline StreamReader(TPipe& pipe, GM_ADDR residual, const Tiling& tiling)
      : depth_(tiling.slices.total) {
    values = Reserve<float>(pipe, tiling.tile + kLanes);  // The spare repeat puts the next in other banks.
    spare = Reserve<float>(pipe, tiling.tile);
    for (FloatTiles& input : inputs_)
      input.Init(pipe, residual, tiling.tokens * depth_, tiling.value_type, tiling.tile);
  }

  // Takes tile `index` of `tiles` into `values`. They must be taken in order.
  template <typename Tiles>
  __aicore__ inline Tile Take(const Tiles& tiles, int64_t index) {
    for (int64_t first = 0; index == 0 && first < kDoubleBuffer; ++first) Fetch(tiles, first);
    const Tile tile = tiles.At(index);
    inputs_[index % kDoubleBuffer].Take(values, tile.Count());
    VectorBarrier();
    Fetch(tiles, index + kDoubleBuffer);
    return tile;
  }

  Floats values, spare;

 private:
  template <typename Tiles>
  __aicore__ inline void Fetch(const Tiles& tiles, int64_t index) {
    if (index >= tiles.count) return;
    const Tile tile = tiles.At(index);
    const Rows rows = {tile.extent.rows, tile.extent.width, depth_, tile.extent.pitch};
    inputs_[index % kDoubleBuffer].Fetch(tile.token * depth_ + tile.column, rows);
  }

  int64_t depth_;
  FloatTiles inputs_[kDoubleBuffer];
};

}  // namespace hc_pre
}  // namespace ms_ops
