// The shape rules of quant_matmul.
#pragma once

#include <algorithm>

#include "signature.h"

namespace ms_ops {

// y[rows, channels] = x[rows, depth] times weight[experts, channels, depth], counted in values.
struct QuantMatmulProblem {
  DType x_type;
  DType code_type;  // kInt8, or kInt4 whatever holds it.
  DType scale_type, bias_type, group_type, out_type;
  bool has_offset, has_bias, has_token_scale, has_group, has_smooth;
  int64_t experts, rows, channels, depth;
  int64_t group_size;  // At least 1, and unless depth is 0 at most depth.
  int64_t groups;      // 0 if depth is.

  // Whether x is int8, or is rounded to that.
  inline __attribute__((always_inline)) bool HasInt8Rows() const {
    return x_type == DType::kInt8 || has_smooth;
  }
};

// With more int8 products than this, their sum could overflow int32.
constexpr int64_t kMostInt8Depth = (1 << 17) - 1;

inline Shape QuantMatmulCall::YShape() const { return WithTail(x.shape, 1, {weight.FromEnd(2)}); }

namespace quant_matmul_rules {

// Returns the size of a group.
inline int64_t CheckScale(const TensorSpec& scale, Shape channels, int64_t depth, int64_t size,
                          Verdict* verdict) {
  const auto depth_text = [=] { return "K = " + std::to_string(depth); };
  const int rank = static_cast<int>(channels.size());
  verdict->NeedRank("scale", scale, rank, rank + 1);
  if (scale.Rank() == rank) {
    verdict->NeedShape("scale", scale, channels, "one per channel");
    if (size > 0 && size < depth) {
      verdict->RefuseShape(
          "scale", scale,
          "be per group, since group_size " + std::to_string(size) + " splits " + depth_text());
    }
    return depth;
  }
  const int64_t groups = size > 0 ? depth / size + (depth % size != 0) : scale.FromEnd(1);
  if (size == 0 && depth > 0 && (groups <= 0 || depth % groups != 0)) {
    verdict->RefuseShape(
        "scale", scale,
        "have a number of groups that divides " + depth_text() + ", unless group_size is given");
  }
  channels.push_back(groups);
  verdict->NeedShape("scale", scale, channels, "one per channel and group");
  return size > 0 ? std::min(size, depth) : depth / std::max<int64_t>(groups, 1);
}

}  // namespace quant_matmul_rules

inline std::string Describe(const QuantMatmulCall& call, QuantMatmulProblem* problem) {
  const TensorSpec &x = call.x, &weight = call.weight;
  const QuantMatmulOptions& options = call.options;
  Verdict verdict(QuantMatmulCall::Name());
  if (!options.int4) verdict.NeedDType("weight", weight, {DType::kInt8});
  if (options.has_token_scale && IsFloat(x.dtype)) {
    verdict.Refuse("token_scale is given; it must be None, as x is " + std::string(NameOf(x.dtype)) +
                   " and not int8");
  }
  if (options.has_smooth && x.dtype == DType::kInt8) {
    verdict.Refuse("smooth_scales is given; it must be None, as x is int8 already");
  }
  verdict = call.Check(verdict);
  verdict.NeedRank("x", x, options.has_group ? 2 : 1, options.has_group ? 2 : kMaxRank);
  verdict.NeedRank("weight", weight, 2 + options.has_group, 2 + options.has_group);
  if (verdict.Failed()) return verdict.Error();

  const Shape channels = WithTail(weight.shape, 1);
  if (options.has_group) {
    verdict.NeedShape("group_index", call.group_index, {channels[0]}, "an end row for each expert");
    if (channels[0] == 0) verdict.RefuseShape("weight", weight, "hold at least one expert");
  }
  const int64_t depth = weight.FromEnd(1) * (!options.int4 ? 1 : weight.dtype == DType::kInt32 ? 8 : 2);
  verdict.NeedShape("x", x, WithTail(x.shape, 1, {depth}), "with the K of weight");
  if ((x.dtype == DType::kInt8 || options.has_smooth) && depth > kMostInt8Depth) {
    verdict.RefuseShape("x", x,
                        "have a last axis of at most " + std::to_string(kMostInt8Depth) + " for int8");
  }
  const int64_t group_size =
      quant_matmul_rules::CheckScale(call.scale, channels, depth, options.group_size, &verdict);
  if (options.has_offset) verdict.NeedShape("offset", call.offset, call.scale.shape, "the shape of scale");
  if (options.has_bias) verdict.NeedShape("bias", call.bias, channels, "one per channel");
  if (options.has_token_scale) {
    verdict.NeedShape("token_scale", call.token_scale, WithTail(x.shape, 1), "one per row of x");
  }
  if (options.has_smooth) {
    verdict.NeedShape("smooth_scales", call.smooth_scales, WithTail(channels, 1, {depth}),
                      "one per value along K");
  }

  problem->x_type = x.dtype;
  problem->code_type = options.int4 ? DType::kInt4 : DType::kInt8;
  problem->scale_type = call.scale.dtype;
  problem->bias_type = call.bias.dtype;
  problem->group_type = call.group_index.dtype;
  problem->out_type = options.out_type;
  problem->has_offset = options.has_offset;
  problem->has_bias = options.has_bias;
  problem->has_token_scale = options.has_token_scale;
  problem->has_group = options.has_group;
  problem->has_smooth = options.has_smooth;
  problem->experts = options.has_group ? channels[0] : 1;
  problem->rows = CountOf(WithTail(x.shape, 1));
  problem->channels = channels.back();
  problem->depth = depth;
  problem->group_size = std::max<int64_t>(1, group_size);
  problem->groups = (depth + problem->group_size - 1) / problem->group_size;
  return verdict.Error();
}

inline std::string CheckValues(const QuantMatmulProblem& problem, const void* const* inputs) {
  Verdict verdict(QuantMatmulCall::Name());
  if (problem.has_group) verdict.NeedGroupIndex(inputs[6], problem.group_type, problem.experts, problem.rows);
  return verdict.Error();
}

}  // namespace ms_ops
