// The arithmetic that anti_quant and dequantize share, on local tensors:
//
//   Apply(y, x, terms, grid, scratch)    y = (x + shift) * step + base
//
// Each step rounds to float32, and then y is rounded once. x holds integers, or on 950 also 8-bit floats.
// The caller puts a VectorBarrier() after writing the terms, and a NonSaturatingScope around it all.
//
// Each row, and each group along a row, begins on a multiple of 8 values. On 950 it begins on a block of x
// and of y, unless the grid is all groups of 32 along dense rows.
#pragma once

#include "../common/chip.h"

#if MS_OPS_HAS_REGISTERS
#include "apply_registers.h"
#else
#include "apply_tensors.h"
#endif
