// quant_matmul's stages, in order. tiling.h explains the whole.
#pragma once

#include "../common/core_barrier.h"
#include "../common/float_mode.h"
#include "finisher.h"
#include "multiplier.h"
#include "splitter.h"

namespace ms_ops {
namespace quant_matmul {

// y where there is no product: the bias, or NaN if group_index is invalid, since a kernel cannot raise.
__aicore__ inline void WriteWithoutProduct(TPipe& pipe, const Addresses& gm, const Tiling& tiling,
                                           GroupIndex groups) {
  const bool is_valid = groups.IsValid();
  if (!is_valid) groups.Init(nullptr, GroupType::kNone, 0, tiling.rows);
  Arrivals arrivals;
  pipe.InitBuffer(arrivals, kArrivals, ArrivalBytes(tiling));
  Writer writer(tiling);
  writer.Init(pipe, arrivals, gm);
  const LocalTensor<float> zeros = Reserve<float>(pipe, tiling.part_tokens * SharePitch(tiling));
  Tiles tiles;
  for (tiles.Init(tiling, groups, AscendC::GetBlockIdx() / kVectorCores); !tiles.IsDone(); tiles.Next()) {
    const Share share = OwnShare(tiling, tiles.Get());
    if (is_valid && share.count > 0) writer.ReadBias(share);
    for (uint32_t token = 0; token < tiles.Get().tokens && share.count > 0; token += tiling.part_tokens) {
      const Part part = PartAt(tiling, tiles.Get(), share, token);
      if (is_valid) {
        AscendC::Duplicate(zeros, 0.0f, part.tokens * SharePitch(tiling));
        VectorBarrier();
        writer.Write(part, zeros);
      } else {
        writer.WriteNan(part);
      }
    }
  }
}

// Every core needs the rows of every other.
__aicore__ inline void SplitX(TPipe& pipe, const Addresses& gm, const Tiling& tiling,
                              const GroupIndex& groups) {
  CoreBarrier barrier;
  barrier.Init(pipe, gm.workspace, AscendC::GetBlockNum() * kVectorCores);
  Splitter(pipe, gm, tiling, groups).Run();
  barrier.Wait();
  Post<PIPE_MTE3>(News::kRowsReady);
  pipe.Reset();
}

// A cube core and a vector core each run their own lines of this. On 310P one core runs them all.
template <bool kIsCube, bool kIsVector>
__aicore__ inline void RunProduct(TPipe& pipe, const Addresses& gm, const Tiling& tiling,
                                  const GroupIndex& groups) {
  const int64_t block = AscendC::GetBlockIdx() / (kIsCube ? 1 : kVectorCores);
  Arrivals arrivals;
  ScaleReader scales;
  Stager stager(tiling, scales);
  Multiplier multiplier(tiling);
  Finisher finisher(tiling, scales, stager);
  if (kIsVector && tiling.splits_x) SplitX(pipe, gm, tiling, groups);
  Tiles tiles;
  tiles.Init(tiling, groups, block);
  if constexpr (kIsVector) {
    pipe.InitBuffer(arrivals, kArrivals, ArrivalBytes(tiling));
    scales.Init(pipe, arrivals, gm, tiling);
    finisher.Init(pipe, arrivals, gm);
    if (tiling.stages_weight) stager.Init(pipe, arrivals, gm);
    if (tiling.stages_weight && !tiles.IsDone()) stager.Stage(tiles.Get());
  }
  if constexpr (kIsCube) {
    multiplier.Init(pipe, gm, tiles, block);
    if (tiling.splits_x) Await(News::kRowsReady);
  }

  for (; !tiles.IsDone(); tiles.Next()) {
    // The next job's panel is free: it last served the job before this one, whose sums have all arrived.
    if (kIsVector && tiling.stages_weight && tiles.Get().starts_job) {
      Tiles ahead = tiles;
      ahead.NextJob();
      if (!ahead.IsDone()) stager.Stage(ahead.Get());
    }
    for (int64_t run = 0; run < tiling.runs; run += tiling.batch_runs) {
      const Range runs = {run, Smaller(run + tiling.batch_runs, tiling.runs)};
      if constexpr (kIsCube) multiplier.MultiplyBatch(tiles.Get(), runs);
      if constexpr (kIsVector) finisher.AddBatch(tiles.Get(), runs);
    }
  }
  if constexpr (kIsCube) multiplier.Finish(pipe);
}

template <bool kIsCube, bool kIsVector>
__aicore__ inline void RunSide(TPipe& pipe, const Addresses& gm, const Tiling& tiling, GM_ADDR group_index,
                               bool has_product) {
  GroupIndex groups;
  groups.Init(group_index, tiling.group_type, tiling.experts, tiling.rows);
  if (has_product && groups.IsValid()) {
    RunProduct<kIsCube, kIsVector>(pipe, gm, tiling, groups);
  } else if constexpr (kIsVector) {
    WriteWithoutProduct(pipe, gm, tiling, groups);
  }
}

__aicore__ inline void Run(const Addresses& gm, const Tiling& tiling, GM_ADDR group_index, bool has_product) {
  TPipe pipe;
#if MS_OPS_IS_310P
  RunSide<true, true>(pipe, gm, tiling, group_index, has_product);
#else
  if ASCEND_IS_AIC {
    RunSide<true, false>(pipe, gm, tiling, group_index, has_product);
  } else {
    const NonSaturatingTensors keep_infinities;
    RunSide<false, true>(pipe, gm, tiling, group_index, has_product);
  }
#endif
}

}  // namespace quant_matmul
}  // namespace ms_ops
