// Reduces a call of swiglu to a flat problem.
#pragma once

#include "../rowwise/problem.h"
#include "signature.h"

namespace ms_ops {

struct SwigluProblem : RowProblem {};

inline Shape SwigluCall::YShape() const { return Halved(x); }

inline std::string Describe(const SwigluCall& call, SwigluProblem* problem) {
  return DescribeSwiglu(call, problem).Error();
}

}  // namespace ms_ops
