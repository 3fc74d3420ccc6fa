// Generated from ms_ops/_ops/hc_post/declaration.py by `python -m ms_ops._tools.generate`.
// clang-format off
#pragma once

#include "../common/signature.h"

namespace ms_ops {

struct HcPostCall {
  using Problem = struct HcPostProblem;
  TensorSpec x, residual, post, comb;
  static std::vector<size_t> Updated() { return {}; }
  static constexpr int kMaxStreams = 16;

  static const char* Name() { return "hc_post"; }
  static DTypeRows Rows() {
    return Combine({FloatTypes(), FloatTypes()}, {0, 0, 1, 1, 0});
  }
  template <typename Visitor>
  void Visit(Visitor&& visitor) {
    visitor.Input("x", x);
    visitor.Input("residual", residual);
    visitor.Input("post", post);
    visitor.Input("comb", comb);
  }
  Verdict Check(Verdict verdict = Verdict(Name())) const {
    verdict.NeedDType("x", x, FloatTypes());
    verdict.NeedDType("residual", residual, {x.dtype});
    verdict.NeedDType("post", post, FloatTypes());
    verdict.NeedDType("comb", comb, {post.dtype});
    verdict.NeedRank("x", x, 1, 7);
    verdict.NeedRank("residual", residual, 2, 8);
    verdict.NeedShape("residual", residual, WithTail(x.shape, 1, {residual.FromEnd(2), x.FromEnd(1)}),
        "n streams shaped like x");
    verdict.NeedExtent("residual", residual, 2, 1, 16, "streams");
    verdict.NeedShape("post", post, WithTail(x.shape, 1, {residual.FromEnd(2)}),
        "a gate per token and stream");
    verdict.NeedShape("comb", comb, WithTail(x.shape, 1, {residual.FromEnd(2), residual.FromEnd(2)}),
        "an n by n matrix per token");
    return verdict;
  }
  std::array<OutputSpec, 1> Outputs() const {
    return {{{"y", x.dtype, residual.shape}}};
  }
};

}  // namespace ms_ops
