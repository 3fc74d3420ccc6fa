// The shape rules of dynamic_quant.
#ifndef MS_OPS_OP_HOST_DYNAMIC_QUANT_SHAPES_H_
#define MS_OPS_OP_HOST_DYNAMIC_QUANT_SHAPES_H_

#include "../common/shape.h"

namespace ms_ops {

struct DynamicQuantOptions {
  bool has_smooth;
  bool has_group;
  DType code_type;
  bool symmetric;
  QuantMode mode;
  float dtype_max;  // Read for hifloat8 only.
};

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

inline Shape DynamicQuantCodeShape(const Shape& x, DType code_type) {
  if (code_type != DType::kInt4 || x.empty() || x.back() < 0) return x;
  return WithTail(x, 1, {x.back() / 2});
}

inline DType DynamicQuantStorageType(DType code_type) {
  return code_type == DType::kInt4 ? DType::kInt8 : code_type;
}

inline std::string Describe(const TensorSpec& x, const TensorSpec& smooth_scales,
                            const TensorSpec& group_index, const DynamicQuantOptions& options,
                            DynamicQuantProblem* problem) {
  const DType code = options.code_type;
  const bool per_channel = options.mode == QuantMode::kPerChannel;
  Verdict verdict("dynamic_quant");
  verdict.NeedOption("code_type", static_cast<int>(code), IsCode(code));
  verdict.NeedOption("mode", static_cast<int>(options.mode),
                     options.mode >= QuantMode::kPerToken && options.mode <= QuantMode::kPerChannel);
  if (code == DType::kHiFloat8 && !(options.dtype_max > 0 && options.dtype_max <= LargestCode(code))) {
    verdict.Refuse("dtype_max is " + std::to_string(options.dtype_max) + "; it must be in (0, 32768]");
  }
  if (options.has_group && (per_channel || !options.has_smooth)) {
    verdict.Refuse("group_index needs smooth_scales, and mode pertoken or pertensor");
  }
  verdict.NeedFloat("x", x);
  if (options.has_smooth) verdict.NeedFloat("smooth_scales", smooth_scales);
  if (options.has_group) verdict.NeedDType("group_index", group_index, {DType::kInt32, DType::kInt64});
  verdict.NeedRank("x", x, 2);
  if (options.has_group) verdict.NeedRank("group_index", group_index, 1, 1);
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

// The rule on the values of group_index, for callers that can read them.
template <typename Index>
std::string CheckGroupIndex(const Index* ends, const DynamicQuantProblem& problem) {
  const std::string rule =
      "; it must hold each expert's cumulative end row, never decreasing and ending at " +
      std::to_string(problem.rows);
  Verdict verdict("dynamic_quant");
  int64_t previous = 0;
  for (int64_t e = 0; e < problem.experts && !verdict.Failed(); previous = ends[e++]) {
    if (ends[e] >= previous) continue;
    verdict.Refuse("group_index falls from " + std::to_string(previous) + " to " + std::to_string(ends[e]) +
                   " at entry " + std::to_string(e) + rule);
  }
  if (previous != problem.rows) verdict.Refuse("group_index ends at " + std::to_string(previous) + rule);
  return verdict.Error();
}

}  // namespace ms_ops

#endif  // MS_OPS_OP_HOST_DYNAMIC_QUANT_SHAPES_H_
