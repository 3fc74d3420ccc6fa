// quant_matmul for the extensions that multiply bytes.
#pragma once

#include "op_cpu/runtime/schedule.h"
#include "op_host/quant_matmul/shapes.h"

namespace ms_ops::cpu {

using QuantMatmulKernel = void(const Schedule&, const QuantMatmulProblem&, const void*, const void*,
                               const void*, const void*, const void*, const float*, const void*, const float*,
                               void*);

// Each is defined only if the compiler has its extension: see CMakeLists.txt.
extern QuantMatmulKernel *const avx512_vnni_matmul, *const avx2_vnni_matmul, *const neon_dot_matmul;

}  // namespace ms_ops::cpu
