// The saturation mode, which belongs to the core and outlives a kernel.
#pragma once

#include "chip.h"

namespace ms_ops {

// While one lives, narrowing to 16 bits keeps NaN and overflows to Inf, as on a CPU. Narrowing to codes
// saturates.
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
  __aicore__ inline NonSaturatingScope() : saved_(get_ctrl()) { SetModes(kKeepNonFinite); }
  __aicore__ inline ~NonSaturatingScope() { SetModes(saved_); }

 private:
  static constexpr int64_t kKeepNonFinite = int64_t{1} << 48, kWrapIntegers = int64_t{1} << 59;

  __aicore__ static inline void SetModes(int64_t bits) {
    constexpr int64_t kModes = kKeepNonFinite | kWrapIntegers;
    set_ctrl((get_ctrl() & ~kModes) | (bits & kModes));
  }

  int64_t saved_;
#endif
};

#if MS_OPS_HAS_REGISTERS
// The same for a kernel that casts whole tensors on 950. Those casts follow the core's mode.
class NonSaturatingTensors {
 public:
  __aicore__ inline NonSaturatingTensors() : saved_(AscendC::GetCtrlSpr<kModeBit, kModeBit>()) {
    AscendC::SetCtrlSpr<kModeBit, kModeBit>(1);
  }
  __aicore__ inline ~NonSaturatingTensors() { AscendC::SetCtrlSpr<kModeBit, kModeBit>(saved_); }

 private:
  static constexpr int8_t kModeBit = 48;
  int64_t saved_;
};
#else
using NonSaturatingTensors = NonSaturatingScope;
#endif

}  // namespace ms_ops
