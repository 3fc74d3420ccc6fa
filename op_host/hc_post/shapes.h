// Reduces a call of hc_post to a flat problem.
#pragma once

#include "signature.h"

namespace ms_ops {

constexpr int kMaxStreams = HcPostCall::kMaxStreams;

// x is [tokens, columns]; residual and y are [tokens, streams, columns]; post is [tokens, streams]; and comb
// is [tokens, streams, streams].
struct HcPostProblem {
  DType value_type, gate_type;
  int64_t tokens, streams, columns;
};

inline std::string Describe(const HcPostCall& call, HcPostProblem* problem) {
  *problem = {call.x.dtype, call.post.dtype, CountOf(WithTail(call.x.shape, 1)), call.residual.FromEnd(2),
              call.x.FromEnd(1)};
  return call.Check().Error();
}

}  // namespace ms_ops
