// Schedules each call, and hands it to the active instruction set.
#include "op_cpu/kernels.h"

#include "op_cpu/runtime/processor.h"
#include "op_cpu/runtime/settings.h"

namespace ms_ops::cpu {
namespace {

// About 10 us of work, which is what waking a thread takes.
constexpr int64_t kChunkBytes = 128 << 10;
// A smaller output may still be in the last-level cache when the next operator reads it.
constexpr int64_t kStreamingBytes = 8 << 20;

template <typename Kernel, typename... Arguments>
void Launch(Kernel KernelTable::* kernel, DType out_type, int64_t out_count, const Arguments&... arguments) {
  const Schedule schedule{ThreadCount(), kChunkBytes, out_count / 8 * BitsOf(out_type) >= kStreamingBytes};
  const IeeeFloatScope ieee;
  (ActiveInstructionSet().kernels->*kernel)(schedule, arguments...);
}

}  // namespace

void DynamicQuant(const DynamicQuantProblem& p, const void* x, const void* smooth_scales,
                  const void* group_index, void* y, float* scale, float* offset) {
  Launch(&KernelTable::dynamic_quant, p.code_type, p.batches * p.rows * p.columns, p, x, smooth_scales,
         group_index, y, scale, offset);
}

void Dequantize(const DequantizeProblem& p, const void* x, const float* min_range, const float* max_range,
                void* y) {
  Launch(&KernelTable::dequantize, p.out_type, p.count, p, x, min_range, max_range, y);
}

void MaskedScale(const MaskedScaleProblem& p, const void* x, const void* mask, void* y) {
  Launch(&KernelTable::masked_scale, p.x_type, p.count, p, x, mask, y);
}

void AntiQuant(const AntiQuantProblem& p, const void* x, const void* scale, const void* offset, void* y) {
  Launch(&KernelTable::anti_quant, p.out_type, p.batches * p.rows * p.columns, p, x, scale, offset, y);
}

void HcPost(const HcPostProblem& p, const void* x, const void* residual, const void* post, const void* comb,
            void* y) {
  Launch(&KernelTable::hc_post, p.value_type, p.tokens * p.streams * p.columns, p, x, residual, post, comb,
         y);
}

}  // namespace ms_ops::cpu
