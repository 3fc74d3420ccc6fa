// Generated from ms_ops/_ops/swiglu_quant/declaration.py by `python -m ms_ops._tools.generate`.
// clang-format off
#pragma once

#include "../common/signature.h"

namespace ms_ops {

struct SwigluQuantOptions {
  bool has_smooth;
  bool has_group;
  float limit;
};

struct SwigluQuantCall {
  using Problem = struct SwigluQuantProblem;
  TensorSpec x, smooth_scales, group_index;
  SwigluQuantOptions options;
  static std::vector<size_t> Updated() { return {}; }
  inline Shape YShape() const;  // In shapes.h.

  static const char* Name() { return "swiglu_quant"; }
  static DTypeRows Rows() {
    return Combine({FloatTypes(), FloatTypes(), {DType::kInt32, DType::kInt64}, {DType::kInt8},
        {DType::kFloat32}}, {0, 1, 2, 3, 4});
  }
  template <typename Visitor>
  void Visit(Visitor&& visitor) {
    visitor.Input("x", x);
    visitor.Input("smooth_scales", smooth_scales);
    visitor.Input("group_index", group_index);
    visitor.Attribute("has_smooth", options.has_smooth);
    visitor.Attribute("has_group", options.has_group);
    visitor.Attribute("limit", options.limit);
  }
  Verdict Check(Verdict verdict = Verdict(Name())) const {
    verdict.NeedDType("x", x, FloatTypes());
    if (options.has_smooth) verdict.NeedDType("smooth_scales", smooth_scales, FloatTypes());
    if (options.has_group) verdict.NeedDType("group_index", group_index, {DType::kInt32, DType::kInt64});
    verdict.NeedRank("x", x, 1, 8);
    if (options.has_group) verdict.NeedRank("group_index", group_index, 1, 1);
    return verdict;
  }
  std::array<OutputSpec, 2> Outputs() const {
    return {{{"y", DType::kInt8, YShape()}, {"scale", DType::kFloat32, WithTail(x.shape, 1, {})}}};
  }
};

}  // namespace ms_ops
