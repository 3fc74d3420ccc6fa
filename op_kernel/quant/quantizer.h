// Quantizer<X, Code, kScalesPer> measures tiles in UB, derives their scales, and encodes them, for any
// kernel. It touches no global memory. X is a float type, and Code is int8_t, which also holds int4, or on
// 950 an 8-bit float. It needs a NonSaturatingScope.
//
//   Init(pipe, buffers, coding, has_factors)  Reserves its UB. `buffers` and `coding` must outlive it.
//   Take(x, extent, factors)                  Makes x, times the floats in `factors`, the current tile.
//   Measure()                                 Finds the tile's extremes.
//   Solve(scales, count)                      Turns extremes into scales and offsets, as coding.h says.
//   Encode(codes)                             Writes the tile's codes, at the tile's pitch.
//
// With a scale per row, each tile goes through those steps in turn. With one per region or per column, call
// StartRegion(), Take and Measure each tile, Solve once, and then Take and Encode each tile. High(), Low()
// and MeasureColumns() let several cores pool their extremes before Solve.
//
// Each step ends with the barrier that the next needs. x must stay in UB until Encode, unless kCopiesValues.
// Then the Quantizer has a tile of floats, Values(), and Adopt(extent) takes what a kernel has computed
// there.
#pragma once

#include "../common/chip.h"

#if MS_OPS_HAS_REGISTERS
#include "registers.h"
#else
#include "tensors.h"
#endif
