// hc_post for many streams of long rows, on the chips without registers.
//
// Each gate costs a call, whose start-up only a long row makes up for, and UB cannot hold long rows of all
// the inputs and outputs. So only a tile's sums stay there. x and each stream of residual pass through one at
// a time, in the order in which LongRowMixer adds them, and y leaves a few rows at a time.
#pragma once

#include "../common/buffers.h"
#include "../common/cast.h"
#include "inputs.h"

namespace ms_ops {

template <typename T, typename Gate>
class HcPostManyStreams {
 public:
  __aicore__ inline HcPostManyStreams(TPipe& pipe, const HcPostTiling& tiling, const HcPostAddresses& gm)
      : tiling_(tiling), inputs_(gm, tiling) {
    pipe.InitBuffer(rows_, kDoubleBuffer, tiling.tile_values * sizeof(T) + tiling.tile_gates * sizeof(Gate));
    y_.Init(pipe, gm.y, kRowsPerStore * tiling.tile_values);
    gates_ = Reserve<float>(pipe, tiling.tile_gates);
    sums_ = Reserve<float>(pipe, tiling.streams * tiling.tile_values);
    if constexpr (!kIs<T, float>) widened_ = Reserve<float>(pipe, tiling.tile_values);
  }

  __aicore__ inline void Run() {
    const Range share = ShareOf(tiling_.items, AscendC::GetBlockIdx());
    FetchXAndGates(TileAt(tiling_, share.begin, share.end));
    for (int64_t item = share.begin; item < share.end; ++item) {
      const HcPostTile tile = TileAt(tiling_, item, share.end);
      const HcPostLayout at = LayoutOf<T, Gate>(tile, tiling_.streams);
      FetchResidual(tile, 0);
      StartSums(at);
      for (uint32_t i = 0; i < at.streams; ++i) {
        if (i + 1 < at.streams) {
          FetchResidual(tile, i + 1);
        } else if (item + 1 < share.end) {
          FetchXAndGates(TileAt(tiling_, item + 1, share.end));
        }
        AddStream(at, i);
      }
      Sync<HardEvent::S_V>();  // The gates have been read, and may be overwritten.
      Send(tile, at);
    }
  }

 private:
  static constexpr uint32_t kRowsPerStore = kHcPostStoreDepth / sizeof(T);

  __aicore__ inline int64_t OffsetOf(const HcPostTile& tile, uint32_t stream) const {
    return (tile.token * tiling_.streams + stream) * tiling_.columns.total + tile.column;
  }

  __aicore__ inline LocalTensor<Gate> GatesAfter(const LocalTensor<T>& row) const {
    return row[tiling_.tile_values].template ReinterpretCast<Gate>();
  }

  __aicore__ inline void FetchXAndGates(const HcPostTile& tile) {
    const LocalTensor<T> row = rows_.template AllocTensor<T>();
    inputs_.LoadGates(GatesAfter(row), tile.token, LayoutOf<T, Gate>(tile, tiling_.streams));
    inputs_.x.Load(row, tile.token * tiling_.columns.total + tile.column, tile.columns);
    rows_.EnQue(row);
  }

  __aicore__ inline void FetchResidual(const HcPostTile& tile, uint32_t stream) {
    const LocalTensor<T> row = rows_.template AllocTensor<T>();
    inputs_.residual.Load(row, OffsetOf(tile, stream), tile.columns);
    rows_.EnQue(row);
  }

  __aicore__ inline void StartSums(const HcPostLayout& at) {
    LocalTensor<T> row = rows_.template DeQue<T>();
    CopyAsFloats(gates_, GatesAfter(row), at.GateCount());
    const LocalTensor<float> x = Widened(row, widened_, at.pitch);
    Sync<HardEvent::V_S>();
    for (uint32_t j = 0; j < at.streams; ++j) {
      AscendC::Muls(sums_[at.Y(0, j)], x, gates_.GetValue(at.PostGate(0, j)), at.pitch);
    }
    VectorBarrier();
    rows_.FreeTensor(row);
  }

  __aicore__ inline void AddStream(const HcPostLayout& at, uint32_t i) {
    LocalTensor<T> row = rows_.template DeQue<T>();
    const LocalTensor<float> residual = Widened(row, widened_, at.pitch);
    if constexpr (!kIs<T, float>) VectorBarrier();
    for (uint32_t j = 0; j < at.streams; ++j) {
      AscendC::Axpy(sums_[at.Y(0, j)], residual, gates_.GetValue(at.CombGate(0, i, j)), at.pitch);
    }
    VectorBarrier();
    rows_.FreeTensor(row);
  }

  __aicore__ inline void Send(const HcPostTile& tile, const HcPostLayout& at) {
    for (uint32_t j = 0; j < at.streams; j += kRowsPerStore) {
      const uint32_t rows = Smaller(kRowsPerStore, at.streams - j);
      const LocalTensor<T> y = y_.Take();
      if constexpr (kIs<T, float>) {
        CopyAsFloats(y, sums_[at.Y(0, j)], rows * at.pitch);
      } else {
        Narrow(y, sums_[at.Y(0, j)], rows * at.pitch);
      }
      y_.Send(OffsetOf(tile, j), y, Rows{rows, at.columns, tiling_.columns.total, at.pitch});
    }
  }

  const HcPostTiling& tiling_;
  HcPostInputs<T, Gate> inputs_;
  TQue<TPosition::VECIN, kDoubleBuffer> rows_;  // A buffer holds a row, and after that of x the gates.
  OutputQueue<T> y_;
  LocalTensor<float> gates_, sums_, widened_;
};

}  // namespace ms_ops
