// Adds the same 4096 floats again and again, at given UB addresses.
#include "common.h"

struct AddInUbTiling {
  uint32_t calls, src0, src1, dst, src0_block_stride, src0_repeat_stride;
};

extern "C" __global__ __aicore__ void add_in_ub(GM_ADDR tiling) {
  constexpr uint64_t kLanes = 64;
  constexpr uint8_t kRepeats = 64;
  constexpr uint32_t kUbBytes = 160 * 1024;
  REGISTER_TILING_DEFAULT(AddInUbTiling);
  GET_TILING_DATA(plan, tiling);
  TPipe pipe;
  Ub ub(pipe, kUbBytes);
  Duplicate(ub.At<float>(0), 0.0f, kUbBytes / sizeof(float));
  PipeBarrier<PIPE_ALL>();

  const BinaryRepeatParams strides(1, plan.src0_block_stride, 1, 8, plan.src0_repeat_stride, 8);
  for (uint32_t call = 0; call < plan.calls; ++call) {
    Add(ub.At<float>(plan.dst), ub.At<float>(plan.src0), ub.At<float>(plan.src1), kLanes, kRepeats, strides);
    // The published loop has no barrier, but its compiler may insert one: hence the two start-up readings.
    PipeBarrier<PIPE_V>();
  }
}
