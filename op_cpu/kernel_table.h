// The five kernels of one instruction set. kernel_table.cpp is compiled once for each.
#ifndef MS_OPS_OP_CPU_KERNEL_TABLE_H_
#define MS_OPS_OP_CPU_KERNEL_TABLE_H_

#include "op_cpu/kernels.h"
#include "op_cpu/runtime/schedule.h"

namespace ms_ops::cpu {

struct KernelTable {
  void (*dynamic_quant)(const Schedule&, const DynamicQuantProblem&, const void* x, const void* smooth_scales,
                        const void* group_index, void* y, float* scale, float* offset);
  void (*dequantize)(const Schedule&, const DequantizeProblem&, const void* x, const float* min_range,
                     const float* max_range, void* y);
  void (*masked_scale)(const Schedule&, const MaskedScaleProblem&, const void* x, const void* mask, void* y);
  void (*anti_quant)(const Schedule&, const AntiQuantProblem&, const void* x, const void* scale,
                     const void* offset, void* y);
  void (*hc_post)(const Schedule&, const HcPostProblem&, const void* x, const void* residual,
                  const void* post, const void* comb, void* y);
};

extern const KernelTable avx512_kernels, avx2_kernels, neon_kernels, portable_kernels;

}  // namespace ms_ops::cpu

#endif  // MS_OPS_OP_CPU_KERNEL_TABLE_H_
