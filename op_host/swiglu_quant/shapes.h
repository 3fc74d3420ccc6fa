// Reduces a call of swiglu_quant to a flat problem.
#pragma once

#include "../rowwise/problem.h"
#include "signature.h"

namespace ms_ops {

struct SwigluQuantProblem : RowProblem {};

inline Shape SwigluQuantCall::YShape() const { return Halved(x); }

inline std::string Describe(const SwigluQuantCall& call, SwigluQuantProblem* problem) {
  Verdict verdict = DescribeSwiglu(call, problem);
  problem->quantizes = true;
  problem->smooth_scales = {call.smooth_scales.dtype, call.options.has_smooth};
  problem->group_index = {call.group_index.dtype, call.options.has_group};
  if (call.options.has_group) {
    problem->experts = call.group_index.FromEnd(1);
    if (!call.options.has_smooth) verdict.Refuse("group_index needs smooth_scales");
    if (problem->experts == 0)
      verdict.RefuseShape("group_index", call.group_index, "hold at least one expert");
    verdict.NeedShape("smooth_scales", call.smooth_scales, {problem->experts, problem->columns},
                      "a row for each entry of group_index");
  } else if (call.options.has_smooth) {
    verdict.NeedShape("smooth_scales", call.smooth_scales, {problem->columns},
                      "half as long as the last axis of x");
  }
  return verdict.Error();
}

inline std::string CheckValues(const SwigluQuantProblem& problem, const void* const* inputs) {
  Verdict verdict(SwigluQuantCall::Name());
  if (problem.group_index.is_given) {
    verdict.NeedGroupIndex(inputs[2], problem.group_index.type, problem.experts, problem.rows);
  }
  return verdict.Error();
}

}  // namespace ms_ops
