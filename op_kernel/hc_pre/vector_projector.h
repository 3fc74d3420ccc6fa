// The sums that the vector unit makes of a job: each token's squares, and on 310P its products with the
// weight.
#pragma once

#include "../rowwise/row_sums.h"
#include "operands.h"

namespace ms_ops {
namespace hc_pre {

class VectorProjector {
 public:
  __aicore__ inline VectorProjector(TPipe& pipe, const Addresses& gm, const Tiling& tiling,
                                    StreamReader& reader)
      : tiling_(tiling), reader_(reader), first_row_(MS_OPS_IS_310P ? 0 : tiling.gates) {
    summer_.Init(pipe, tiling.tile);
    partial_ = Reserve<float>(pipe, RowCount() * kSummedTokens);
    sums_.Init(pipe, gm.workspace + tiling.sums_at, RowCount() * kSummedTokens, 1);
#if MS_OPS_IS_310P
    weight_.Init(pipe, gm.weight, tiling.gates * tiling.slices.total, tiling.tile / kSummedTokens, false);
#endif
  }

  __aicore__ inline void Project(const Job& job) {
    if (job.values.Size() == 0) return;
    const Tiles tiles(job, tiling_.tile / kSummedTokens);
    Floats sums;
    for (int64_t index = 0; index < tiles.count; ++index) {
      const Tile tile = reader_.Take(tiles, index);
      if (tile.column == job.values.begin) {
        sums = sums_.Take();
        SumTile(sums, tile);
      } else {
        SumTile(partial_, tile);
        AscendC::Add(sums, sums, partial_, RowCount() * kSummedTokens);
      }
      if (tile.column + tile.extent.width < job.values.end) continue;
      const Rows rows = {RowCount(), kSummedTokens, SumPitch(tiling_), kSummedTokens};
      sums_.Send(job.sums + first_row_ * SumPitch(tiling_) + tile.token, sums, rows);
    }
  }

 private:
  // A block's vector cores take its tokens by turns, kSummedTokens at a time.
  struct Tiles {
    __aicore__ inline Tiles(const Job& whole, uint32_t most_width)
        : job(whole), width(most_width), across(CeilDiv(job.values.Size(), width)) {
      job.tokens.begin += AscendC::GetBlockIdx() % kVectorCores * kSummedTokens;
      count = CeilDiv(Larger(job.tokens.Size(), 0), kVectorCores * kSummedTokens) * across;
    }

    __aicore__ inline Tile At(int64_t index) const {
      const int64_t token = job.tokens.begin + index / across * kVectorCores * kSummedTokens;
      const int64_t column = job.values.begin + index % across * width;
      return TileOf(token, Smaller(kSummedTokens, job.tokens.end - token), column,
                    Smaller(width, job.values.end - column));
    }

    Job job;
    int64_t width, across, count;
  };

  __aicore__ inline uint32_t RowCount() const { return tiling_.gates + 1 - first_row_; }

  __aicore__ inline void SumTile(const Floats& sums, const Tile& tile) {
#if MS_OPS_IS_310P
    weight_.Fetch(tile.column, tile.extent.width);
    for (uint32_t gate = 0; gate < tiling_.gates; ++gate) {
      if (gate + 1 < tiling_.gates)
        weight_.Fetch((gate + 1) * tiling_.slices.total + tile.column, tile.extent.width);
      Floats weights = weight_.Take();
      quant::Combine<Step::kMultiply, Per::kColumn>(reader_.spare, reader_.values, weights, tile.extent);
      VectorBarrier();
      weight_.Release(weights);
      summer_.Sum(sums[gate * kSummedTokens], reader_.spare, tile.extent);
    }
#endif
    AscendC::Mul(reader_.spare, reader_.values, reader_.values, tile.Count());
    VectorBarrier();
    summer_.Sum(sums[(RowCount() - 1) * kSummedTokens], reader_.spare, tile.extent);
  }

  const Tiling& tiling_;
  StreamReader& reader_;
  uint32_t first_row_;  // Of the sums that are made here.
  rowwise::RowSummer summer_;
  Floats partial_;
  OutputQueue<float> sums_;
#if MS_OPS_IS_310P
  InputQueue<float> weight_;
#endif
};

}  // namespace hc_pre
}  // namespace ms_ops
