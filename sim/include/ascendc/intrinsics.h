// The layer under the API that shipped kernels reach into: the compiler's intrinsics, and AscendCUtils.
#pragma once

#include "copy.h"
#include "kernel.h"
#include "reduce.h"
#include "sync.h"

inline int64_t get_block_idx() { return AscendC::GetBlockIdx(); }
inline int64_t get_block_num() { return AscendC::GetBlockNum(); }
inline int64_t get_subblockid() { return AscendC::GetSubBlockIdx(); }
inline int64_t get_subblockdim() { return AscendC::GetSubBlockNum(); }

inline void pipe_barrier(pipe_t pipe, SIM_SITE) {
  sim::runtime::Require(pipe != PIPE_S, "a barrier on the scalar pipe", site);
  sim::runtime::PipeBarrier(static_cast<sim::Pipe>(pipe), site);
}
inline void set_flag(pipe_t from, pipe_t to, int32_t id, SIM_SITE) {
  sim::SetFlag(sim::EventOf(from, to, site), id, site);
}
inline void wait_flag(pipe_t from, pipe_t to, int32_t id, SIM_SITE) {
  sim::WaitFlag(sim::EventOf(from, to, site), id, site);
}

inline void set_mask_count(SIM_SITE) { AscendC::SetMaskCount(site); }
inline void set_mask_norm(SIM_SITE) { AscendC::SetMaskNorm(site); }
inline void set_vector_mask(uint64_t high, uint64_t low) { sim::runtime::SetMask(high, low); }
inline void set_atomic_none(SIM_SITE) { AscendC::SetAtomicNone(site); }
#define SIM_ATOMIC_INTRINSIC(name, Set, value) \
  inline void set_atomic_##name(SIM_SITE) { sim::runtime::Set(value, site); }
SIM_ATOMIC_INTRINSIC(add, SetAtomicOp, sim::Op::kAdd)
SIM_ATOMIC_INTRINSIC(max, SetAtomicOp, sim::Op::kMax)
SIM_ATOMIC_INTRINSIC(min, SetAtomicOp, sim::Op::kMin)
SIM_ATOMIC_INTRINSIC(s8, SetAtomicType, sim::Type::kInt8)
SIM_ATOMIC_INTRINSIC(s16, SetAtomicType, sim::Type::kInt16)
SIM_ATOMIC_INTRINSIC(s32, SetAtomicType, sim::Type::kInt32)
SIM_ATOMIC_INTRINSIC(f16, SetAtomicType, sim::Type::kHalf)
SIM_ATOMIC_INTRINSIC(bf16, SetAtomicType, sim::Type::kBfloat16)
SIM_ATOMIC_INTRINSIC(f32, SetAtomicType, sim::Type::kFloat)
#undef SIM_ATOMIC_INTRINSIC

// With `accumulate` the sum of all repeats goes to get_acc_val, and dst may be null.
template <typename T>
void vcadd(std::add_pointer_t<T> dst, T* src, int32_t repeats, int32_t dstRepStride, int32_t srcBlkStride,
           int32_t srcRepStride, bool accumulate, SIM_SITE) {
  const auto operand = [=](T* pointer, int64_t block_stride, int64_t repeat_stride) {
    return sim::Operand{sim::runtime::TensorAt(pointer, site), sim::kTypeOf<T>, block_stride, repeat_stride};
  };
  sim::VectorCall call{sim::Op::kWholeReduceSum, site, sim::Mask(uint64_t{0}).Times<T, false>(repeats),
                       operand(accumulate ? src : dst, 1, dstRepStride),
                       operand(src, srcBlkStride, srcRepStride)};
  call.mode = static_cast<uint8_t>(AscendC::ReduceOrder::ORDER_ONLY_VALUE);
  accumulate ? sim::runtime::Accumulate(call) : sim::runtime::ReduceEachRepeat(call);
}

inline int64_t get_acc_val(SIM_SITE) { return sim::runtime::Accumulator(site); }

namespace AscendC {

struct AscendCUtils {
  static int32_t GetBitSize(int32_t byteSize) { return byteSize * ONE_BYTE_BIT_SIZE; }
  static int32_t GetC0Size() { return DEFAULT_C0_SIZE; }
  static int32_t GetC0Count(int32_t dtypeSize) { return DEFAULT_C0_SIZE / dtypeSize; }
  static int32_t GetDefaultBlockNum() { return DEFAULT_BLK_NUM; }

  template <typename T, bool isSetMask = true>
  static void SetMask(uint64_t maskHigh, uint64_t maskLow) {
    if (isSetMask) SetVectorMask<T>(maskHigh, maskLow);
  }
  template <typename T, bool isSetMask = true>
  static void SetMask(int32_t len, SIM_SITE) {
    if (isSetMask) SetVectorMask<T>(len, site);
  }
  template <bool isSetMask = true>
  static void ResetMask() {
    if (isSetMask) AscendC::ResetMask();
  }
  template <typename T>
  static void SetMaskCount(SIM_SITE) {
    AscendC::SetMaskCount(site);
  }
  template <typename T>
  static void SetMaskNorm(SIM_SITE) {
    AscendC::SetMaskNorm(site);
  }
  // 1 keeps infinities and NaN, and 0 saturates.
  static void SetOverflow(uint64_t ctrlValue, SIM_SITE) { SetCtrlSpr<48, 48>(ctrlValue == 1, site); }
};

}  // namespace AscendC
