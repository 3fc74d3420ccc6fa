// Makes all vector cores of a launch wait for each other, and for each other's stores.
#pragma once

#include "buffers.h"
#include "sync.h"

namespace ms_ops {

// 310P has no such barrier in hardware. There it takes a block of `flags` for each core, and as much UB.
class CoreBarrier {
 public:
#if MS_OPS_IS_310P
  __aicore__ inline void Init(TPipe& pipe, GM_ADDR flags, uint32_t cores) {
    count_ = cores * kPerBlock<int32_t>;
    flags_.SetGlobalBuffer(reinterpret_cast<__gm__ int32_t*>(flags));
    polled_ = Reserve<int32_t>(pipe, count_);
  }

  __aicore__ inline void Wait() {
    // The flags must start as zeros. The barrier posts a core's flag again if a later core wipes it.
    if (is_first_) {
      AscendC::Duplicate(polled_, 0, count_);
      Sync<HardEvent::V_MTE3>();
      AscendC::DataCopy(flags_, polled_, count_);
    }
    is_first_ = false;
    AscendC::SyncAll(flags_, polled_);
  }

 private:
  uint32_t count_;
  bool is_first_ = true;
  GlobalTensor<int32_t> flags_;
  LocalTensor<int32_t> polled_;
#else
  __aicore__ inline void Init(TPipe&, GM_ADDR, uint32_t) {}
  __aicore__ inline void Wait() { AscendC::SyncAll(); }
#endif
};

}  // namespace ms_ops
