// hc_pre's rounds, on each kind of core. tiling.h explains the whole.
#pragma once

#include "../common/core_barrier.h"
#include "../common/float_mode.h"
#include "gates.h"
#include "mixer.h"
#include "vector_projector.h"

#if !MS_OPS_IS_310P
#include "cube.h"
#endif

namespace ms_ops {
namespace hc_pre {

enum News : uint16_t { kStartRound, kProductsReady };

__aicore__ inline Range RoundFrom(const Tiling& tiling, int64_t token) {
  return {token, Smaller(tiling.tokens, token + tiling.groups * tiling.group_tokens)};
}

// Of the cores that share some tokens' columns, the first also writes their post and comb.
__aicore__ inline void MixRound(const Tiling& tiling, const Range& round, Gates& gates, Mixer& mixer) {
  const int64_t team = AscendC::GetBlockIdx() / tiling.column_cores,
                member = AscendC::GetBlockIdx() % tiling.column_cores;
  const Split shares = SplitEvenly(round.Size(), AscendC::GetBlockNum() * kVectorCores / tiling.column_cores,
                                   tiling.token_grain);
  if (team >= shares.parts) return;
  const Range share = ShareOf(shares, team),
              pieces = ShareOf(SplitEvenly(tiling.columns.parts, tiling.column_cores), member);
  for (int64_t at = share.begin; at < share.end; at += tiling.gate_tokens) {
    const Range tokens = {round.begin + at, round.begin + Smaller(at + tiling.gate_tokens, share.end)};
    const Floats& pre = gates.Make(tokens);
    if (tiling.columns.total > 0) mixer.Mix(pre, tokens, pieces);
    if (member == 0) gates.Write(tokens);
  }
}

__aicore__ inline void RunVectorCore(TPipe& pipe, const Addresses& gm, const Tiling& tiling) {
  const NonSaturatingTensors keep_infinities;
  CoreBarrier barrier;
  barrier.Init(pipe, gm.workspace, AscendC::GetBlockNum() * kVectorCores);
#if !MS_OPS_IS_310P
  if (tiling.terms > 0) {
    SplitWeight(pipe, gm, tiling);
    barrier.Wait();
    pipe.Reset();
  }
  AscendC::CrossCoreSetFlag<kWithinBlock, PIPE_MTE3>(kStartRound);
#endif
  StreamReader reader(pipe, gm.residual, tiling);
  VectorProjector projector(pipe, gm, tiling, reader);
  Gates gates(pipe, gm, tiling, reader.spare);
  Mixer mixer(pipe, gm, tiling, reader);
  for (Range round = RoundFrom(tiling, 0); round.Size() > 0; round = RoundFrom(tiling, round.end)) {
    projector.Project(Job(tiling, round, AscendC::GetBlockIdx() / kVectorCores));
#if !MS_OPS_IS_310P
    AscendC::CrossCoreWaitFlag(kProductsReady);
    // The cube core runs one round ahead. More would push this round's tokens out of L2.
    if (round.end < tiling.tokens) AscendC::CrossCoreSetFlag<kWithinBlock, PIPE_MTE3>(kStartRound);
#endif
    barrier.Wait();
    MixRound(tiling, round, gates, mixer);
  }
}

__aicore__ inline void Run(const Addresses& gm, const Tiling& tiling) {
  TPipe pipe;
  if (tiling.tokens == 0) return;
#if !MS_OPS_IS_310P
  if ASCEND_IS_AIC {
    CubeProjector projector(pipe, gm, tiling);
    for (Range round = RoundFrom(tiling, 0); round.Size() > 0; round = RoundFrom(tiling, round.end)) {
      AscendC::CrossCoreWaitFlag(kStartRound);
      projector.Project(Job(tiling, round, AscendC::GetBlockIdx()));
      AscendC::CrossCoreSetFlag<kWithinBlock, PIPE_FIX>(kProductsReady);
    }
    projector.Finish(pipe);
  } else
#endif
  {
    RunVectorCore(pipe, gm, tiling);
  }
}

}  // namespace hc_pre
}  // namespace ms_ops
