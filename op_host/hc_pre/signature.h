// Generated from ms_ops/_ops/hc_pre/declaration.py by `python -m ms_ops._tools.generate`.
// clang-format off
#pragma once

#include "../common/signature.h"

namespace ms_ops {

struct HcPreOptions {
  int64_t iterations;
  float epsilon;
  float floor;
};

struct HcPreCall {
  using Problem = struct HcPreProblem;
  TensorSpec residual, weight, gain, bias;
  HcPreOptions options;
  static std::vector<size_t> Updated() { return {}; }
  static constexpr int kMaxStreams = 16;

  static const char* Name() { return "hc_pre"; }
  static DTypeRows Rows() {
    return Combine({FloatTypes(), {DType::kFloat32}}, {0, 1, 1, 1, 0, 1, 1});
  }
  template <typename Visitor>
  void Visit(Visitor&& visitor) {
    visitor.Input("residual", residual);
    visitor.Input("weight", weight);
    visitor.Input("gain", gain);
    visitor.Input("bias", bias);
    visitor.Attribute("iterations", options.iterations);
    visitor.Attribute("epsilon", options.epsilon);
    visitor.Attribute("floor", options.floor);
  }
  Verdict Check(Verdict verdict = Verdict(Name())) const {
    verdict.NeedOption("iterations", options.iterations, options.iterations >= 0);
    verdict.NeedMagnitude("epsilon", options.epsilon);
    verdict.NeedMagnitude("floor", options.floor);
    verdict.NeedDType("residual", residual, FloatTypes());
    verdict.NeedDType("weight", weight, {DType::kFloat32});
    verdict.NeedDType("gain", gain, {DType::kFloat32});
    verdict.NeedDType("bias", bias, {DType::kFloat32});
    verdict.NeedRank("residual", residual, 2, 8);
    verdict.NeedExtent("residual", residual, 2, 1, 16, "streams");
    return verdict;
  }
  std::array<OutputSpec, 3> Outputs() const {
    return {{{"x", residual.dtype, WithTail(residual.shape, 2, {residual.FromEnd(1)})}, {"post",
        DType::kFloat32, WithTail(residual.shape, 2, {residual.FromEnd(2)})}, {"comb", DType::kFloat32,
        WithTail(residual.shape, 2, {residual.FromEnd(2), residual.FromEnd(2)})}}};
  }
};

}  // namespace ms_ops
