// Reduces a call of masked_scale to a flat problem.
#pragma once

#include "signature.h"

namespace ms_ops {

struct MaskedScaleProblem {
  DType x_type, mask_type;
  int64_t count;
  float scale;
};

inline std::string Describe(const MaskedScaleCall& call, MaskedScaleProblem* problem) {
  *problem = {call.x.dtype, call.mask.dtype, CountOf(call.x.shape), call.options.scale};
  return call.Check().Error();
}

}  // namespace ms_ops
