// The saturation mode, which belongs to the core and outlives a kernel.
#ifndef MS_OPS_OP_KERNEL_COMMON_FLOAT_MODE_H_
#define MS_OPS_OP_KERNEL_COMMON_FLOAT_MODE_H_

#include "chip.h"

namespace ms_ops {

// While one lives, narrowing to 16 bits keeps NaN and overflows to Inf, as on a CPU.
class NonSaturatingScope {
 public:
#if MS_OPS_IS_310P
  // 310P always saturates.
  __aicore__ inline NonSaturatingScope() {}
#elif MS_OPS_HAS_REGISTERS
  // Without the override, each register Cast follows its own SatMode.
  __aicore__ inline NonSaturatingScope() : saved_(AscendC::GetCtrlSpr<kOverrideBit, kOverrideBit>()) {
    AscendC::SetCtrlSpr<kOverrideBit, kOverrideBit>(0);
  }
  __aicore__ inline ~NonSaturatingScope() { AscendC::SetCtrlSpr<kOverrideBit, kOverrideBit>(saved_); }

 private:
  static constexpr int8_t kOverrideBit = 60;
  int64_t saved_;
#else
  // CANN 8.1 has no SetCtrlSpr, so this calls the compiler's intrinsics beneath it.
  __aicore__ inline NonSaturatingScope() : saved_(get_ctrl()) { set_ctrl(saved_ | kKeepNonFinite); }
  __aicore__ inline ~NonSaturatingScope() {
    set_ctrl((get_ctrl() & ~kKeepNonFinite) | (saved_ & kKeepNonFinite));
  }

 private:
  static constexpr int64_t kKeepNonFinite = int64_t{1} << 48;
  int64_t saved_;
#endif
};

}  // namespace ms_ops

#endif  // MS_OPS_OP_KERNEL_COMMON_FLOAT_MODE_H_
