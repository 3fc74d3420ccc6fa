// Reads the smoothing factors of each tile.
#pragma once

#include "../common/buffers.h"
#include "../common/cast.h"
#include "tiles.h"

namespace ms_ops {
namespace dynamic_quant {

// The smoothing factors of a tile, as floats: one per column, or one per row.
template <Per kPer>
class FactorReader {
 public:
  __aicore__ inline void Init(TPipe& pipe, GM_ADDR smooth_scales, const Tiling& tiling) {
    type_ = tiling.smooth_type;
    if (type_ == SmoothType::kNone) return;
    words_ = type_ == SmoothType::kFloat32 ? 2 : 1;
    rows_ = tiling.region_rows;
    columns_ = tiling.columns;
    smooth_scales_.Init(smooth_scales, tiling.factor_count * words_);
    factors_ = Reserve<float>(pipe, tiling.tile_factors);
    pipe.InitBuffer(queue_, 1, tiling.tile_factors * words_ * sizeof(uint16_t));
    if constexpr (kPer == Per::kRow && !MS_OPS_HAS_REGISTERS) {
      // The Quantizer reads them eight at a time, and so past the last.
      AscendC::Duplicate(factors_, 0.0f, tiling.tile_factors);
      VectorBarrier();
    }
  }

  // Loads nothing if the last tile had the same factors.
  __aicore__ inline const LocalTensor<float>& Read(const Tile& tile) {
    if (type_ == SmoothType::kNone) return factors_;
    const bool per_row = kPer == Per::kRow;
    const int64_t first = per_row ? tile.row % rows_ : tile.expert * columns_ + tile.column;
    const uint32_t count = per_row ? tile.extent.rows : tile.extent.width;
    if (first == first_ && count == count_) return factors_;
    first_ = first;
    count_ = count;
    Load();
    VectorBarrier();
    return factors_;
  }

 private:
  __aicore__ inline void Load() {
    LocalTensor<uint16_t> raw = queue_.AllocTensor<uint16_t>();
    smooth_scales_.Load(raw, first_ * words_, count_ * words_);
    queue_.EnQue(raw);
    raw = queue_.DeQue<uint16_t>();
    if (type_ == SmoothType::kFloat32) AscendC::Muls(factors_, raw.ReinterpretCast<float>(), 1.0f, count_);
    if (type_ == SmoothType::kFloat16) Widened(raw.ReinterpretCast<half>(), factors_, count_);
#if !MS_OPS_IS_310P
    if (type_ == SmoothType::kBFloat16) Widened(raw.ReinterpretCast<bfloat16_t>(), factors_, count_);
#endif
    queue_.FreeTensor(raw);
  }

  SmoothType type_;
  uint32_t words_;  // The 16-bit words in a factor.
  int64_t rows_, columns_;
  Input<uint16_t> smooth_scales_;
  TQue<TPosition::VECIN, 1> queue_;
  LocalTensor<float> factors_;
  int64_t first_ = 0;
  uint32_t count_ = 0;
};

}  // namespace dynamic_quant
}  // namespace ms_ops
