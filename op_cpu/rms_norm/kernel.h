// The norm, ending in floats.
#pragma once

#include "op_cpu/rowwise/norm.h"
#include "op_host/rms_norm/shapes.h"

namespace ms_ops::cpu::MS_OPS_ISA {

inline void RmsNorm(const Schedule& schedule, const RmsNormProblem& p, const void* x, const void* gamma,
                    const void* residual, const void* beta, void* y, void* total) {
  Normalise<FloatEnding>(schedule, p, {x, gamma, residual, beta, nullptr, total}, {y});
}

}  // namespace ms_ops::cpu::MS_OPS_ISA
