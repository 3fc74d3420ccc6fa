// The saturation mode, which belongs to the core and outlives a kernel.
#pragma once

#include "chip.h"

namespace ms_ops {

// While one lives, narrowing to 16 bits keeps NaN and overflows to Inf, as on a CPU. Narrowing to codes
// saturates.
#if MS_OPS_HAS_REGISTERS
template <int8_t kBit, int64_t kValue>
class ControlBitScope {
 public:
  __aicore__ inline ControlBitScope() : saved_(AscendC::GetCtrlSpr<kBit, kBit>()) {
    AscendC::SetCtrlSpr<kBit, kBit>(kValue);
  }
  __aicore__ inline ~ControlBitScope() { AscendC::SetCtrlSpr<kBit, kBit>(saved_); }

 private:
  int64_t saved_;
};

constexpr int8_t kKeepNonFiniteBit = 48, kOverrideBit = 60;
// Without the override, each register Cast follows its own SatMode.
using NonSaturatingScope = ControlBitScope<kOverrideBit, 0>;
// The same for a kernel that casts whole tensors. Those casts follow the core's mode.
using NonSaturatingTensors = ControlBitScope<kKeepNonFiniteBit, 1>;
#else
class NonSaturatingScope {
 public:
#if MS_OPS_IS_310P
  // 310P always saturates.
  __aicore__ inline NonSaturatingScope() {}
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

using NonSaturatingTensors = NonSaturatingScope;
#endif

}  // namespace ms_ops
