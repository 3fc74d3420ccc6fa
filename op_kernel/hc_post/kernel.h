// y[t, j, :] = post[t, j] * x[t, :] + sum over i of comb[t, i, j] * residual[t, i, :]
//
// Each core streams its share of tiles through double buffers, so every value crosses the memory bus once.
// With few tokens, the cores share out each token's columns as well. A Mixer does the arithmetic of one tile,
// in float32.
//
// The arithmetic grows with the square of the number of streams, and the traffic only in proportion. Up to
// four streams memory sets the pace; with many more, the vector pipe does, and many_streams.h takes long
// rows.
#pragma once

#include "../common/buffers.h"
#include "inputs.h"

namespace ms_ops {

template <typename T, typename Gate, template <typename, typename> class Mixer>
class HcPostKernel {
 public:
  __aicore__ inline HcPostKernel(TPipe& pipe, const HcPostTiling& tiling, const HcPostAddresses& gm)
      : tiling_(tiling), gates_start_((tiling.streams + 1) * tiling.tile_values), global_(gm, tiling) {
    pipe.InitBuffer(inputs_, kDoubleBuffer, gates_start_ * sizeof(T) + tiling.tile_gates * sizeof(Gate));
    y_.Init(pipe, gm.y, tiling.streams * tiling.tile_values);
    mixer_.Init(pipe, tiling);
  }

  __aicore__ inline void Run() {
    const Range share = ShareOf(tiling_.items, AscendC::GetBlockIdx());
    if (share.Size() == 0) return;
    HcPostTile next = TileAt(tiling_, share.begin, share.end);
    Fetch(next);
    for (int64_t item = share.begin; item < share.end;) {
      const HcPostTile tile = next;
      item += tile.tokens;
      // Issued first, or the next loads would wait behind this tile's many vector calls.
      if (item < share.end) {
        next = TileAt(tiling_, item, share.end);
        Fetch(next);
      }
      MixAndSend(tile);
    }
  }

 private:
  // The tile's rows in a tensor that has `streams` rows for each token.
  __aicore__ inline int64_t OffsetOf(const HcPostTile& tile, uint32_t streams) const {
    return tile.token * streams * tiling_.columns.total + tile.column;
  }
  __aicore__ inline Rows RowsOf(const HcPostLayout& at, uint32_t streams) const {
    return {at.tokens * streams, at.columns, tiling_.columns.total, at.pitch};
  }

  __aicore__ inline LocalTensor<Gate> GatesAfter(const LocalTensor<T>& values) const {
    return values[gates_start_].template ReinterpretCast<Gate>();
  }

  __aicore__ inline void Fetch(const HcPostTile& tile) {
    const uint32_t n = tiling_.streams;
    const HcPostLayout at = LayoutOf<T, Gate>(tile, n);
    const LocalTensor<T> values = inputs_.template AllocTensor<T>();
    global_.LoadGates(GatesAfter(values), tile.token, at);
    global_.x.Load(values, OffsetOf(tile, 1), RowsOf(at, 1));
    global_.residual.Load(values[at.Residual(0, 0)], OffsetOf(tile, n), RowsOf(at, n));
    inputs_.EnQue(values);
  }

  __aicore__ inline void MixAndSend(const HcPostTile& tile) {
    const HcPostLayout at = LayoutOf<T, Gate>(tile, tiling_.streams);
    LocalTensor<T> values = inputs_.template DeQue<T>();
    const LocalTensor<T> y = y_.Take();
    mixer_.Mix(y, values, GatesAfter(values), at);
    inputs_.FreeTensor(values);
    y_.Send(OffsetOf(tile, at.streams), y, RowsOf(at, at.streams));
  }

  const HcPostTiling& tiling_;
  const uint32_t gates_start_;
  HcPostInputs<T, Gate> global_;
  TQue<TPosition::VECIN, kDoubleBuffer> inputs_;  // A buffer holds a tile of all four.
  OutputQueue<T> y_;
  Mixer<T, Gate> mixer_;
};

}  // namespace ms_ops
