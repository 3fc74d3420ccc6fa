// The last step, on the vector cores: y = values * the row's factor + bias, in y's type.
#pragma once

#include "../common/float_input.h"
#include "../common/matrices.h"
#include "tiles.h"

namespace ms_ops {
namespace quant_matmul {

// A vector core's share of some of a tile's tokens.
struct Part {
  int64_t token, channel;
  uint32_t tokens, channels;
};

__aicore__ inline Part PartAt(const Tiling& tiling, const Tile& tile, const Share& share, uint32_t token) {
  const uint32_t tokens = Smaller(tiling.part_tokens, tile.tokens - token);
  return {tile.token + token, tile.channel + share.first, tokens, share.count};
}

class Writer {
 public:
  __aicore__ inline explicit Writer(const Tiling& tiling) : tiling_(tiling) {}

  __aicore__ inline void Init(TPipe& pipe, Arrivals& arrivals, const Addresses& gm) {
    pitch_ = SharePitch(tiling_);
    size_ = SizeOf(tiling_.out_type);
    y_.Init(pipe, gm.y, tiling_.part_tokens * pitch_ * size_);
    bias_.Init(arrivals, gm.bias, tiling_.experts * tiling_.channels.total, tiling_.bias_type);
    if (bias_.IsGiven()) biases_ = Reserve<float>(pipe, pitch_);
    if (!HasRowFactors(tiling_)) return;
    const uint32_t tokens = RoundUp(tiling_.part_tokens, kBlockFloats);
    factor_floats_ = tiling_.has_token_scale ? 1 : kBlockFloats;
    factor_.Init(arrivals, tiling_.has_token_scale ? gm.token_scale : gm.workspace + tiling_.factors_at,
                 tiling_.rows * factor_floats_, ValueType::kFloat32);
    factors_ = Reserve<float>(pipe, tokens * kBlockFloats);
    token_scales_ = Reserve<float>(pipe, tokens);
  }

  // Before a tile's parts.
  __aicore__ inline void ReadBias(const Share& share) {
    if (!bias_.IsGiven()) return;
    bias_.Fetch(share.row, share.count);
    bias_.Take(biases_, share.count);
  }

  // Before each part, so that they arrive with its sums.
  __aicore__ inline void FetchFactors(const Part& part) {
    if (HasRowFactors(tiling_)) factor_.Fetch(part.token * factor_floats_, part.tokens * factor_floats_);
  }

  // Overwrites `values`.
  __aicore__ inline void Write(const Part& part, const LocalTensor<float>& values) {
    const Matrices y = {values, 0, pitch_, false};
    const Extents extents = {1, part.tokens, part.channels};
    if (HasRowFactors(tiling_)) {
      factor_.Take(tiling_.has_token_scale ? token_scales_ : factors_, part.tokens * factor_floats_);
      VectorBarrier();
      if (tiling_.has_token_scale) Spread(factors_, token_scales_, part.tokens);
      Apply<Step::kMultiply>(y, y, {factors_, 0, kBlockFloats, true}, extents);
    }
    if (bias_.IsGiven()) Apply<Step::kAdd>(y, y, {biases_, 0, 0, false}, extents);

    const LocalTensor<uint8_t> tile = y_.Take();
    const uint32_t count = part.tokens * pitch_;
    if (tiling_.out_type == ValueType::kFloat32) CopyAsFloats(tile.ReinterpretCast<float>(), values, count);
    if (tiling_.out_type == ValueType::kFloat16) Narrow(tile.ReinterpretCast<half>(), values, count);
#if !MS_OPS_IS_310P
    if (tiling_.out_type == ValueType::kBFloat16) Narrow(tile.ReinterpretCast<bfloat16_t>(), values, count);
#endif
    Send(part, tile);
    VectorBarrier();
  }

  // As bits, which are a NaN in each float type. 310P's arithmetic may turn a NaN into 0.
  __aicore__ inline void WriteNan(const Part& part) {
    const LocalTensor<uint8_t> tile = y_.Take();
    AscendC::Duplicate(tile.ReinterpretCast<int16_t>(), int16_t{0x7FFF}, part.tokens * pitch_ * size_ / 2);
    Send(part, tile);
  }

 private:
  __aicore__ inline void Send(const Part& part, const LocalTensor<uint8_t>& tile) {
    const int64_t stride = tiling_.channels.total * size_;
    y_.Send(part.token * stride + part.channel * size_, tile,
            Rows{part.tokens, part.channels * size_, stride, pitch_ * size_});
  }

  const Tiling& tiling_;
  uint32_t pitch_, size_, factor_floats_;
  OutputQueue<uint8_t> y_;
  FloatInput bias_, factor_;
  LocalTensor<float> biases_, factors_, token_scales_;
};

}  // namespace quant_matmul
}  // namespace ms_ops
