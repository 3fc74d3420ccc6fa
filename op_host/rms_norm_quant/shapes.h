// Reduces a call of rms_norm_quant to a flat problem.
#pragma once

#include "../rowwise/problem.h"
#include "signature.h"

namespace ms_ops {

struct RmsNormQuantProblem : RowProblem {};

inline Shape RmsNormQuantCall::TotalShape() const { return TotalShapeOf(*this); }

inline std::string Describe(const RmsNormQuantCall& call, RmsNormQuantProblem* problem) {
  const Verdict verdict = DescribeNorm(call, problem);
  problem->quantizes = true;
  problem->smooth_scales = {call.smooth_scales.dtype, call.options.has_smooth};
  return verdict.Error();
}

}  // namespace ms_ops
