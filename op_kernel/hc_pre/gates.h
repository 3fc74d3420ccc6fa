// Turns the sums of a batch of tokens into their gates. A row holds one gate, with a token in each lane.
#pragma once

#include "../rowwise/gate.h"
#include "../rowwise/row_sums.h"
#include "operands.h"

namespace ms_ops {
namespace hc_pre {

class Gates {
 public:
  // `spare` has room for a tile.
  __aicore__ inline Gates(TPipe& pipe, const Addresses& gm, const Tiling& tiling, const Floats& spare)
      : tiling_(tiling), n_(tiling.streams), pitch_(tiling.gate_tokens), spare_(spare) {
    gates_ = Reserve<float>(pipe, GateFloats(tiling));
    biases_ = Reserve<float>(pipe, RoundUp(tiling.gates, kBlockFloats) * kBlockFloats);
    addend_ = Reserve<float>(pipe, kBlockFloats);
    offsets_ = Reserve<int32_t>(pipe, PitchOf<float>(n_ * n_));
    sums_.Init(gm.workspace + tiling.sums_at, tiling.slices.parts * SumsOfSlice(tiling));
    post_.Init(pipe, gm.post, pitch_ * PitchOf<float>(n_), 1);
    comb_.Init(pipe, gm.comb, pitch_ * PitchOf<float>(n_ * n_), 1);
    gain_.SetGlobalBuffer(reinterpret_cast<__gm__ float*>(gm.gain));

    AscendC::CreateVecIndex(offsets_, 0, n_ * n_);
    rowwise::ColumnInput bias;
    bias.Init(gm.bias, tiling.gates, ValueType::kFloat32);
    bias.Read(gates_, spare_, 0, tiling.gates);
    AscendC::Muls(offsets_, offsets_, static_cast<int32_t>(pitch_ * sizeof(float)), n_ * n_);
    Spread(biases_, gates_, tiling.gates);
  }

  // Returns `pre`, a row for each stream.
  __aicore__ inline const Floats& Make(const Range& tokens) {
    AddUpSlices(tokens);
    MakeLogits();
    rowwise::InverseSigmoid(spare_, gates_, 2 * n_ * pitch_);
    AscendC::Duplicate(gates_, 1.0f, n_ * pitch_);
    AscendC::Duplicate(Row(n_), 2.0f, n_ * pitch_);
    VectorBarrier();
    AscendC::Div(gates_, gates_, spare_, 2 * n_ * pitch_);
    VectorBarrier();
    AscendC::Adds(gates_, gates_, tiling_.floor, n_ * pitch_);
    VectorBarrier();
    return gates_;
  }

  // Balances comb, and sends it and post.
  __aicore__ inline void Write(const Range& tokens) {
    Sinkhorn();
    Send(post_, Row(n_), n_, tokens);
    Send(comb_, Row(2 * n_), n_ * n_, tokens);
    VectorBarrier();
  }

 private:
  __aicore__ inline Floats Row(uint32_t row) const { return gates_[row * pitch_]; }

  __aicore__ inline void AddUpSlices(const Range& tokens) {
    const uint32_t floats = GateFloats(tiling_), rows = tiling_.gates + 1;
    AscendC::Duplicate(gates_, 0.0f, floats);
    VectorBarrier();
    for (int64_t slice = 0; slice < tiling_.slices.parts; slice += tiling_.tile / floats) {
      const uint32_t count = Smaller(tiling_.tile / floats, tiling_.slices.parts - slice);
      Sync<HardEvent::V_MTE2>();
      sums_.Load(spare_, slice * SumsOfSlice(tiling_) + tokens.begin,
                 Rows{count * rows, static_cast<uint32_t>(tokens.Size()), SumPitch(tiling_), pitch_});
      Sync<HardEvent::MTE2_V>();
      Fold<false>(spare_, count, floats);
      AscendC::Add(gates_, gates_, spare_, floats);
      VectorBarrier();
    }
  }

  __aicore__ inline void MakeLogits() {
    rowwise::ToInverseRms(Row(tiling_.gates), spare_, pitch_, tiling_.inverse_depth, tiling_.epsilon);
    const Matrices all = {gates_, 0, pitch_, false};
    const Extents extents = {1, tiling_.gates, pitch_};
    Apply<Step::kMultiply>(all, all, {Row(tiling_.gates), 0, 0, false}, extents);
    for (uint32_t part = 0; part < 3; ++part) {
      const float gain = gain_.GetValue(part) / tiling_.term_scale;
      AscendC::Muls(Row(part * n_), Row(part * n_), gain, (part < 2 ? n_ : n_ * n_) * pitch_);
    }
    VectorBarrier();
    Apply<Step::kAdd>(all, all, {biases_, 0, kBlockFloats, true}, extents);
  }

  __aicore__ inline void Sinkhorn() {
    const Floats comb = Row(2 * n_);
    const uint32_t count = n_ * n_ * pitch_;
    const Matrices along_columns = {comb, n_ * pitch_, pitch_, false}, along_rows = along_columns.Swapped();
    Normalise<Step::kLargest, Step::kSubtract>(along_rows, {comb, 0, n_ * pitch_, false});
    AscendC::Exp(comb, comb, count);
    AscendC::Duplicate(addend_, 0.0f, kBlockFloats);
    VectorBarrier();
    const Matrices addend = {addend_, 0, 0, true};
    Normalise<Step::kAdd, Step::kDivide>(along_rows, addend);
    AscendC::Adds(comb, comb, tiling_.floor, count);
    AscendC::Duplicate(addend_, tiling_.epsilon, kBlockFloats);
    VectorBarrier();
    for (uint32_t half = 1; half < 2 * tiling_.iterations; ++half) {
      Normalise<Step::kAdd, Step::kDivide>(half % 2 == 1 ? along_columns : along_rows, addend);
    }
  }

  // Reduces the sets of `comb` to one, starting from `start`, and combines each with that.
  template <Step kReduce, Step kCombine>
  __aicore__ inline void Normalise(const Matrices& comb, const Matrices& start) const {
    const Matrices reduced = {spare_, 0, pitch_, false};
    for (uint32_t set = 0; set < n_; ++set) {
      Apply<kReduce>(reduced, {comb.At(set, 0, 0), 0, comb.row_step, false}, set == 0 ? start : reduced,
                     {1, n_, pitch_});
    }
    Apply<kCombine>(comb, comb, reduced, {n_, n_, pitch_});
  }

  // Turns `count` rows of gates into a row for each token.
  __aicore__ inline void Send(OutputQueue<float>& output, const Floats& rows, uint32_t count,
                              const Range& tokens) const {
    const Floats tile = output.Take();
    const uint32_t pitch = PitchOf<float>(count), total = tokens.Size();
    for (uint32_t token = 0; token < total; ++token) {
      AscendC::Gather(tile[token * pitch], rows, offsets_.ReinterpretCast<uint32_t>(), token * sizeof(float),
                      count);
    }
    output.Send(tokens.begin * count, tile, Rows{total, count, count, pitch});
  }

  const Tiling& tiling_;
  uint32_t n_, pitch_;
  Floats spare_, gates_, biases_, addend_;
  LocalTensor<int32_t> offsets_;  // Of each row, in bytes.
  Input<float> sums_;
  GlobalTensor<float> gain_;
  OutputQueue<float> post_, comb_;
};

}  // namespace hc_pre
}  // namespace ms_ops
