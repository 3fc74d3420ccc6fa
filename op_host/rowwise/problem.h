// What the norms and SwiGLU have in common: each makes a row of y from a row of x, and may quantize it.
#pragma once

#include "../common/signature.h"

namespace ms_ops {

struct OptionalInput {
  DType type;
  bool is_given;
};

struct RowProblem {
  DType x_type;
  int64_t rows, columns;  // Of y.

  bool is_norm, has_residual;
  OptionalInput gamma, beta;
  float epsilon;
  float limit;  // Of SwiGLU. Infinite for none.

  bool quantizes;
  OptionalInput smooth_scales, group_index;
  int64_t experts;  // 1 without group_index.
};

template <typename Call>
Shape TotalShapeOf(const Call& call) {
  return call.options.has_residual ? call.x.shape : Shape{0};
}

inline Shape Halved(const TensorSpec& x) {
  return WithTail(x.shape, 1, {x.FromEnd(1) < 0 ? kUnknownDim : x.FromEnd(1) / 2});
}

inline RowProblem RowsOf(const TensorSpec& x, int64_t columns) {
  RowProblem problem = {};
  problem.x_type = x.dtype;
  problem.rows = CountOf(WithTail(x.shape, 1));
  problem.columns = columns;
  problem.experts = 1;
  return problem;
}

template <typename Call>
Verdict DescribeNorm(const Call& call, RowProblem* problem) {
  *problem = RowsOf(call.x, call.x.FromEnd(1));
  problem->is_norm = true;
  problem->has_residual = call.options.has_residual;
  problem->gamma = {call.gamma.dtype, true};
  problem->beta = {call.beta.dtype, call.options.has_beta};
  problem->epsilon = AtLeastTiny(call.options.epsilon);
  return call.Check();
}

template <typename Call>
Verdict DescribeSwiglu(const Call& call, RowProblem* problem) {
  *problem = RowsOf(call.x, call.x.FromEnd(1) / 2);
  problem->limit = call.options.limit;
  Verdict verdict = call.Check();
  if (!(problem->limit > 0))
    verdict.Refuse("limit is " + std::to_string(problem->limit) + "; it must be above 0");
  if (call.x.FromEnd(1) % 2 != 0) {
    verdict.RefuseShape("x", call.x, "have an even last axis, for the gate and the values");
  }
  return verdict;
}

}  // namespace ms_ops
