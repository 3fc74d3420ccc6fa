// SwiGLU, ending in floats.
#pragma once

#include "op_cpu/rowwise/gate.h"
#include "op_host/swiglu/shapes.h"

namespace ms_ops::cpu::MS_OPS_ISA {

inline void Swiglu(const Schedule& schedule, const SwigluProblem& p, const void* x, void* y) {
  Gate<FloatEnding>(schedule, p, {x, nullptr, nullptr}, {y});
}

}  // namespace ms_ops::cpu::MS_OPS_ISA
