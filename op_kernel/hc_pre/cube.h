// The products of the weight with the streams, on the chips whose cube cores run beside their vector cores.
#pragma once

#include "../matmul/operands.h"
#include "operands.h"

namespace ms_ops {
namespace hc_pre {

// On the vector cores: writes the weight's terms, each a matrix of its own. Each holds what rounding left of
// those before it.
__aicore__ inline void SplitWeight(TPipe& pipe, const Addresses& gm, const Tiling& tiling) {
  const int64_t total = tiling.gates * tiling.slices.total;
  const Split shares = SplitEvenly(total, AscendC::GetBlockNum() * kVectorCores, kBurstBytes);
  if (AscendC::GetBlockIdx() >= shares.parts) return;
  const Range share = ShareOf(shares, AscendC::GetBlockIdx());
  const Floats rest = Reserve<float>(pipe, tiling.tile + kLanes), rounded = Reserve<float>(pipe, tiling.tile);
  FloatTiles weight;
  FloatOutput terms;
  weight.Init(pipe, gm.weight, total, ValueType::kFloat32, tiling.tile);
  terms.Init(pipe, gm.workspace + tiling.terms_at, tiling.value_type, tiling.tile);
  for (int64_t at = share.begin; at < share.end; at += tiling.tile) {
    const uint32_t count = Smaller(tiling.tile, share.end - at);
    weight.Fetch(at, count);
    weight.Take(rest, count);
    VectorBarrier();
    for (uint32_t term = 0; term < tiling.terms; ++term) {
      term == 0 ? AscendC::Muls(rest, rest, tiling.term_scale, count)
                : AscendC::Sub(rest, rest, rounded, count);
      VectorBarrier();
      terms.Round(rest, count);
      if (term + 1 < tiling.terms) terms.ReadBack(rounded, count);
      terms.Send(term * total + at, OneRow<uint8_t>(count));
    }
  }
}

// On the cube core. The weight is the left operand, so that a row of sums holds one gate of many tokens.
class CubeProjector {
 public:
  __aicore__ inline CubeProjector(TPipe& pipe, const Addresses& gm, const Tiling& tiling)
      : tiling_(tiling),
        terms_(Larger(tiling.terms, 1)),
        height_(RoundUp(tiling.gates, kSide)),
        line_bytes_(tiling.slices.total * SizeOf(tiling.value_type)) {
    streams_.Init(gm.residual, tiling.tokens * line_bytes_);
    weight_.Init(tiling.terms > 0 ? gm.workspace + tiling.terms_at : gm.weight,
                 terms_ * tiling.gates * line_bytes_);
    to_.SetGlobalBuffer(reinterpret_cast<__gm__ float*>(gm.workspace + tiling.sums_at));
    slabs_.Init(pipe, kDoubleBuffer, (terms_ * height_ + tiling.group_tokens) * tiling.slab_bytes);
    steps_.Init(pipe, kDoubleBuffer, terms_ * height_ * tiling.step_bytes);
    sums_.Init(pipe, 1, height_ * tiling.group_tokens * sizeof(float));
    TBuf<TPosition::B2> buffer;
    pipe.InitBuffer(buffer, kDoubleBuffer * tiling.group_tokens * tiling.step_bytes);
    stream_steps_ = buffer.Get<int8_t>();
  }

  __aicore__ inline void Project(const Job& job) {
    if (job.values.Size() == 0) return;
    const uint32_t size = SizeOf(tiling_.value_type), tokens = job.tokens.Size();
    const Range bytes = {job.values.begin * size, job.values.end * size};
    const Floats sums = sums_.At(sums_.BeginFill()).ReinterpretCast<float>();
    Feed(job, bytes.begin, bytes.end);
    for (int64_t at = bytes.begin; at < bytes.end; at += tiling_.slab_bytes) {
      if (at + tiling_.slab_bytes < bytes.end) Feed(job, at + tiling_.slab_bytes, bytes.end);
      const LocalTensor<int8_t> slab = slabs_.At(slabs_.BeginUse());
      const uint32_t held = Smaller(tiling_.slab_bytes, bytes.end - at);
      for (uint32_t within = 0; within < held; within += tiling_.step_bytes) {
        const uint32_t step = Smaller(tiling_.step_bytes, held - within);
        LoadStep(slab, within, step, RoundUp(tokens, kSide));
        AddStep(sums, step / size, tokens, at + within == bytes.begin);
      }
      slabs_.EndUse();
    }
    sums_.EndFill();
    const AscendC::FixpipeParamsV220 as_rows(RoundUp(tokens, kSide), tiling_.gates, height_,
                                             SumPitch(tiling_), false);
    AscendC::Fixpipe(to_[job.sums + job.tokens.begin], sums_.At(sums_.BeginUse()).ReinterpretCast<float>(),
                     as_rows);
    sums_.EndUse();
  }

  __aicore__ inline void Finish(TPipe& pipe) {
    slabs_.Finish(pipe);
    steps_.Finish(pipe);
    sums_.Finish(pipe);
  }

 private:
  // A slab holds each term, and then the streams.
  __aicore__ inline uint32_t InSlab(uint32_t term) const { return term * height_ * tiling_.slab_bytes; }
  __aicore__ inline LocalTensor<int8_t> Left(uint32_t slot, uint32_t term) const {
    return steps_.At(slot)[term * height_ * tiling_.step_bytes];
  }
  __aicore__ inline LocalTensor<int8_t> Right(uint32_t slot) const {
    return stream_steps_[slot * tiling_.group_tokens * tiling_.step_bytes];
  }

  __aicore__ inline void Feed(const Job& job, int64_t at, int64_t end) {
    const LocalTensor<int8_t> slab = slabs_.At(slabs_.BeginFill());
    const uint32_t bytes = Smaller(tiling_.slab_bytes, end - at), tokens = job.tokens.Size();
    copier_.Copy(slab[InSlab(terms_)], RoundUp(tokens, kSide), streams_, job.tokens.begin * line_bytes_ + at,
                 tokens, bytes, line_bytes_);
    for (uint32_t term = 0; term < terms_; ++term) {
      copier_.Copy(slab[InSlab(term)], height_, weight_, term * tiling_.gates * line_bytes_ + at,
                   tiling_.gates, bytes, line_bytes_);
    }
    slabs_.EndFill();
  }

  __aicore__ inline void LoadStep(const LocalTensor<int8_t>& slab, uint32_t within, uint32_t bytes,
                                  uint32_t tokens) {
    const uint32_t slot = steps_.BeginFill(), blocks = CeilDiv(bytes, kBlockBytes);
    for (uint32_t term = 0; term < terms_; ++term) {
      LoadLeft(Left(slot, term), slab[InSlab(term) + within * height_], height_ / kSide, blocks);
    }
    LoadAsItLies(Right(slot), slab[InSlab(terms_) + within * tokens], tokens / kSide, blocks);
    steps_.EndFill();
  }

  __aicore__ inline void AddStep(const Floats& sums, uint32_t depth, uint32_t tokens, bool is_first) {
    const uint32_t slot = steps_.BeginUse();
    AscendC::MmadParams params;
    params.m = tiling_.gates;
    params.n = tokens;
    params.k = depth;
    for (uint32_t term = 0; term < terms_; ++term) {
      params.cmatrixInitVal = is_first && term == 0;
      AwaitEarlierProduct(params);
      if (tiling_.value_type == ValueType::kFloat32)
        Multiply<float>(sums, Left(slot, term), Right(slot), params);
      if (tiling_.value_type == ValueType::kFloat16)
        Multiply<half>(sums, Left(slot, term), Right(slot), params);
      if (tiling_.value_type == ValueType::kBFloat16)
        Multiply<bfloat16_t>(sums, Left(slot, term), Right(slot), params);
    }
    steps_.EndUse();
  }

  const Tiling& tiling_;
  uint32_t terms_, height_;
  int64_t line_bytes_;
  Input<int8_t> streams_, weight_;
  GlobalTensor<float> to_;
  LineCopier copier_;
  Slots<TPosition::A1, HardEvent::MTE2_MTE1, HardEvent::MTE1_MTE2> slabs_;
  Slots<TPosition::A2, HardEvent::MTE1_M, HardEvent::M_MTE1> steps_;  // Their flags also serve the streams.
  Slots<TPosition::CO1, HardEvent::M_FIX, HardEvent::FIX_M> sums_;
  LocalTensor<int8_t> stream_steps_;
};

}  // namespace hc_pre
}  // namespace ms_ops
