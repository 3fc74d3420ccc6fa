// The arithmetic that anti_quant and dequantize share, on local tensors:
//
//   Apply(y, x, terms, grid, scratch)    y = (x + shift) * step + base
//
// Each step rounds to float32, and then y is rounded once. x holds integers, or on 950 also 8-bit floats. The
// terms must be ready: the caller puts a VectorBarrier() after writing them, and a NonSaturatingScope around
// all. Each row, and each group along a row, begins on a multiple of 8 values, and on 950 on a block of x and
// of y.
#ifndef MS_OPS_OP_KERNEL_AFFINE_APPLY_H_
#define MS_OPS_OP_KERNEL_AFFINE_APPLY_H_

#include "../common/chip.h"

#if MS_OPS_HAS_REGISTERS
#include "apply_registers.h"
#else
#include "apply_tensors.h"
#endif

#endif  // MS_OPS_OP_KERNEL_AFFINE_APPLY_H_
