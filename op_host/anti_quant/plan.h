// How anti_quant is tiled. Free of CANN.
#pragma once

#include "../../op_kernel/anti_quant/tiling.h"
#include "../affine/plan.h"
#include "shapes.h"

namespace ms_ops {

inline std::vector<affine::Axis> AxesOf(const AntiQuantProblem& p) {
  // scale and offset have one shape.
  const auto axis = [](int64_t extent, int64_t group, int64_t stride) {
    return affine::Axis{extent, stride == 0 ? Larger(extent, 1) : group, {stride, stride}};
  };
  const affine::Axis batches = axis(p.batches, 1, p.scale_batch_stride);
  if (p.layout == ScaleLayout::kAcrossRows) {
    return {batches, axis(p.rows, p.group_size, p.columns), axis(p.columns, 1, 1)};
  }
  // Groups of equal size can be treated as rows, unless one would end inside a byte.
  if (p.columns % p.group_size == 0 && p.group_size * BitsOf(p.code_type) % 8 == 0) {
    return {batches, axis(p.rows * p.groups, 1, 1), axis(p.group_size, 1, 0)};
  }
  return {batches, axis(p.rows, 1, p.groups), axis(p.columns, p.group_size, 1)};
}

inline Plan<AntiQuantTiling> PlanAntiQuant(const AntiQuantProblem& problem, const Chip& chip) {
  const int sources = problem.has_offset ? 2 : 1;
  Plan<AntiQuantTiling> plan =
      affine::PlanTiles<AntiQuantTiling>({AxesOf(problem), problem.code_type, problem.scale_type,
                                          problem.out_type, sources, sources, kAntiQuantSlots},
                                         chip);
  plan.tiling.subtract_offset = problem.has_offset && problem.subtract_offset;
  if (problem.code_type == DType::kInt4) plan.key += ANTI_QUANT_KEY_INT4_ACROSS_ROWS;
  return plan;
}

}  // namespace ms_ops
