// What TPipe manages: the buffers that UB is cut into, and the queues that lend them out.
#pragma once

#include <deque>
#include <vector>

#include "../include/ascendc/runtime.h"
#include "rules.h"

namespace sim {

class Core;

class PipeState {
 public:
  explicit PipeState(Core& core) : core_(core) {}

  bool alive() const { return object_ != nullptr; }
  void* object() const;
  void Create(void* object);
  // Waits for the flags of freed tensors, and takes all buffers back.
  void Reset();
  void Destroy();

  UbRef AddBuffer(int64_t bytes);
  UbRef StaticTensor(uint64_t address, uint64_t bytes);
  uint32_t AddQueue(Event filled, int32_t depth, int64_t buffers, int64_t bytes);

  UbRef Alloc(uint32_t queue);
  void Enqueue(uint32_t queue, UbRef tensor, Event event);
  UbRef Dequeue(uint32_t queue, UbRef tensor, Event event);
  void Free(uint32_t queue, UbRef tensor);
  void FreeAllEvents(uint32_t queue);
  int32_t Queued(uint32_t queue) { return QueueOf(queue).waiting.size(); }
  bool HasIdleBuffer(uint32_t queue);

  // Fails unless the kernel holds the tensor now.
  void RequireHeld(UbRef tensor) const;
  // The rest of the buffer that holds a UB address, from there on.
  UbRef TensorAt(uint64_t address) const;

 private:
  static constexpr uint16_t kStaticBuffer = 0xFFFF;
  static constexpr int kNoFlag = -1;

  enum class State : uint8_t { kFree, kHeld, kQueued, kReset };
  struct Buffer {
    uint32_t address, end;
    uint32_t queue;  // 0 for a TBuf.
    State state;
    uint16_t lease = 0;
    Event event{};  // With `flag`, what its last EnQue or FreeTensor set.
    int flag = kNoFlag;
    Origin last_step{};
  };
  struct Queue {
    Event filled;
    uint32_t depth, first, count, cursor = 0;
    bool holds_ids = true;
    std::deque<uint32_t> waiting{};
  };

  void RequireAlive() const;
  UbRef RefOf(uint32_t index) const;
  Queue& QueueOf(uint32_t handle);
  Buffer& HeldBuffer(uint32_t queue, UbRef tensor);
  void Signal(Buffer& buffer, Event event, State state);
  void AwaitSignal(Buffer& buffer);

  Core& core_;
  void* object_ = nullptr;
  Origin creation_;
  // Both keep what a Reset has ended, so that a stale handle is recognised.
  std::vector<Buffer> buffers_;
  std::vector<Queue> queues_;
  uint32_t first_live_buffer_ = 0, first_live_queue_ = 0, used_bytes_ = 0;
};

}  // namespace sim
