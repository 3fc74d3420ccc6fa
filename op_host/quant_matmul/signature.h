// Generated from ms_ops/_ops/quant_matmul/declaration.py by `python -m ms_ops._tools.generate`.
// clang-format off
#pragma once

#include "../common/signature.h"

namespace ms_ops {

struct QuantMatmulOptions {
  bool has_offset;
  bool has_bias;
  bool has_token_scale;
  bool has_group;
  bool has_smooth;
  int64_t group_size;
  bool int4;
  DType out_type;
};

struct QuantMatmulCall {
  using Problem = struct QuantMatmulProblem;
  TensorSpec x, weight, scale, offset, bias, token_scale, group_index, smooth_scales;
  QuantMatmulOptions options;
  static std::vector<size_t> Updated() { return {}; }
  inline Shape YShape() const;  // In shapes.h.

  static const char* Name() { return "quant_matmul"; }
  static DTypeRows Rows() {
    return Combine({{DType::kFloat16, DType::kBFloat16, DType::kFloat32, DType::kInt8}, {DType::kInt8,
        DType::kInt32, DType::kInt4}, FloatTypes(), FloatTypes(), {DType::kFloat32}, {DType::kInt32,
        DType::kInt64}, FloatTypes()}, {0, 1, 2, 2, 3, 4, 5, 4, 6});
  }
  template <typename Visitor>
  void Visit(Visitor&& visitor) {
    visitor.Input("x", x);
    visitor.Input("weight", weight);
    visitor.Input("scale", scale);
    visitor.Input("offset", offset);
    visitor.Input("bias", bias);
    visitor.Input("token_scale", token_scale);
    visitor.Input("group_index", group_index);
    visitor.Input("smooth_scales", smooth_scales);
    visitor.Attribute("has_offset", options.has_offset);
    visitor.Attribute("has_bias", options.has_bias);
    visitor.Attribute("has_token_scale", options.has_token_scale);
    visitor.Attribute("has_group", options.has_group);
    visitor.Attribute("has_smooth", options.has_smooth);
    visitor.Attribute("group_size", options.group_size);
    visitor.Attribute("int4", options.int4);
    visitor.Attribute("out_type", options.out_type);
  }
  Verdict Check(Verdict verdict = Verdict(Name())) const {
    verdict.NeedOption("group_size", options.group_size, options.group_size >= 0);
    verdict.NeedChoice("out_type", options.out_type, {1, 2, 0});
    verdict.NeedDType("x", x, {DType::kFloat16, DType::kBFloat16, DType::kFloat32, DType::kInt8});
    verdict.NeedDType("weight", weight, {DType::kInt8, DType::kInt32, DType::kInt4});
    verdict.NeedDType("scale", scale, FloatTypes());
    if (options.has_offset) verdict.NeedDType("offset", offset, {scale.dtype});
    if (options.has_bias) verdict.NeedDType("bias", bias, FloatTypes());
    if (options.has_token_scale) verdict.NeedDType("token_scale", token_scale, {DType::kFloat32});
    if (options.has_group) verdict.NeedDType("group_index", group_index, {DType::kInt32, DType::kInt64});
    if (options.has_smooth) verdict.NeedDType("smooth_scales", smooth_scales, {DType::kFloat32});
    return verdict;
  }
  std::array<OutputSpec, 1> Outputs() const {
    return {{{"y", StoredAs(options.out_type), YShape()}}};
  }
};

}  // namespace ms_ops
