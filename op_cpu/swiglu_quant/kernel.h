// SwiGLU, ending in codes.
#pragma once

#include "op_cpu/rowwise/gate.h"
#include "op_host/swiglu_quant/shapes.h"

namespace ms_ops::cpu::MS_OPS_ISA {

inline void SwigluQuant(const Schedule& schedule, const SwigluQuantProblem& p, const void* x,
                        const void* smooth_scales, const void* group_index, void* y, float* scale) {
  Gate<CodeEnding>(schedule, p, {x, smooth_scales, group_index}, {y, scale});
}

}  // namespace ms_ops::cpu::MS_OPS_ISA
