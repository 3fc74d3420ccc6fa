// Reduces a call of rms_norm to a flat problem.
#pragma once

#include "../rowwise/problem.h"
#include "signature.h"

namespace ms_ops {

struct RmsNormProblem : RowProblem {};

inline Shape RmsNormCall::TotalShape() const { return TotalShapeOf(*this); }

inline std::string Describe(const RmsNormCall& call, RmsNormProblem* problem) {
  return DescribeNorm(call, problem).Error();
}

}  // namespace ms_ops
