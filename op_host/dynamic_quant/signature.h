// Generated from ms_ops/_ops/dynamic_quant/declaration.py by `python -m ms_ops._tools.generate`.
// clang-format off
#pragma once

#include "../common/signature.h"

namespace ms_ops {

struct DynamicQuantOptions {
  bool has_smooth;
  bool has_group;
  DType code_type;
  bool symmetric;
  QuantMode mode;
  float dtype_max;
};

struct DynamicQuantCall {
  using Problem = struct DynamicQuantProblem;
  TensorSpec x, smooth_scales, group_index;
  DynamicQuantOptions options;
  static std::vector<size_t> Updated() { return {}; }
  inline Shape YShape() const;  // In shapes.h.
  inline Shape ScaleShape() const;  // In shapes.h.
  inline Shape OffsetShape() const;  // In shapes.h.

  static const char* Name() { return "dynamic_quant"; }
  static DTypeRows Rows() {
    return Combine({FloatTypes(), FloatTypes(), {DType::kInt32, DType::kInt64}, {DType::kInt8,
        DType::kFloat8E4M3, DType::kFloat8E5M2, DType::kHiFloat8}, {DType::kFloat32}}, {0, 1, 2, 3, 4, 4});
  }
  template <typename Visitor>
  void Visit(Visitor&& visitor) {
    visitor.Input("x", x);
    visitor.Input("smooth_scales", smooth_scales);
    visitor.Input("group_index", group_index);
    visitor.Attribute("has_smooth", options.has_smooth);
    visitor.Attribute("has_group", options.has_group);
    visitor.Attribute("code_type", options.code_type);
    visitor.Attribute("symmetric", options.symmetric);
    visitor.Attribute("mode", options.mode);
    visitor.Attribute("dtype_max", options.dtype_max);
  }
  Verdict Check(Verdict verdict = Verdict(Name())) const {
    verdict.NeedChoice("code_type", options.code_type, {3, 5, 9, 10, 11});
    verdict.NeedChoice("mode", options.mode, {1, 2, 3});
    verdict.NeedDType("x", x, FloatTypes());
    if (options.has_smooth) verdict.NeedDType("smooth_scales", smooth_scales, FloatTypes());
    if (options.has_group) verdict.NeedDType("group_index", group_index, {DType::kInt32, DType::kInt64});
    verdict.NeedRank("x", x, 2, 8);
    if (options.has_group) verdict.NeedRank("group_index", group_index, 1, 1);
    return verdict;
  }
  std::array<OutputSpec, 3> Outputs() const {
    return {{{"y", StoredAs(options.code_type), YShape()}, {"scale", DType::kFloat32, ScaleShape()},
        {"offset", DType::kFloat32, OffsetShape()}}};
  }
};

}  // namespace ms_ops
