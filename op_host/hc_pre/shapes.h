// Reduces a call of hc_pre to a flat problem.
#pragma once

#include "signature.h"

namespace ms_ops {

// residual is [tokens, streams, columns], and weight [gates, streams * columns].
struct HcPreProblem {
  DType value_type;
  int64_t tokens, streams, columns, gates, iterations;
  float epsilon, floor;
};

inline std::string Describe(const HcPreCall& call, HcPreProblem* problem) {
  constexpr int64_t kMostIterations = 1000;
  const HcPreOptions& options = call.options;
  Verdict verdict = call.Check();
  if (options.iterations < 1 || options.iterations > kMostIterations) {
    verdict.Refuse("iterations is " + std::to_string(options.iterations) + "; it must be 1 to 1000");
  }
  if (verdict.Failed()) return verdict.Error();

  const int64_t n = call.residual.FromEnd(2), columns = call.residual.FromEnd(1), gates = n * (n + 2);
  verdict.NeedShape("weight", call.weight, {gates, n * columns}, "which is [n * (n + 2), n * D]");
  verdict.NeedShape("gain", call.gain, {3}, "one each for pre, post and comb");
  verdict.NeedShape("bias", call.bias, {gates}, "one for each row of weight");
  const int64_t tokens = CountOf(WithTail(call.residual.shape, 2));
  *problem = {call.residual.dtype,          tokens,       n, columns, gates, options.iterations,
              AtLeastTiny(options.epsilon), options.floor};
  return verdict.Error();
}

}  // namespace ms_ops
