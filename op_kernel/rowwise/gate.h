// values = gate / (1 + exp(-gate)) * up, times the smoothing factors. kernel.h gives the steps.
#pragma once

#include "columns.h"
#include "tiles.h"

namespace ms_ops {
namespace rowwise {

// to = 1 + exp(-x)
__aicore__ inline void InverseSigmoid(const Floats& to, const Floats& x, uint32_t count) {
  AscendC::Muls(to, x, -1.0f, count);
  VectorBarrier();
  AscendC::Exp(to, to, count);
  VectorBarrier();
  AscendC::Adds(to, to, 1.0f, count);
  VectorBarrier();
}

class Gate {
 public:
  static constexpr uint32_t kPasses = 0;

  struct Operands {
    GM_ADDR x;
    GM_ADDR smooth_scales;
  };

  __aicore__ inline Gate(TPipe& pipe, const Operands& gm, const Tiling& tiling, const Floats& values)
      : tiling_(tiling), columns_(tiling.columns.total), values_(values) {
    const uint32_t tile = TileValues(tiling);
    smooth_input_.Init(gm.smooth_scales, tiling.experts * columns_, tiling.smooth_type);
    ups_ = Reserve<float>(pipe, Staggered(tile));
    gates_ = Reserve<float>(pipe, Staggered(tile));
    if (smooth_input_.IsGiven()) factors_ = Reserve<float>(pipe, tiling.buffers.tile_pitch);
    gate_.Init(pipe, gm.x, 2 * tiling.rows.total * columns_, tiling.x_type, tile, tiling.bypass_l2);
    up_.Init(pipe, gm.x, 2 * tiling.rows.total * columns_, tiling.x_type, tile, tiling.bypass_l2);
  }

  __aicore__ inline void Fetch(const Tile& tile) {
    gate_.Fetch(tile.Offset(2 * columns_), tile.AsRows(2 * columns_));
    up_.Fetch(tile.Offset(2 * columns_) + columns_, tile.AsRows(2 * columns_));
  }

  __aicore__ inline void Take(const Tile& tile) {
    const int64_t first_factor = tile.expert * columns_ + tile.column;
    if (smooth_input_.IsGiven() && first_factor != held_factor_) {
      held_factor_ = first_factor;
      smooth_input_.Read(factors_, gates_, first_factor, tile.extent.width);
    }
    gate_.Take(gates_, tile.Count());
    up_.Take(ups_, tile.Count());
    VectorBarrier();
  }

  __aicore__ inline void Compute(const Tile& tile) const {
    const uint32_t count = tile.Count();
    if (tiling_.has_limit) {
      AscendC::Mins(gates_, gates_, tiling_.limit, count);
      AscendC::Mins(ups_, ups_, tiling_.limit, count);
      VectorBarrier();
      AscendC::Maxs(ups_, ups_, -tiling_.limit, count);
    }
    InverseSigmoid(values_, gates_, count);
    AscendC::Div(gates_, gates_, values_, count);
    VectorBarrier();
    AscendC::Mul(values_, gates_, ups_, count);
    VectorBarrier();
    if (!smooth_input_.IsGiven()) return;
    quant::Combine<Step::kMultiply, Per::kColumn>(values_, values_, factors_, quant::Padded(tile.extent));
    VectorBarrier();
  }

 private:
  const Tiling& tiling_;
  int64_t columns_, held_factor_ = -1;
  Floats values_, gates_, ups_, factors_;
  FloatTiles gate_, up_;
  ColumnInput smooth_input_;
};

}  // namespace rowwise
}  // namespace ms_ops
