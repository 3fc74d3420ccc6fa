// On the cube core: multiplies a tile step by step along K, and hands its sums to the vector cores.
#pragma once

#include "drain.h"
#include "feeder.h"

namespace ms_ops {
namespace quant_matmul {

class Multiplier {
 public:
  __aicore__ inline explicit Multiplier(const Tiling& tiling) : tiling_(tiling), feeder_(tiling) {}

  __aicore__ inline void Init(TPipe& pipe, const Addresses& gm, const Tiles& tiles, int64_t block) {
    block_ = block;
    feeder_.Init(pipe, gm, tiles, block);
    drain_.Init(pipe, gm.workspace, tiling_);
    steps_.Init(pipe, kDoubleBuffer, TileRows(tiling_) * tiling_.step_bytes);
    weight_step_bytes_ = TileColumns(tiling_) * tiling_.step_bytes;
    TBuf<TPosition::B2> buffer;
    pipe.InitBuffer(buffer, kDoubleBuffer * weight_step_bytes_);
    weight_steps_ = buffer.Get<int8_t>();
  }

  __aicore__ inline void MultiplyBatch(const Tile& tile, const Range& runs) {
    const uint32_t rows = RowsOf(tiling_, tile), columns = ColumnsOf(tiling_, tile);
    int64_t at = SlotOf(tiling_, block_, batches_);
    for (int64_t run = runs.begin; run < runs.end; ++run, at += rows * TileColumns(tiling_)) {
      MultiplyRun(tile, run, drain_.Take());
      if (run == runs.begin && batches_ >= kSumSlots) Await(News::kSumsTaken);
      drain_.Send(at, rows, columns);
    }
    Post<PIPE_FIX>(News::kSumsReady);
    ++batches_;
  }

  __aicore__ inline void Finish(TPipe& pipe) {
    for (int64_t slot = 0; slot < Smaller(batches_, kSumSlots); ++slot) Await(News::kSumsTaken);
    feeder_.Finish(pipe);
    steps_.Finish(pipe);
    drain_.Finish(pipe);
  }

 private:
  // A step starts on a block. So of two int4 groups of 32 in one block, the second run sums both.
  __aicore__ inline void MultiplyRun(const Tile& tile, int64_t run, const LocalTensor<int32_t>& sums) {
    const int64_t begin = RoundDown(run * tiling_.run_bytes, kBlockBytes);
    const int64_t end = Smaller((run + 1) * tiling_.run_bytes, tiling_.line_bytes);
    for (uint32_t term = 0; term < tiling_.terms; ++term) {
      for (int64_t at = begin; at < end; at += tiling_.step_bytes) {
        const uint32_t bytes = Smaller(tiling_.step_bytes, end - at);
        LoadStep(tile, at, bytes);
        AddStep(tile, sums, bytes, term == 0 && at == begin);
      }
    }
  }

  __aicore__ inline void LoadStep(const Tile& tile, int64_t at, uint32_t bytes) {
    if (!holds_slab_) slab_ = feeder_.Take();
    const uint32_t slot = steps_.BeginFill(), within = at % tiling_.slab_bytes,
                   blocks = CeilDiv(bytes, kBlockBytes);
    const uint32_t rows = RoundUp(RowsOf(tiling_, tile), kSide), columns = ColumnsOf(tiling_, tile);
    LoadLeft(steps_.At(slot), slab_.x[within * rows], rows / kSide, blocks);
    LoadAsItLies(weight_steps_[slot * weight_step_bytes_], slab_.weight[within * columns], columns / kSide,
                 blocks);
    steps_.EndFill();
    holds_slab_ = within + bytes < tiling_.slab_bytes && at + bytes < tiling_.line_bytes;
    if (!holds_slab_) feeder_.Release();
  }

  __aicore__ inline void AddStep(const Tile& tile, const LocalTensor<int32_t>& sums, uint32_t bytes,
                                 bool is_first) {
    const uint32_t slot = steps_.BeginUse();
    AscendC::MmadParams params;
    params.m = Larger(RowsOf(tiling_, tile), 2);  // A single row would have another layout.
    params.n = tiling_.ones > 0 ? TileColumns(tiling_) : tile.channels;
    params.k = tiling_.operand == Operand::kHalf   ? bytes / 2
               : tiling_.operand == Operand::kInt8 ? bytes
                                                   : 2 * bytes;
    params.cmatrixInitVal = is_first;
    AwaitEarlierProduct(params);
    const LocalTensor<int8_t> x = steps_.At(slot), weight = weight_steps_[slot * weight_step_bytes_];
    if (tiling_.operand == Operand::kHalf) Multiply<half>(sums.ReinterpretCast<float>(), x, weight, params);
    if (tiling_.operand == Operand::kInt8) Multiply<int8_t>(sums, x, weight, params);
#if MS_OPS_HAS_INT4_MMAD
    if (tiling_.operand == Operand::kInt4) Multiply<AscendC::int4b_t>(sums, x, weight, params);
#endif
    steps_.EndUse();
  }

  const Tiling& tiling_;
  int64_t block_, batches_ = 0;
  Feeder feeder_;
  Feeder::Slab slab_;
  bool holds_slab_ = false;
  Slots<TPosition::A2, HardEvent::MTE1_M, HardEvent::M_MTE1> steps_;  // Their flags also serve the weights.
  LocalTensor<int8_t> weight_steps_;
  uint32_t weight_step_bytes_;
  Drain drain_;
};

}  // namespace quant_matmul
}  // namespace ms_ops
