// A rough count of the cycles that a tiling of quant_matmul takes, from 910B's rates. It only has to rank
// tiles.
#pragma once

#include <algorithm>

#include "../../op_kernel/quant_matmul/tiling.h"

namespace ms_ops {
namespace quant_matmul {

struct Load {
  int64_t blocks, vector_cores;  // The latter in each block.
  int64_t experts, tokens;       // Those that get any, and how many each gets.
  int64_t l2_bytes;
};

class Estimate {
 public:
  Estimate(const Tiling& tiling, const Load& load)
      : t_(tiling),
        load_(load),
        rows_(TileRows(tiling)),
        live_rows_(Smaller(load.tokens, tiling.tile_tokens) * tiling.digits),
        columns_(TileColumns(tiling)),
        line_bytes_(tiling.terms * tiling.line_bytes),
        batches_(CeilDiv(tiling.runs, tiling.batch_runs)),
        burst_cost_(tiling.slab_bytes < Smaller(kBurstBytes, tiling.line_bytes) ? 1.3 : 1) {}

  // The blocks take their jobs in rounds. The first band's jobs read the weights from memory, and the others
  // find them in L2 if they fit.
  double Cycles() const {
    const int64_t first_band = load_.experts * t_.channels.parts,
                  jobs = first_band * CeilDiv(load_.tokens, t_.band);
    const int64_t cold = WeightBytes() * t_.channels.parts < 0.75 * load_.l2_bytes ? first_band : jobs;
    const int64_t warm_rounds = CeilDiv(jobs, load_.blocks) - CeilDiv(cold, load_.blocks);
    const double tail = (Drain() + Finish()) / batches_;
    return Stage() + cold / load_.blocks * ColdRound(load_.blocks) + ColdRound(cold % load_.blocks) +
           warm_rounds * Job() + tail;
  }

 private:
  // Bytes a cycle.
  static constexpr double kMemoryRate = 800, kColdRate = 46, kWarmRate = 80, kDrainRate = 64;
  static constexpr double kToL0A = 200, kToL0B = 100;
  // Cycles of start-up.
  static constexpr double kStepCost = 40, kRunCost = 60, kBatchCost = 600, kJobCost = 200;

  double WeightBytes() const { return 1.0 * t_.tile_channels * t_.depth / (t_.is_int4 ? 2 : 1); }

  double ColdRound(int64_t busy) const {
    if (busy == 0) return 0;
    return std::max(Job(),
                    kJobCost + WeightBytes() * burst_cost_ * std::max(busy / kMemoryRate, 1 / kColdRate));
  }

  double Job() const {
    const double tiles = CeilDiv(Smaller(load_.tokens, t_.band), t_.tile_tokens);
    const double feed = (live_rows_ + columns_) * line_bytes_ * burst_cost_ / kWarmRate;
    const double cube = Multiply() + (t_.sum_buffers == 1 ? Drain() : 0);
    return kJobCost + std::max(tiles * std::max({feed, cube, Drain()}), Stage() + tiles * Finish());
  }

  double Multiply() const {
    const double bytes = Larger(line_bytes_, t_.runs * kBlockBytes),
                 steps = Larger(t_.runs, line_bytes_ / t_.step_bytes);
    return bytes * std::max(rows_ * columns_ / (kSide * kFractalBytes), rows_ / kToL0A + columns_ / kToL0B) +
           kStepCost * steps;
  }

  double Drain() const { return t_.runs * (live_rows_ * columns_ * sizeof(int32_t) / kDrainRate + kRunCost); }

  // Turning the scales of groups takes two slow Gathers, and a short copy for each channel of a batch.
  double Finish() const {
    const double passes = t_.runs * live_rows_ * (2 + 3.0 / t_.digits) + 26 * (t_.runs - 1);
    return passes * columns_ / (kLanes * load_.vector_cores) +
           batches_ * (kBatchCost + (t_.runs > 1 ? 8 * columns_ : 0));
  }

  double Stage() const {
    const double weights_a_cycle = t_.operand == Operand::kHalf ? 5 : 24;
    return t_.stages_weight ? t_.share_channels * t_.depth / weights_a_cycle : 0;
  }

  const Tiling& t_;
  const Load& load_;
  const double rows_, live_rows_, columns_, line_bytes_, batches_, burst_cost_;
};

}  // namespace quant_matmul
}  // namespace ms_ops
