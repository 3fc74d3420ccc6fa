// hc_post's arithmetic on the chips without registers. Both Mixers also run over the padding of each row.
#pragma once

#include "../common/buffers.h"
#include "../common/cast.h"
#include "layout.h"

namespace ms_ops {

// Room to widen those of a tile's tensors that are not float32.
template <typename T, typename Gate>
struct HcPostFloats {
  __aicore__ inline void Init(TPipe& pipe, const HcPostTiling& tiling) {
    if constexpr (!kIs<Gate, float>) gates = Reserve<float>(pipe, tiling.tile_gates);
    if constexpr (!kIs<T, float>) {
      values = Reserve<float>(pipe, (tiling.streams + 1) * tiling.tile_values);
      sums = Reserve<float>(pipe, tiling.streams * tiling.tile_values);
    }
  }

  LocalTensor<float> gates, values, sums;
};

// One call for each gate, which it takes as a scalar. Axpy multiplies and adds in a single pass over UB.
template <typename T, typename Gate>
class LongRowMixer {
 public:
  __aicore__ inline void Init(TPipe& pipe, const HcPostTiling& tiling) { spare_.Init(pipe, tiling); }

  __aicore__ inline void Mix(const LocalTensor<T>& y, const LocalTensor<T>& stored_values,
                             const LocalTensor<Gate>& stored_gates, const HcPostLayout& at) {
    const LocalTensor<float> gates = Widened(stored_gates, spare_.gates, at.GateCount());
    Sync<HardEvent::V_S>();
    const LocalTensor<float> values = Widened(stored_values, spare_.values, at.ValueCount());
    const LocalTensor<float> sums = FloatsFor(y, spare_.sums);
    if constexpr (!kIs<T, float>) VectorBarrier();

    for (uint32_t t = 0; t < at.tokens; ++t) {
      for (uint32_t j = 0; j < at.streams; ++j) {
        AscendC::Muls(sums[at.Y(t, j)], values[at.X(t)], gates.GetValue(at.PostGate(t, j)), at.pitch);
      }
    }
    for (uint32_t i = 0; i < at.streams; ++i) {
      VectorBarrier();
      for (uint32_t t = 0; t < at.tokens; ++t) {
        for (uint32_t j = 0; j < at.streams; ++j) {
          AscendC::Axpy(sums[at.Y(t, j)], values[at.Residual(t, i)], gates.GetValue(at.CombGate(t, i, j)),
                        at.pitch);
        }
      }
    }
    Sync<HardEvent::S_V>();  // The gates have been read, and may be overwritten.

    if constexpr (!kIs<T, float>) VectorBarrier();
    Narrow(y, sums, at.ResultCount());
  }

 private:
  HcPostFloats<T, Gate> spare_;
};

// On short rows, a call for each gate would be all start-up. Here the gates stay on the vector pipe, each
// spread over a block, and a call repeats over all the tile's tokens or all a token's streams.
template <typename T, typename Gate>
class ShortRowMixer {
 public:
  __aicore__ inline void Init(TPipe& pipe, const HcPostTiling& tiling) {
    spare_.Init(pipe, tiling);
    products_ = Reserve<float>(pipe, tiling.streams * tiling.tile_values);
    blocks_ = Reserve<float>(pipe, tiling.tile_gates * kBlock);
  }

  __aicore__ inline void Mix(const LocalTensor<T>& y, const LocalTensor<T>& stored_values,
                             const LocalTensor<Gate>& stored_gates, const HcPostLayout& at) {
    const uint32_t n = at.streams;
    const uint32_t gate_count = PitchOf<float>(at.GateCount());
    const LocalTensor<float> gates = Widened(stored_gates, spare_.gates, gate_count);
    const LocalTensor<float> values = Widened(stored_values, spare_.values, at.ValueCount());
    const LocalTensor<float> sums = FloatsFor(y, spare_.sums);
    if constexpr (!kIs<Gate, float>) VectorBarrier();
    AscendC::Brcb(blocks_, gates, gate_count / kBlock, {1, kBlock});
    VectorBarrier();

    Spread(sums, values, 1, blocks_, at);
    for (uint32_t i = 0; i < n; ++i) {
      if (i > 0) VectorBarrier();
      Spread(products_, values[at.Residual(0, i)], n, blocks_[at.CombGate(0, i, 0) * kBlock], at);
      VectorBarrier();
      AscendC::Add(sums, sums, products_, at.ResultCount());
    }

    if constexpr (!kIs<T, float>) VectorBarrier();
    Narrow(y, sums, at.ResultCount());
  }

 private:
  static constexpr uint32_t kBlock = kPerBlock<float>;

  // result[t, j, :] = gates[t, 0, j] * source[t, 0, :], where both hold `rows` rows for each token.
  __aicore__ static inline void Spread(const LocalTensor<float>& result, const LocalTensor<float>& source,
                                       uint32_t rows, const LocalTensor<float>& gates,
                                       const HcPostLayout& at) {
    const uint32_t row_blocks = at.pitch / kBlock;
    const bool over_tokens = RepeatsOverTokens(at.tokens, at.streams, at.pitch);
    const AscendC::BinaryRepeatParams strides =
        over_tokens ? AscendC::BinaryRepeatParams(1, 1, 0, at.streams * row_blocks, rows * row_blocks,
                                                  rows * at.streams)
                    : AscendC::BinaryRepeatParams(1, 1, 0, row_blocks, 0, 1);
    for (uint32_t call = 0; call < (over_tokens ? at.streams : at.tokens); ++call) {
      const uint32_t t = over_tokens ? 0 : call, j = over_tokens ? call : 0;
      for (uint32_t column = 0; column < at.pitch; column += kLanes) {
        const uint64_t lanes = Smaller(kLanes, at.pitch - column);
        AscendC::Mul(result[at.Y(t, j) + column], source[t * rows * at.pitch + column],
                     gates[(t * rows * at.streams + j) * kBlock], lanes, over_tokens ? at.tokens : at.streams,
                     strides);
      }
    }
  }

  HcPostFloats<T, Gate> spare_;
  LocalTensor<float> products_, blocks_;
};

}  // namespace ms_ops
