// quant_matmul alone, compiled once more for each extension that multiplies bytes. No other kernel gains.
#include "op_cpu/byte_dots.h"

#include "op_cpu/quant_matmul/kernel.h"

namespace ms_ops::cpu {

QuantMatmulKernel* const MS_OPS_ISA_KERNEL = MS_OPS_ISA::QuantMatmul;

}  // namespace ms_ops::cpu
