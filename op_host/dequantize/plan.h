// How dequantize is tiled. Free of CANN.
#pragma once

#include "../affine/plan.h"
#include "shapes.h"

namespace ms_ops {

inline std::vector<affine::Axis> AxesOf(const DequantizeProblem& problem) {
  const auto moves = [&](int a) { return problem.min_stride[a] != 0 || problem.max_stride[a] != 0; };
  std::vector<affine::Axis> axes;
  for (int a = 0; a < problem.rank; ++a) {
    axes.push_back({problem.extent[a],
                    moves(a) ? 1 : Larger(problem.extent[a], 1),
                    {problem.min_stride[a], problem.max_stride[a]}});
  }
  // Ranges that vary along both of the last two axes are no dense matrix there, or the axes would have been
  // merged. A row axis of extent 1 then makes each row a plane of its own.
  const int last = problem.rank - 1;
  if (last == 0 || (moves(last) && moves(last - 1))) axes.insert(axes.end() - 1, affine::Axis{1, 1, {0, 0}});
  return axes;
}

inline Plan<DequantizeTiling> PlanDequantize(const DequantizeProblem& problem, const Chip& chip) {
  const DequantizeRule rule = RuleOf(problem.x_type, problem.mode, problem.convention);
  Plan<DequantizeTiling> plan =
      affine::PlanTiles<DequantizeTiling>({AxesOf(problem), problem.x_type, DType::kFloat32, problem.out_type,
                                           affine::kSources, TermCountOf(rule), kDequantizeSlots},
                                          chip);
  plan.tiling.rule = rule;
  return plan;
}

}  // namespace ms_ops
