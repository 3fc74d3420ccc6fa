// What the rows of a job gather from tile after tile, with a running softmax. Each step ends with a barrier.
#pragma once

#include "../common/float_output.h"
#include "../rowwise/row_sums.h"
#include "heads.h"

namespace ms_ops {
namespace cache_attention {

class RunningSoftmax {
 public:
  __aicore__ inline RunningSoftmax(TPipe& pipe, const Addresses& gm, const Tiling& tiling)
      : tiling_(tiling), size_(tiling.layout.head_dim), pitch_(tiling.pitch), state_(StateFloats(tiling)) {
    tile =
        Reserve<float>(pipe, TileValues(tiling) + kLanes);  // The spare repeat puts the next in other banks.
    spare = Reserve<float>(pipe, SpareFloats(tiling));
    states_ = Reserve<float>(pipe, tiling.job_rows * state_);
    weights_ = Reserve<float>(pipe, tiling.job_rows * tiling.tile_positions);
    spread_ = Reserve<float>(pipe, tiling.tile_positions * kBlockFloats);
    summer_.Init(pipe, TileValues(tiling));
    y_.Init(pipe, gm.y, tiling.query_type, pitch_, 1);
    if (tiling.slices == 1) return;
    const Layout& layout = tiling.layout;
    saving_.Init(pipe, gm.workspace + tiling.states_at, SavedFloats(tiling), 1);
    saved_.Init(gm.workspace + tiling.states_at,
                layout.batch * layout.heads * layout.Rows() * tiling.slices * SavedFloats(tiling));
  }

  __aicore__ inline void Start() {
    for (float& peak : peaks_) peak = -quant::kLargestFloat;
    AscendC::Duplicate(states_, 0.0f, tiling_.job_rows * state_);
  }

  // Of the first `count` keys in `tile`.
  __aicore__ inline void Weigh(uint32_t row, const Floats& query, uint32_t count) {
    const Floats weights = WeightsOf(row), state = StateOf(row);
    quant::Combine<Step::kMultiply, Per::kColumn>(spare, tile, query, {count, pitch_, pitch_});
    VectorBarrier();
    summer_.Sum(weights, spare, {count, size_, pitch_});
    const float peak = Largest(weights, count);
    if (peak > peaks_[row]) {
      AscendC::Duplicate(spare, peaks_[row], state_);
      VectorBarrier();
      Decay(spare, peak, state_);
      AscendC::Mul(state, state, spare, state_);
      peaks_[row] = peak;
    }
    Decay(weights, peaks_[row], count);
    AscendC::Add(state[pitch_], state[pitch_], weights, count);
  }

  // Of the first `count` values in `tile`.
  __aicore__ inline void Mix(uint32_t row, uint32_t count) const {
    Spread(spread_, WeightsOf(row), count);
    SumWeightedRows({count, pitch_, pitch_});
    AscendC::Add(StateOf(row), StateOf(row), spare, pitch_);
    VectorBarrier();
  }

  __aicore__ inline void Write(uint32_t row, int64_t first) { Normalise(StateOf(row), first); }

  __aicore__ inline void WriteNan(int64_t first) {
    y_.FillWithNan(pitch_);
    y_.Send(first, OneRow<uint8_t>(size_));
  }

  // As the state at `index` of the workspace.
  __aicore__ inline void Save(uint32_t row, int64_t index) {
    const Floats saved = saving_.Take();
    CopyAsFloats(saved, StateOf(row), state_);
    AscendC::Duplicate(saved[state_], peaks_[row], kBlockFloats);
    VectorBarrier();
    saving_.Send(index * SavedFloats(tiling_), saved, SavedFloats(tiling_));
  }

  // Writes the result of `count` saved states, from `index` on.
  __aicore__ inline void Merge(int64_t index, uint32_t count, int64_t first) {
    const int64_t stride = SavedFloats(tiling_);
    Sync<HardEvent::V_MTE2>();
    saved_.Load(tile, index * stride, Rows{count, state_, stride, state_});
    saved_.Load(spread_, index * stride + state_, Rows{count, kBlockFloats, stride, kBlockFloats});
    Sync<HardEvent::MTE2_V>();
    Decay(spread_, Largest(spread_, count * kBlockFloats), count * kBlockFloats);
    SumWeightedRows({count, state_, state_});
    Normalise(spare, first);
  }

  Floats tile, spare;

 private:
  __aicore__ inline Floats StateOf(uint32_t row) const { return states_[row * state_]; }
  __aicore__ inline Floats WeightsOf(uint32_t row) const { return weights_[row * tiling_.tile_positions]; }

  // The scalar unit reads the result of a reduction, which lies at the start of `from`.
  __aicore__ inline static float Scalar(const Floats& from) {
    Sync<HardEvent::V_S>();
    const float value = from.GetValue(0);
    Sync<HardEvent::S_V>();
    return value;
  }

  __aicore__ inline float Largest(const Floats& values, uint32_t count) const {
    AscendC::ReduceMax(spare, values, spare[kLanes], count);
    return Scalar(spare);
  }

  // values = exp(values - peak)
  __aicore__ inline static void Decay(const Floats& values, float peak, uint32_t count) {
    AscendC::Adds(values, values, -peak, count);
    VectorBarrier();
    AscendC::Exp(values, values, count);
    VectorBarrier();
  }

  // Of `tile`, by `spread_`, into the first row of `spare`.
  __aicore__ inline void SumWeightedRows(const Extent& extent) const {
    quant::Combine<Step::kMultiply, Per::kRow>(spare, tile, spread_, extent);
    VectorBarrier();
    Fold<false>(spare, extent.rows, extent.pitch);
  }

  __aicore__ inline void Normalise(const Floats& state, int64_t first) {
    AscendC::ReduceSum(tile, state[pitch_], tile[kLanes], tiling_.tile_positions);
    AscendC::Muls(state, state, 1 / Scalar(tile), size_);
    VectorBarrier();
    y_.Round(state, size_);
    y_.Send(first, OneRow<uint8_t>(size_));
  }

  const Tiling& tiling_;
  uint32_t size_, pitch_, state_;
  float peaks_[kMostJobRows];  // Each row's largest score so far.
  Floats states_, weights_, spread_;
  rowwise::RowSummer summer_;
  FloatOutput y_;
  OutputQueue<float> saving_;
  Input<float> saved_;
};

}  // namespace cache_attention
}  // namespace ms_ops
