// How the norms and SwiGLU are tiled. Free of CANN.
#pragma once

#include "../../op_kernel/rowwise/tiling.h"
#include "../common/chip.h"
#include "../common/launch.h"
#include "../common/value_types.h"
#include "../quant/coding.h"
#include "problem.h"

namespace ms_ops {

class RowPlanner {
 public:
  RowPlanner(const RowProblem& problem, const Chip& chip)
      : p_(problem), chip_(chip), size_(BytesOf(problem.x_type)) {}

  Plan<rowwise::Tiling> Make() const {
    Plan<rowwise::Tiling> plan;
    rowwise::Tiling& tiling = plan.tiling;
    const int64_t y_size = p_.quantizes ? 1 : size_;
    const int64_t grain =
        Larger(RowGrain(chip_, p_.columns * y_size), p_.quantizes ? RowGrain(chip_, sizeof(float)) : 1);
    tiling.rows = SplitEvenly(p_.rows, chip_.cores, grain);

    const int64_t widest =
        kLanes * LargestThat(kMaxRepeats, [&](int64_t repeats) { return Fits(1, repeats * kLanes); });
    const bool is_long = p_.columns > widest;
    // The last piece also takes what is left over a whole repeat.
    tiling.columns = SplitEvenly(p_.columns, is_long ? CeilDiv(p_.columns, widest - kLanes) : 1, kLanes);
    const int64_t pitch = RoundUp(Larger(1, LargestShare(tiling.columns)), kLanes);
    tiling.buffers =
        is_long ? quant::BuffersFor(quant::Per::kRegion, 1, pitch)
                : quant::BuffersFor(quant::Per::kRow, TileRows(LargestShare(tiling.rows), pitch), pitch);

    tiling.experts = p_.experts;
    tiling.coding = quant::CodingOf(DType::kInt8, true, LargestCode(DType::kInt8));
    tiling.x_type = ValueTypeOf(p_.x_type);
    tiling.gamma_type = ValueTypeOf(p_.gamma.type, p_.gamma.is_given);
    tiling.beta_type = ValueTypeOf(p_.beta.type, p_.beta.is_given);
    tiling.smooth_type = ValueTypeOf(p_.smooth_scales.type, p_.smooth_scales.is_given);
    tiling.group_type = GroupTypeOf(p_.group_index.type, p_.group_index.is_given);
    tiling.has_residual = p_.has_residual;
    tiling.has_limit = p_.limit <= std::numeric_limits<float>::max();
    const int64_t moved = p_.rows * p_.columns *
                          (y_size + size_ * (!p_.is_norm       ? 2
                                             : p_.has_residual ? 3
                                                               : 1));
    const bool is_read_once = !is_long || (!p_.is_norm && !p_.quantizes);
    tiling.bypass_l2 = is_read_once && ShouldBypassL2(chip_, moved);
    tiling.limit = p_.limit;
    tiling.epsilon = p_.epsilon;
    tiling.inverse_columns = static_cast<float>(1.0 / Larger(1, p_.columns));

    plan.key = !p_.quantizes ? 0 : is_long ? ROWWISE_KEY_LONG_ROWS : ROWWISE_KEY_WHOLE_ROWS;
    plan.blocks = tiling.rows.parts;
    plan.ub_bytes = UbBytes(tiling.buffers);
    return plan;
  }

 private:
  int64_t UbBytes(const quant::Buffers& sizes) const {
    const int64_t tile = sizes.tile_rows * sizes.tile_pitch, staggered = rowwise::Staggered(tile);
    int64_t floats = 0, bytes = kStoreScratchBytes;
    if (p_.quantizes) {
      floats +=
          chip_.family == Family::k950 ? quant::RegisterFloats(sizes) + tile : quant::TensorFloats(sizes);
      bytes += kDoubleBuffer * tile + quant::ScaleWriterBytes(sizes);
    } else {
      floats += staggered;
      bytes += kDoubleBuffer * tile * size_;
    }
    if (p_.is_norm) {
      floats += staggered + rowwise::Staggered(sizes.tile_pitch) + p_.beta.is_given * sizes.tile_pitch;
      floats += (1 + kBlockFloats) * sizes.scales + RoundUp(tile / kBlockFloats, 2 * kLanes);
      bytes += tile * size_ + p_.has_residual * (2 * tile * size_ + kStoreScratchBytes);
    } else {
      floats += 2 * staggered + p_.smooth_scales.is_given * sizes.tile_pitch;
      bytes += 2 * tile * size_;
    }
    return bytes + floats * BytesOf(DType::kFloat32);
  }

  bool Fits(int64_t rows, int64_t pitch) const {
    return rows * pitch <= kMaxRepeats * kLanes &&
           UbBytes(quant::BuffersFor(quant::Per::kRow, rows, pitch)) <= chip_.ub_bytes;
  }

  int64_t TileRows(int64_t share, int64_t pitch) const {
    // A core needs several tiles for its loads, arithmetic and stores to overlap. Below kLeastTile values,
    // starting a tile costs more than the overlap saves.
    constexpr int64_t kLeastSteps = 4, kLeastTile = 4096;
    const int64_t fitting = LargestThat(kMaxRepeats, [&](int64_t rows) { return Fits(rows, pitch); });
    return EvenTile(share, Smaller(fitting, Larger(CeilDiv(kLeastTile, pitch), CeilDiv(share, kLeastSteps))));
  }

  const RowProblem p_;
  const Chip chip_;
  const int64_t size_;
};

template <typename Problem>
Plan<rowwise::Tiling> PlanRows(const Problem& problem, const Chip& chip) {
  return RowPlanner(problem, chip).Make();
}

}  // namespace ms_ops
