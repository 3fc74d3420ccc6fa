// The shape rules of anti_quant, and of dynamic_dequant, which runs on the same kernels.
#pragma once

#include <algorithm>

#include "signature.h"

namespace ms_ops {

// Which scale belongs to value [b, r, c]. Add b * scale_batch_stride to the index.
enum class ScaleLayout : int32_t {
  kPerTensor,   // scale[0]. The problem is one batch of one row.
  kAcrossRows,  // scale[r / group_size, c] of [groups, columns]
  kAlongRows,   // scale[r, c / group_size] of [rows, groups]
};

// x and y as [batches, rows, columns], counted in values. With int4 codes, columns is even.
struct AntiQuantProblem {
  DType code_type;  // kInt4 whatever holds it, kInt8, or an 8-bit float.
  DType scale_type, out_type;
  bool has_offset;
  bool subtract_offset;
  ScaleLayout layout;
  int64_t batches, rows, columns;
  int64_t group_size;  // At least 1, and unless x is empty at most the axis that it divides.
  int64_t groups;
  int64_t scale_batch_stride;  // 0 when all batches share their scales.
};

inline Shape AntiQuantCall::YShape() const {
  if (!options.int4 || x.FromEnd(1) < 0) return x.shape;
  return WithTail(x.shape, 1, {x.FromEnd(1) * (x.dtype == DType::kInt32 ? 8 : 2)});
}

namespace anti_quant_rules {

inline void SetLayout(AntiQuantProblem* problem, ScaleLayout layout, const Shape& values, int64_t group_size,
                      bool scales_per_batch) {
  const bool along = layout == ScaleLayout::kAlongRows;
  problem->layout = layout;
  problem->columns = values.back();
  problem->rows = values.size() > 1 ? values[values.size() - 2] : 1;
  problem->batches = CountOf(WithTail(values, 2));
  const int64_t depth = along ? problem->columns : problem->rows;
  problem->group_size = std::max<int64_t>(1, group_size > 0 ? std::min(group_size, depth) : depth);
  problem->groups = (depth + problem->group_size - 1) / problem->group_size;
  problem->scale_batch_stride =
      scales_per_batch ? problem->groups * (along ? problem->rows : problem->columns) : 0;

  // Fold the batches into the rows where the scales allow it: kernels then fill their tiles across batches.
  const bool one_row_of_scales = !along && !scales_per_batch && problem->groups == 1;
  const bool scales_continue = scales_per_batch && (along || depth % problem->group_size == 0);
  if (!one_row_of_scales && !scales_continue) return;
  problem->rows *= problem->batches;
  if (one_row_of_scales) problem->group_size = std::max<int64_t>(1, problem->rows);
  if (scales_continue && !along) problem->groups *= problem->batches;
  problem->batches = 1;
  problem->scale_batch_stride = 0;
}

inline void SetPerTensor(AntiQuantProblem* problem, const Shape& values) {
  SetLayout(problem, ScaleLayout::kAlongRows, {CountOf(values)}, 0, false);
  problem->layout = ScaleLayout::kPerTensor;
}

inline void DescribeInverse(const Shape& values, const TensorSpec& scale, QuantMode mode, Verdict* verdict,
                            AntiQuantProblem* problem) {
  verdict->NeedShape("scale", scale, QuantScaleShape(values, mode),
                     "as dynamic_quant returns it in this mode");
  if (mode == QuantMode::kPerTensor) return SetPerTensor(problem, values);
  SetLayout(problem, mode == QuantMode::kPerToken ? ScaleLayout::kAlongRows : ScaleLayout::kAcrossRows,
            values, 0, true);
}

inline void DescribeScales(const Shape& values, const TensorSpec& scale, const AntiQuantOptions& options,
                           Verdict* verdict, AntiQuantProblem* problem) {
  const ScaleLayout layout = options.transpose ? ScaleLayout::kAlongRows : ScaleLayout::kAcrossRows;
  const int64_t rows = values.size() > 1 ? values[values.size() - 2] : 1;
  const int64_t depth = options.transpose ? values.back() : rows;
  const int64_t channels = options.transpose ? rows : values.back();
  const bool per_tensor = CountOf(scale.shape) == 1;

  if (per_tensor || scale.Rank() == 1) {
    if (!per_tensor) verdict->NeedShape("scale", scale, {channels}, "one per channel");
    if (options.group_size > 0 && options.group_size < depth) {
      verdict->RefuseShape("scale", scale,
                           "be per group, since group_size " + std::to_string(options.group_size) +
                               " splits K = " + std::to_string(depth));
    }
    return per_tensor ? SetPerTensor(problem, values) : SetLayout(problem, layout, values, 0, false);
  }

  if (values.size() < 2) return verdict->RefuseShape("scale", scale, "have rank 1 at most, as x does");
  int64_t groups = scale.FromEnd(options.transpose ? 1 : 2);
  int64_t group_size = options.group_size;
  if (group_size > 0) {
    groups = depth / group_size + (depth % group_size != 0);
  } else if (groups > 0 ? depth % groups == 0 : depth == 0) {
    group_size = groups > 0 ? depth / groups : 1;
  } else {
    return verdict->RefuseShape(
        "scale", scale,
        "have a number of groups that divides K = " + std::to_string(depth) + ", unless group_size is given");
  }
  const Shape leading = scale.Rank() > 2 ? values : Shape();
  verdict->NeedShape(
      "scale", scale,
      options.transpose ? WithTail(leading, 2, {channels, groups}) : WithTail(leading, 2, {groups, channels}),
      "one per group and channel");
  SetLayout(problem, layout, values, group_size, scale.Rank() > 2);
}

}  // namespace anti_quant_rules

inline std::string Describe(const AntiQuantCall& call, AntiQuantProblem* problem) {
  const TensorSpec &x = call.x, &scale = call.scale;
  const AntiQuantOptions& options = call.options;
  const bool inverse = options.inverts != 0;
  const char* const codes = inverse ? "y" : "x";
  Verdict verdict(inverse ? "dynamic_dequant" : "anti_quant");
  if (options.int4) {
    verdict.NeedDType(codes, x, {DType::kInt8, DType::kInt32, DType::kInt4});
  } else {
    verdict.NeedDType(codes, x, {DType::kInt8, DType::kFloat8E4M3, DType::kFloat8E5M2, DType::kHiFloat8});
  }
  verdict = call.Check(verdict);
  verdict.NeedRank(codes, x, inverse || options.transpose ? 2 : 1);
  verdict.NeedRank("scale", scale, 0);
  if (verdict.Failed()) return verdict.Error();

  const Shape values = call.YShape();
  problem->code_type = options.int4 ? DType::kInt4 : x.dtype;
  problem->scale_type = scale.dtype;
  problem->out_type = options.out_type;
  problem->has_offset = options.has_offset;
  problem->subtract_offset = inverse;
  if (inverse) {
    anti_quant_rules::DescribeInverse(values, scale, static_cast<QuantMode>(options.inverts), &verdict,
                                      problem);
  } else {
    anti_quant_rules::DescribeScales(values, scale, options, &verdict, problem);
  }
  if (options.has_offset) verdict.NeedShape("offset", call.offset, scale.shape, "the shape of scale");
  return verdict.Error();
}

}  // namespace ms_ops
