// The CPU kernels. Each takes a problem that Describe() accepted, possibly an empty one, and contiguous
// buffers of any alignment. An optional input that the problem lacks is not read.
#ifndef MS_OPS_OP_CPU_KERNELS_H_
#define MS_OPS_OP_CPU_KERNELS_H_

#include "op_host/anti_quant/shapes.h"
#include "op_host/dequantize/shapes.h"
#include "op_host/dynamic_quant/shapes.h"
#include "op_host/hc_post/shapes.h"
#include "op_host/masked_scale/shapes.h"

namespace ms_ops::cpu {

// group_index has passed CheckGroupIndex().
void DynamicQuant(const DynamicQuantProblem& problem, const void* x, const void* smooth_scales,
                  const void* group_index, void* y, float* scale, float* offset);

void Dequantize(const DequantizeProblem& problem, const void* x, const float* min_range,
                const float* max_range, void* y);

void MaskedScale(const MaskedScaleProblem& problem, const void* x, const void* mask, void* y);

void AntiQuant(const AntiQuantProblem& problem, const void* x, const void* scale, const void* offset,
               void* y);

void HcPost(const HcPostProblem& problem, const void* x, const void* residual, const void* post,
            const void* comb, void* y);

}  // namespace ms_ops::cpu

#endif  // MS_OPS_OP_CPU_KERNELS_H_
