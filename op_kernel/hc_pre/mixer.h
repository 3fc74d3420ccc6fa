// x = sum over i of pre[i] * residual[i]
#pragma once

#include "operands.h"

namespace ms_ops {
namespace hc_pre {

class Mixer {
 public:
  __aicore__ inline Mixer(TPipe& pipe, const Addresses& gm, const Tiling& tiling, StreamReader& reader)
      : tiling_(tiling), reader_(reader) {
    spread_ = Reserve<float>(pipe, tiling.streams * tiling.gate_tokens * kBlockFloats);
    x_.Init(pipe, gm.x, tiling.value_type, tiling.tile, 1);
  }

  // `pieces` are parts of tiling.columns.
  __aicore__ inline void Mix(const Floats& pre, const Range& tokens, const Range& pieces) {
    const int64_t columns = tiling_.columns.total;
    const Floats &values = reader_.values, &sums = reader_.spare;
    const Tiles tiles(tiling_, tokens, pieces);
    Spread(spread_, pre, tiling_.streams * tiling_.gate_tokens);
    for (int64_t index = 0; index < tiles.count; ++index) {
      const Tile tile = reader_.Take(tiles, index);
      const uint32_t stream = index % tiling_.streams;
      const Floats gates = spread_[(stream * tiling_.gate_tokens + tile.token - tokens.begin) * kBlockFloats];
      quant::Combine<Step::kMultiply, Per::kRow>(stream == 0 ? sums : values, values, gates,
                                                 quant::Padded(tile.extent));
      VectorBarrier();
      if (stream > 0) {
        AscendC::Add(sums, sums, values, tile.Count());
        VectorBarrier();
      }
      if (stream + 1 < tiling_.streams) continue;
      x_.Round(sums, tile.Count());
      x_.Send(tile.token * columns + tile.column % columns,
              {tile.extent.rows, tile.extent.width, columns, tile.extent.pitch});
    }
  }

 private:
  // Stream after stream, then piece after piece, then down the tokens.
  struct Tiles {
    __aicore__ inline Tiles(const Tiling& whole, const Range& own_tokens, const Range& own_pieces)
        : tiling(whole),
          tokens(own_tokens),
          pieces(own_pieces),
          rows(tiling.tile / RoundUp(LargestShare(tiling.columns), kLanes)),
          count(CeilDiv(tokens.Size(), rows) * pieces.Size() * tiling.streams) {}

    __aicore__ inline Tile At(int64_t index) const {
      const int64_t place = index / tiling.streams, token = tokens.begin + place / pieces.Size() * rows;
      const Range columns = ShareOf(tiling.columns, pieces.begin + place % pieces.Size());
      return TileOf(token, Smaller(rows, tokens.end - token),
                    index % tiling.streams * tiling.columns.total + columns.begin, columns.Size());
    }

    const Tiling& tiling;
    Range tokens, pieces;
    int64_t rows, count;
  };

  const Tiling& tiling_;
  StreamReader& reader_;
  Floats spread_;
  FloatOutput x_;
};

}  // namespace hc_pre
}  // namespace ms_ops
