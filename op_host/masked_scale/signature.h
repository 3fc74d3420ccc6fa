// Generated from ms_ops/_ops/masked_scale/declaration.py by `python -m ms_ops._tools.generate`.
// clang-format off
#pragma once

#include "../common/signature.h"

namespace ms_ops {

struct MaskedScaleOptions {
  float scale;
};

struct MaskedScaleCall {
  using Problem = struct MaskedScaleProblem;
  TensorSpec x, mask;
  MaskedScaleOptions options;
  static std::vector<size_t> Updated() { return {}; }

  static const char* Name() { return "masked_scale"; }
  static DTypeRows Rows() {
    return Combine({FloatTypes(), {DType::kBool, DType::kUInt8, DType::kInt8, DType::kFloat16,
        DType::kBFloat16, DType::kFloat32}}, {0, 1, 0});
  }
  template <typename Visitor>
  void Visit(Visitor&& visitor) {
    visitor.Input("x", x);
    visitor.Input("mask", mask);
    visitor.Attribute("scale", options.scale);
  }
  Verdict Check(Verdict verdict = Verdict(Name())) const {
    verdict.NeedDType("x", x, FloatTypes());
    verdict.NeedDType("mask", mask, {DType::kBool, DType::kUInt8, DType::kInt8, DType::kFloat16,
        DType::kBFloat16, DType::kFloat32});
    verdict.NeedRank("x", x, 0, 8);
    verdict.NeedShape("mask", mask, x.shape, "the shape of x");
    return verdict;
  }
  std::array<OutputSpec, 1> Outputs() const {
    return {{{"y", x.dtype, x.shape}}};
  }
};

}  // namespace ms_ops
