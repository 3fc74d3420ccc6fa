// The kernels of one instruction set. kernel_table.cpp is compiled once for each.
#pragma once

#include "op_cpu/operators.h"
#include "op_cpu/runtime/schedule.h"

namespace ms_ops::cpu {

// Each takes a problem that Describe() and CheckValues() accepted, possibly an empty one, and contiguous
// buffers of any alignment. An optional input that the problem lacks is not read.
struct KernelTable {
#define MS_OPS_POINTER(Op, op, ...) void (*op)(const Schedule&, const Op##Problem&, __VA_ARGS__);
  MS_OPS_OPERATORS(MS_OPS_POINTER)
};

extern const KernelTable avx512_kernels, avx2_kernels, neon_kernels, portable_kernels;

}  // namespace ms_ops::cpu
