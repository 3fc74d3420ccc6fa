// Generated from ms_ops/_ops/swiglu/declaration.py by `python -m ms_ops._tools.generate`.
// clang-format off
#pragma once

#include "../common/signature.h"

namespace ms_ops {

struct SwigluOptions {
  float limit;
};

struct SwigluCall {
  using Problem = struct SwigluProblem;
  TensorSpec x;
  SwigluOptions options;
  static std::vector<size_t> Updated() { return {}; }
  inline Shape YShape() const;  // In shapes.h.

  static const char* Name() { return "swiglu"; }
  static DTypeRows Rows() {
    return Combine({FloatTypes()}, {0, 0});
  }
  template <typename Visitor>
  void Visit(Visitor&& visitor) {
    visitor.Input("x", x);
    visitor.Attribute("limit", options.limit);
  }
  Verdict Check(Verdict verdict = Verdict(Name())) const {
    verdict.NeedDType("x", x, FloatTypes());
    verdict.NeedRank("x", x, 1, 8);
    return verdict;
  }
  std::array<OutputSpec, 1> Outputs() const {
    return {{{"y", x.dtype, YShape()}}};
  }
};

}  // namespace ms_ops
