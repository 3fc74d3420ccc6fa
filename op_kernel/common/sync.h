// Ordering between a core's pipes, where no queue provides it.
#pragma once

#include "chip.h"

namespace ms_ops {

constexpr uint8_t kWithinBlock = 2;  // The mode of a flag between a block's cube core and its vector cores.

// The event's second pipe waits for all that has been issued to its first.
template <HardEvent kEvent>
__aicore__ inline void Sync() {
  const auto id = static_cast<event_t>(GetTPipePtr()->FetchEventID(kEvent));
  AscendC::SetFlag<kEvent>(id);
  AscendC::WaitFlag<kEvent>(id);
}

// Goes between two vector calls that touch the same bytes, unless both only read them.
__aicore__ inline void VectorBarrier() { AscendC::PipeBarrier<PIPE_V>(); }

}  // namespace ms_ops
