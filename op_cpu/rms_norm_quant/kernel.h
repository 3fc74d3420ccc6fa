// The norm, ending in codes.
#pragma once

#include "op_cpu/rowwise/norm.h"
#include "op_host/rms_norm_quant/shapes.h"

namespace ms_ops::cpu::MS_OPS_ISA {

inline void RmsNormQuant(const Schedule& schedule, const RmsNormQuantProblem& p, const void* x,
                         const void* gamma, const void* residual, const void* beta, const void* smooth_scales,
                         void* y, float* scale, void* total) {
  Normalise<CodeEnding>(schedule, p, {x, gamma, residual, beta, smooth_scales, total}, {y, scale});
}

}  // namespace ms_ops::cpu::MS_OPS_ISA
