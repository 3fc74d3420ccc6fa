// Generated from ms_ops/_ops/rms_norm_quant/declaration.py by `python -m ms_ops._tools.generate`.
// clang-format off
#pragma once

#include "../common/signature.h"

namespace ms_ops {

struct RmsNormQuantOptions {
  bool has_residual;
  bool has_beta;
  bool has_smooth;
  float epsilon;
};

struct RmsNormQuantCall {
  using Problem = struct RmsNormQuantProblem;
  TensorSpec x, gamma, residual, beta, smooth_scales;
  RmsNormQuantOptions options;
  static std::vector<size_t> Updated() { return {}; }
  inline Shape TotalShape() const;  // In shapes.h.

  static const char* Name() { return "rms_norm_quant"; }
  static DTypeRows Rows() {
    return Combine({FloatTypes(), FloatTypes(), FloatTypes(), FloatTypes(), {DType::kInt8},
        {DType::kFloat32}}, {0, 1, 0, 2, 3, 4, 5, 0});
  }
  template <typename Visitor>
  void Visit(Visitor&& visitor) {
    visitor.Input("x", x);
    visitor.Input("gamma", gamma);
    visitor.Input("residual", residual);
    visitor.Input("beta", beta);
    visitor.Input("smooth_scales", smooth_scales);
    visitor.Attribute("has_residual", options.has_residual);
    visitor.Attribute("has_beta", options.has_beta);
    visitor.Attribute("has_smooth", options.has_smooth);
    visitor.Attribute("epsilon", options.epsilon);
  }
  Verdict Check(Verdict verdict = Verdict(Name())) const {
    verdict.NeedMagnitude("epsilon", options.epsilon);
    verdict.NeedDType("x", x, FloatTypes());
    verdict.NeedDType("gamma", gamma, FloatTypes());
    if (options.has_residual) verdict.NeedDType("residual", residual, {x.dtype});
    if (options.has_beta) verdict.NeedDType("beta", beta, FloatTypes());
    if (options.has_smooth) verdict.NeedDType("smooth_scales", smooth_scales, FloatTypes());
    verdict.NeedRank("x", x, 1, 8);
    verdict.NeedShape("gamma", gamma, {x.FromEnd(1)}, "as long as the last axis of x");
    if (options.has_residual) verdict.NeedShape("residual", residual, WithTail(x.shape, 1, {x.FromEnd(1)}),
        "the shape of x");
    if (options.has_beta) verdict.NeedShape("beta", beta, {x.FromEnd(1)}, "as long as the last axis of x");
    if (options.has_smooth) verdict.NeedShape("smooth_scales", smooth_scales, {x.FromEnd(1)},
        "as long as the last axis of x");
    return verdict;
  }
  std::array<OutputSpec, 3> Outputs() const {
    return {{{"y", DType::kInt8, x.shape}, {"scale", DType::kFloat32, WithTail(x.shape, 1, {})}, {"total",
        x.dtype, TotalShape()}}};
  }
};

}  // namespace ms_ops
