// How masked_scale is tiled. Free of CANN.
#pragma once

#include "../../op_kernel/masked_scale/tiling.h"
#include "../common/chip.h"
#include "../common/launch.h"
#include "shapes.h"

namespace ms_ops {

inline Plan<MaskedScaleTiling> PlanMaskedScale(const MaskedScaleProblem& problem, const Chip& chip) {
  // Even a one-byte mask then starts each tile on a burst.
  constexpr int64_t kGrain = kBurstBytes;
  // A core needs several tiles for its loads, arithmetic and stores to overlap. Below kLeastTile elements,
  // starting a tile costs more than the overlap saves.
  constexpr int64_t kLeastSteps = 4, kLeastTile = 2048;
  const int64_t moved_each = 2 * BytesOf(problem.x_type) + BytesOf(problem.mask_type);
  const int64_t widened = (problem.x_type != DType::kFloat32) + (problem.mask_type != DType::kFloat32);
  const int64_t ub_each =
      kDoubleBuffer * moved_each + (chip.family == Family::k950 ? 0 : widened * BytesOf(DType::kFloat32));

  const Split elements = SplitEvenly(problem.count, chip.cores, kGrain);
  const int64_t share = LargestShare(elements);
  const int64_t fitting = RoundDown((chip.ub_bytes - kStoreScratchBytes) / ub_each, kGrain);
  const int64_t most = Smaller(fitting, Larger(kLeastTile, CeilDiv(share, kLeastSteps)));
  const int64_t tile = RoundUp(EvenTile(share, most), kGrain);

  Plan<MaskedScaleTiling> plan;
  plan.tiling = {elements, static_cast<uint32_t>(tile), problem.scale,
                 ShouldBypassL2(chip, problem.count * moved_each)};
  plan.blocks = elements.parts;
  plan.ub_bytes = tile * ub_each + kStoreScratchBytes;
  return plan;
}

}  // namespace ms_ops
