// The shape rules of dynamic_quant.
#pragma once

#include "signature.h"

namespace ms_ops {

// x as [batches, rows, columns]. Only kPerChannel has several batches: it reduces the rows of each, and
// smooth_scales holds a factor per row. Otherwise smooth_scales is [experts, columns].
struct DynamicQuantProblem {
  DType x_type, smooth_type, group_type, code_type;
  QuantMode mode;
  bool symmetric, has_smooth, has_group;
  int64_t batches, rows, columns;
  int64_t experts;  // 1 without group_index.
  float code_max;   // The code of the largest value.
};

inline Shape DynamicQuantCall::YShape() const {
  if (options.code_type != DType::kInt4 || x.FromEnd(1) < 0) return x.shape;
  return WithTail(x.shape, 1, {x.FromEnd(1) / 2});
}

inline Shape DynamicQuantCall::ScaleShape() const { return QuantScaleShape(x.shape, options.mode); }
inline Shape DynamicQuantCall::OffsetShape() const { return ScaleShape(); }

inline std::string Describe(const DynamicQuantCall& call, DynamicQuantProblem* problem) {
  const TensorSpec &x = call.x, &smooth_scales = call.smooth_scales, &group_index = call.group_index;
  const DynamicQuantOptions& options = call.options;
  const DType code = options.code_type;
  const bool per_channel = options.mode == QuantMode::kPerChannel;
  Verdict verdict = call.Check();
  if (code == DType::kHiFloat8 && !(options.dtype_max > 0 && options.dtype_max <= LargestCode(code))) {
    verdict.Refuse("dtype_max is " + std::to_string(options.dtype_max) + "; it must be in (0, 32768]");
  }
  if (options.has_group && (per_channel || !options.has_smooth)) {
    verdict.Refuse("group_index needs smooth_scales, and mode pertoken or pertensor");
  }
  if (verdict.Failed()) return verdict.Error();

  const int64_t columns = x.FromEnd(1);
  const int64_t experts = options.has_group ? group_index.shape[0] : 1;
  if (code == DType::kInt4 && columns % 2 != 0)
    verdict.RefuseShape("x", x, "have an even last axis for int4");
  if (experts == 0) verdict.RefuseShape("group_index", group_index, "hold at least one expert");
  if (options.has_group) {
    verdict.NeedShape("smooth_scales", smooth_scales, {experts, columns},
                      "a row for each entry of group_index");
  } else if (options.has_smooth && per_channel) {
    verdict.NeedShape("smooth_scales", smooth_scales, {x.FromEnd(2)}, "as long as axis -2 of x");
  } else if (options.has_smooth) {
    verdict.NeedShape("smooth_scales", smooth_scales, {columns}, "as long as the last axis of x");
  }

  problem->x_type = x.dtype;
  problem->smooth_type = smooth_scales.dtype;
  problem->group_type = group_index.dtype;
  problem->code_type = code;
  problem->mode = options.mode;
  problem->symmetric = options.symmetric;
  problem->has_smooth = options.has_smooth;
  problem->has_group = options.has_group;
  problem->batches = per_channel ? CountOf(WithTail(x.shape, 2)) : 1;
  problem->rows = per_channel ? x.FromEnd(2) : CountOf(WithTail(x.shape, 1));
  problem->columns = columns;
  problem->experts = experts;
  problem->code_max = code == DType::kHiFloat8 ? options.dtype_max : LargestCode(code);
  return verdict.Error();
}

inline std::string CheckValues(const DynamicQuantProblem& problem, const void* const* inputs) {
  Verdict verdict(DynamicQuantCall::Name());
  if (problem.has_group) verdict.NeedGroupIndex(inputs[2], problem.group_type, problem.experts, problem.rows);
  return verdict.Error();
}

}  // namespace ms_ops
