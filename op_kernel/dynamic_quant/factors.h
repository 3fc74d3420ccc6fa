// Reads the smoothing factors of each tile.
#pragma once

#include "../common/float_input.h"
#include "tiles.h"

namespace ms_ops {
namespace dynamic_quant {

// The smoothing factors of a tile, as floats: one per column, or one per row.
template <Per kPer>
class FactorReader {
 public:
  __aicore__ inline void Init(TPipe& pipe, GM_ADDR smooth_scales, const Tiling& tiling) {
    smooth_scales_.Init(queue_, smooth_scales, tiling.factor_count, tiling.smooth_type);
    if (!smooth_scales_.IsGiven()) return;
    rows_ = tiling.region_rows;
    columns_ = tiling.columns;
    factors_ = Reserve<float>(pipe, tiling.tile_factors);
    pipe.InitBuffer(queue_, 1, tiling.tile_factors * SizeOf(tiling.smooth_type));
    if constexpr (kPer == Per::kRow && !MS_OPS_HAS_REGISTERS) {
      // The Quantizer reads them eight at a time, and so past the last.
      AscendC::Duplicate(factors_, 0.0f, tiling.tile_factors);
      VectorBarrier();
    }
  }

  // Loads nothing if the last tile had the same factors.
  __aicore__ inline const LocalTensor<float>& Read(const Tile& tile) {
    if (!smooth_scales_.IsGiven()) return factors_;
    const bool per_row = kPer == Per::kRow;
    const int64_t first = per_row ? tile.row % rows_ : tile.expert * columns_ + tile.column;
    const uint32_t count = per_row ? tile.extent.rows : tile.extent.width;
    if (first == first_ && count == count_) return factors_;
    first_ = first;
    count_ = count;
    smooth_scales_.Fetch(first, count);
    smooth_scales_.Take(factors_, count);
    VectorBarrier();
    return factors_;
  }

 private:
  int64_t rows_, columns_;
  Arrivals queue_;
  FloatInput smooth_scales_;
  LocalTensor<float> factors_;
  int64_t first_ = 0;
  uint32_t count_ = 0;
};

}  // namespace dynamic_quant
}  // namespace ms_ops
