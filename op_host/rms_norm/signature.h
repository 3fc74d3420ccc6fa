// Generated from ms_ops/_ops/rms_norm/declaration.py by `python -m ms_ops._tools.generate`.
// clang-format off
#pragma once

#include "../common/signature.h"

namespace ms_ops {

struct RmsNormOptions {
  bool has_residual;
  bool has_beta;
  float epsilon;
};

struct RmsNormCall {
  using Problem = struct RmsNormProblem;
  TensorSpec x, gamma, residual, beta;
  RmsNormOptions options;
  static std::vector<size_t> Updated() { return {}; }
  inline Shape TotalShape() const;  // In shapes.h.

  static const char* Name() { return "rms_norm"; }
  static DTypeRows Rows() {
    return Combine({FloatTypes(), FloatTypes(), FloatTypes()}, {0, 1, 0, 2, 0, 0});
  }
  template <typename Visitor>
  void Visit(Visitor&& visitor) {
    visitor.Input("x", x);
    visitor.Input("gamma", gamma);
    visitor.Input("residual", residual);
    visitor.Input("beta", beta);
    visitor.Attribute("has_residual", options.has_residual);
    visitor.Attribute("has_beta", options.has_beta);
    visitor.Attribute("epsilon", options.epsilon);
  }
  Verdict Check(Verdict verdict = Verdict(Name())) const {
    verdict.NeedMagnitude("epsilon", options.epsilon);
    verdict.NeedDType("x", x, FloatTypes());
    verdict.NeedDType("gamma", gamma, FloatTypes());
    if (options.has_residual) verdict.NeedDType("residual", residual, {x.dtype});
    if (options.has_beta) verdict.NeedDType("beta", beta, FloatTypes());
    verdict.NeedRank("x", x, 1, 8);
    verdict.NeedShape("gamma", gamma, {x.FromEnd(1)}, "as long as the last axis of x");
    if (options.has_residual) verdict.NeedShape("residual", residual, WithTail(x.shape, 1, {x.FromEnd(1)}),
        "the shape of x");
    if (options.has_beta) verdict.NeedShape("beta", beta, {x.FromEnd(1)}, "as long as the last axis of x");
    return verdict;
  }
  std::array<OutputSpec, 2> Outputs() const {
    return {{{"y", x.dtype, x.shape}, {"total", x.dtype, TotalShape()}}};
  }
};

}  // namespace ms_ops
