// The shape rules of hc_post. y has the shape and dtype of residual.
#ifndef MS_OPS_OP_HOST_HC_POST_SHAPES_H_
#define MS_OPS_OP_HOST_HC_POST_SHAPES_H_

#include "../common/shape.h"

namespace ms_ops {

constexpr int kMaxStreams = 16;

// x is [tokens, columns]; residual and y are [tokens, streams, columns]; post is [tokens, streams]; and comb
// is [tokens, streams, streams].
struct HcPostProblem {
  DType value_type, gate_type;
  int64_t tokens, streams, columns;
};

inline std::string Describe(const TensorSpec& x, const TensorSpec& residual, const TensorSpec& post,
                            const TensorSpec& comb, HcPostProblem* problem) {
  Verdict verdict("hc_post");
  verdict.NeedFloat("x", x);
  verdict.NeedDType("residual", residual, {x.dtype});
  verdict.NeedFloat("post", post);
  verdict.NeedDType("comb", comb, {post.dtype});
  verdict.NeedRank("x", x, 1, kMaxRank - 1);
  verdict.NeedRank("residual", residual, 2);
  if (verdict.Failed()) return verdict.Error();

  const int64_t streams = residual.FromEnd(2);
  const int64_t columns = x.FromEnd(1);
  verdict.NeedShape("residual", residual, WithTail(x.shape, 1, {streams, columns}),
                    "n streams shaped like x");
  if (streams < 1 || streams > kMaxStreams) verdict.RefuseShape("residual", residual, "hold 1 to 16 streams");
  verdict.NeedShape("post", post, WithTail(x.shape, 1, {streams}), "a gate per token and stream");
  verdict.NeedShape("comb", comb, WithTail(x.shape, 1, {streams, streams}), "an n by n matrix per token");
  *problem = {x.dtype, post.dtype, CountOf(WithTail(x.shape, 1)), streams, columns};
  return verdict.Error();
}

}  // namespace ms_ops

#endif  // MS_OPS_OP_HOST_HC_POST_SHAPES_H_
