// One or two buffers that one pipe fills and another empties, by turns. Unlike a TQue, it serves any two
// pipes.
#pragma once

#include "chip.h"
#include "split.h"

namespace ms_ops {

template <TPosition kPosition, HardEvent kFilled, HardEvent kEmptied>
class Slots {
 public:
  __aicore__ inline void Init(TPipe& pipe, uint32_t count, uint32_t bytes) {
    count_ = count;
    bytes_ = bytes;
    TBuf<kPosition> buffer;
    pipe.InitBuffer(buffer, count * bytes);
    memory_ = buffer.template Get<int8_t>();
    for (uint32_t slot = 0; slot < count; ++slot) {
      filled_[slot] = pipe.AllocEventID<kFilled>();
      emptied_[slot] = pipe.AllocEventID<kEmptied>();
    }
  }

  __aicore__ inline LocalTensor<int8_t> At(uint32_t slot) const { return memory_[slot * bytes_]; }

  // Each Begin returns its slot.
  __aicore__ inline uint32_t BeginFill() {
    if (fills_ >= count_) AscendC::WaitFlag<kEmptied>(emptied_[fills_ % count_]);
    return fills_ % count_;
  }
  __aicore__ inline void EndFill() { AscendC::SetFlag<kFilled>(filled_[fills_++ % count_]); }

  __aicore__ inline uint32_t BeginUse() {
    AscendC::WaitFlag<kFilled>(filled_[uses_ % count_]);
    return uses_ % count_;
  }
  __aicore__ inline void EndUse() { AscendC::SetFlag<kEmptied>(emptied_[uses_++ % count_]); }

  // A flag that is left set would reach the next kernel.
  __aicore__ inline void Finish(TPipe& pipe) {
    for (uint32_t slot = 0; slot < count_; ++slot) {
      if (slot < uses_) AscendC::WaitFlag<kEmptied>(emptied_[slot]);
      pipe.ReleaseEventID<kFilled>(filled_[slot]);
      pipe.ReleaseEventID<kEmptied>(emptied_[slot]);
    }
  }

 private:
  uint32_t count_, bytes_;
  uint64_t fills_ = 0, uses_ = 0;
  LocalTensor<int8_t> memory_;
  AscendC::TEventID filled_[kDoubleBuffer], emptied_[kDoubleBuffer];
};

}  // namespace ms_ops
