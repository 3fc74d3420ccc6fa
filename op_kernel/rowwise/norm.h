// total = x + residual, and values = total * rsqrt(mean(total^2) + epsilon) * gamma + beta. kernel.h gives
// the steps. The smoothing factors are multiplied into gamma and beta, and so cost nothing for each row.
#pragma once

#include "columns.h"
#include "norm_steps.h"
#include "row_sums.h"
#include "tiles.h"

namespace ms_ops {
namespace rowwise {

class Norm {
 public:
  static constexpr uint32_t kPasses = kSum;

  struct Operands {
    GM_ADDR x;
    GM_ADDR gamma;
    GM_ADDR residual;
    GM_ADDR beta;
    GM_ADDR smooth_scales;
    GM_ADDR total;
  };

  __aicore__ inline Norm(TPipe& pipe, const Operands& gm, const Tiling& tiling, const Floats& values)
      : tiling_(tiling), columns_(tiling.columns.total), values_(values) {
    const uint32_t tile = TileValues(tiling), pitch = tiling.buffers.tile_pitch;
    gamma_input_.Init(gm.gamma, columns_, tiling.gamma_type);
    beta_input_.Init(gm.beta, columns_, tiling.beta_type);
    smooth_input_.Init(gm.smooth_scales, columns_, tiling.smooth_type);
    totals_ = Reserve<float>(pipe, Staggered(tile));
    gamma_ = Reserve<float>(pipe, Staggered(pitch));
    if (beta_input_.IsGiven()) beta_ = Reserve<float>(pipe, pitch);
    sums_ = Reserve<float>(pipe, tiling.buffers.scales);
    spread_ = Reserve<float>(pipe, tiling.buffers.scales * kBlockFloats);
    summer_.Init(pipe, tile);
    x_.Init(pipe, gm.x, tiling.rows.total * columns_, tiling.x_type, tile, tiling.bypass_l2);
    if (!tiling.has_residual) return;
    residual_.Init(pipe, gm.residual, tiling.rows.total * columns_, tiling.x_type, tile, tiling.bypass_l2);
    total_.Init(pipe, gm.total, tiling.x_type, tile, 1);
  }

  __aicore__ inline void Fetch(const Tile& tile) {
    x_.Fetch(tile.Offset(columns_), tile.AsRows(columns_));
    if (tiling_.has_residual) residual_.Fetch(tile.Offset(columns_), tile.AsRows(columns_));
  }

  __aicore__ inline void Take(const Tile& tile) {
    if (tile.passes != kSum && tile.column != held_column_) ReadColumns(tile.column, tile.extent.width);
    x_.Take(totals_, tile.Count());
    if (tiling_.has_residual) residual_.Take(values_, tile.Count());
    VectorBarrier();
  }

  __aicore__ inline void Compute(const Tile& tile) {
    if (tiling_.has_residual) AddResidual(tile);
    if (tile.passes & kSum) SumSquares(tile);
    if (tile.passes == kSum) return;
    const Normalising operands = {values_, totals_, spread_, gamma_, beta_};
    beta_input_.IsGiven() ? Normalise<true>(operands, tile.extent) : Normalise<false>(operands, tile.extent);
  }

 private:
  __aicore__ inline void ReadColumns(int64_t first, uint32_t count) {
    held_column_ = first;
    gamma_input_.Read(gamma_, totals_, first, count);
    if (beta_input_.IsGiven()) beta_input_.Read(beta_, totals_, first, count);
    if (!smooth_input_.IsGiven()) return;
    smooth_input_.Read(values_, totals_, first, count);
    AscendC::Mul(gamma_, gamma_, values_, count);
    if (beta_input_.IsGiven()) AscendC::Mul(beta_, beta_, values_, count);
    VectorBarrier();
  }

  __aicore__ inline void AddResidual(const Tile& tile) {
    AddRounded(total_, totals_, values_, tile.Count());
    tile.passes& kSum ? total_.Send(tile.Offset(columns_), tile.AsRows(columns_)) : total_.Drop();
  }

  __aicore__ inline void SumSquares(const Tile& tile) {
    AscendC::Mul(values_, totals_, totals_, tile.Count());
    VectorBarrier();
    summer_.Sum(sums_, values_, tile.extent);
    if (tile.passes == kSum) AddUpPieces(tile);
    if (!tile.ends_row) return;
    ToInverseRms(sums_, spread_, tile.extent.rows, tiling_.inverse_columns, tiling_.epsilon);
    Spread(spread_, sums_, tile.extent.rows);
  }

  // By Kahan's summation, so that a row of any length keeps its accuracy.
  __aicore__ inline void AddUpPieces(const Tile& tile) {
    if (tile.starts_row) sum_ = lost_ = 0;
    Sync<HardEvent::V_S>();
    const float term = sums_.GetValue(0) - lost_, sum = sum_ + term;
    lost_ = (sum - sum_) - term;
    sum_ = sum;
    sums_.SetValue(0, sum);
    Sync<HardEvent::S_V>();
  }

  const Tiling& tiling_;
  int64_t columns_, held_column_ = -1;
  float sum_, lost_;
  Floats values_, totals_, gamma_, beta_, sums_, spread_;
  FloatTiles x_, residual_;
  FloatOutput total_;
  ColumnInput gamma_input_, beta_input_, smooth_input_;
  RowSummer summer_;
};

}  // namespace rowwise
}  // namespace ms_ops
