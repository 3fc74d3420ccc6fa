// The buffers that TPipe cuts a core's memories into, and the queues that lend them out.
#include <cinttypes>
#include <deque>
#include <utility>
#include <vector>

#include "device.h"

namespace sim {
namespace {

constexpr uint32_t kMaxBuffers = 64;

bool operator==(Event a, Event b) { return a.from == b.from && a.to == b.to; }

class PipeState final : public PipeCalls {
 public:
  explicit PipeState(Core& core) : core_(core) {}

  bool alive() const override { return object_ != nullptr; }
  void* object() const override {
    RequireAlive();
    return object_;
  }

  void Create(void* object) override {
    if (alive()) {
      Fail(rule::kQueueMisuse, "a kernel has one TPipe at a time, and %s is alive",
           creation_.ToString().c_str());
    }
    object_ = object;
    creation_ = core_.origin;
    core_.ResetModes();
  }

  void Reset() override {
    for (; first_live_buffer_ < buffers_.size(); ++first_live_buffer_) {
      Buffer& buffer = buffers_[first_live_buffer_];
      Settle(buffer);
      buffer.state = State::kReset;
      buffer.last_step = core_.origin;
    }
    for (int space = 0; space < kSpaceCount; ++space) core_.Forget(StartOf(Space(space)), used_[space]);
    first_live_queue_ = queues_.size();
    first_live_pool_ = pools_.size();
    used_ = {};
    own_buffers_ = 0;
    stack_is_popped_ = false;
    core_.ReleaseUb();
  }

  void Destroy(bool with_barrier) override {
    core_.origin = {"~TPipe", creation_.site};
    Reset();
    if (with_barrier) core_.Barrier(Pipe::kAll);
    core_.flags.RequireAllWaitedFor();
    core_.flags.RequireAllReleased();
    object_ = nullptr;
    placed_in_ = 0;
  }

  UbRef AddBuffer(Space space, int64_t bytes) override { return AddOwn(space, bytes, 0); }
  uint32_t Reserve(int64_t bytes) override { return Reserve(Space::kUb, bytes); }

  UbRef Stack() const override {
    RequireAlive();
    // CANN's stack ends where its scratch area begins.
    return {Used(Space::kUb), std::max(Used(Space::kUb), core_.chip.ub_usable_bytes), kStaticBuffer};
  }

  UbRef PopStack() override {
    stack_is_popped_ = true;
    return Stack();
  }

  uint32_t AddPool(uint32_t within, uint32_t address, uint32_t bytes, uint32_t most_buffers) override {
    if (within != kWholePipe) RequireInPool(PoolOf(within), address, bytes);
    pools_.push_back({address, address + WholeBlocks(bytes), most_buffers});
    return pools_.size();
  }

  UbRef AddToPool(uint32_t handle, uint32_t address, uint32_t bytes, uint32_t queue) override {
    Pool& pool = PoolOf(handle);
    RequireInPool(pool, address, bytes);
    if (++pool.buffers > pool.most_buffers) {
      Complain(rule::kBufferLimit, "the pool has room for %u buffers; its bufIDSize says how many",
               pool.most_buffers);
    }
    return Place(address, bytes, queue, handle);
  }

  void ResetPool(uint32_t handle) override {
    PoolOf(handle).buffers = 0;
    for (uint32_t i = first_live_buffer_; i < buffers_.size(); ++i) {
      Buffer& buffer = buffers_[i];
      if (buffer.pool != handle) continue;
      Settle(buffer);
      if (buffer.queue) queues_[buffer.queue - 1].holds_ids = false;
      core_.Forget(buffer.address, buffer.end - buffer.address);
    }
  }

  UbRef StaticTensor(Space space, uint64_t address, uint64_t bytes) override {
    if (Used(space) || (alive() && core_.strict)) ComplainOfBoth();
    if (alive()) placed_in_ |= SetOf(space);
    if (address % kBlockBytes) {
      Fail(rule::kAlignment, "%s 0x%" PRIx64 " is not on 32 bytes", NameOf(space), address);
    }
    core_.Claim(space, address + bytes);
    return {StartOf(space) + address, static_cast<uint32_t>(StartOf(space) + address + bytes), kStaticBuffer};
  }

  uint32_t AddQueue(Space space, Event filled, int32_t depth, int64_t buffers, int64_t bytes) override {
    const uint32_t queue = AddEmptyQueue(filled, depth, buffers);
    for (int64_t i = 0; i < buffers; ++i) AddOwn(space, bytes, queue);
    return queue;
  }

  uint32_t AddEmptyQueue(Event filled, int32_t depth, int64_t buffers) override {
    RequireRange(rule::kBufferLimit, "the number of buffers", buffers, 1, Flags::kIds);
    int64_t sharing = buffers;
    for (uint32_t i = first_live_queue_; i < queues_.size(); ++i) {
      if (queues_[i].holds_ids && queues_[i].filled == filled) sharing += queues_[i].count;
    }
    RequireRange(rule::kBufferLimit, "the number of queue buffers at this position", sharing, 1, Flags::kIds);
    queues_.push_back({filled, static_cast<uint32_t>(depth), static_cast<uint32_t>(buffers_.size())});
    return queues_.size();
  }

  UbRef Alloc(uint32_t handle) override {
    Queue& queue = QueueOf(handle);
    for (uint32_t tried = 0; tried < queue.count; ++tried) {
      const uint32_t index = queue.first + queue.cursor;
      queue.cursor = (queue.cursor + 1) % queue.count;
      Buffer& buffer = buffers_[index];
      if (buffer.state != State::kFree) continue;
      AwaitSignal(buffer);
      buffer.state = State::kHeld;
      buffer.last_step = core_.origin;
      ++buffer.lease;
      return RefOf(index);
    }
    const Buffer& oldest = buffers_[queue.first + queue.cursor];
    Fail(rule::kDeadlock, "none of the queue's %u buffers is free; the one at %s was last in %s", queue.count,
         DescribeLocal(oldest.address).c_str(), oldest.last_step.ToString().c_str());
  }

  void Enqueue(uint32_t handle, UbRef tensor, Event event) override {
    Buffer& buffer = HeldBuffer(handle, tensor);
    Queue& queue = QueueOf(handle);
    if (queue.depth && queue.waiting.size() == queue.depth) {
      Complain(rule::kQueueMisuse, "the queue is full at its depth of %u", queue.depth);
    }
    queue.waiting.push_back(tensor.buffer - 1);
    Signal(buffer, event, State::kQueued);
  }

  UbRef Dequeue(uint32_t handle, UbRef tensor, Event event) override {
    Queue& queue = QueueOf(handle);
    if (queue.waiting.empty()) Fail(rule::kQueueMisuse, "the queue is empty");
    const auto place = queue.depth
                           ? queue.waiting.begin()
                           : std::find(queue.waiting.begin(), queue.waiting.end(), tensor.buffer - 1u);
    if (place == queue.waiting.end()) {
      Fail(rule::kQueueMisuse, "the tensor at %s is not in the queue", DescribeLocal(tensor.address).c_str());
    }
    const uint32_t index = *place;
    queue.waiting.erase(place);
    Buffer& buffer = buffers_[index];
    if (!(buffer.event == event)) {
      Fail(rule::kDeadlock, "waits for flag %s, but %s set %s", NameOf(event).c_str(),
           buffer.last_step.ToString().c_str(), NameOf(buffer.event).c_str());
    }
    AwaitSignal(buffer);
    buffer.state = State::kHeld;
    buffer.last_step = core_.origin;
    return RefOf(index);
  }

  void Free(uint32_t handle, UbRef tensor) override {
    Buffer& buffer = HeldBuffer(handle, tensor);
    const Event filled = QueueOf(handle).filled;
    Signal(buffer, {filled.to, filled.from}, State::kFree);
    if (!core_.device.Waives(rule::kUseAfterFree)) core_.Forget(buffer.address, buffer.end - buffer.address);
  }

  void FreeAllEvents(uint32_t handle) override {
    Queue& queue = QueueOf(handle);
    for (uint32_t i = queue.first; i < queue.first + queue.count; ++i) {
      if (buffers_[i].state != State::kFree) {
        Fail(rule::kQueueMisuse, "the tensor at %s is not freed yet",
             DescribeLocal(buffers_[i].address).c_str());
      }
      AwaitSignal(buffers_[i]);
    }
    queue.holds_ids = false;
  }

  int32_t Queued(uint32_t queue) override { return QueueOf(queue).waiting.size(); }
  bool HasIdleBuffer(uint32_t handle) override {
    const Queue& queue = QueueOf(handle);
    const auto first = buffers_.begin() + queue.first;
    return std::any_of(first, first + queue.count,
                       [](const Buffer& buffer) { return buffer.state == State::kFree; });
  }

  void RequireHeld(UbRef tensor) const override {
    if (tensor.buffer == kStaticBuffer) return;
    if (tensor.buffer == 0 || tensor.buffer > buffers_.size()) {
      Fail(rule::kUbBounds, "a LocalTensor was never given memory");
    }
    const Buffer& buffer = buffers_[tensor.buffer - 1];
    if (buffer.lease != tensor.lease || buffer.state == State::kFree || buffer.state == State::kReset) {
      Complain(rule::kUseAfterFree, "the tensor at %s has been freed; its buffer's last step was %s",
               DescribeLocal(tensor.address).c_str(),
               buffer.last_step.call ? buffer.last_step.ToString().c_str() : "InitBuffer");
    }
    if (buffer.state == State::kQueued) {
      Complain(rule::kQueueMisuse, "the tensor at %s is in its queue since %s",
               DescribeLocal(tensor.address).c_str(), buffer.last_step.ToString().c_str());
    }
  }

  uint32_t EndOf(UbRef tensor) const override {
    const uint32_t end_of_memory = StartOf(tensor.space()) + core_.chip.BytesOf(tensor.space());
    return tensor.buffer == kStaticBuffer ? end_of_memory : buffers_[tensor.buffer - 1].end;
  }

  UbRef TensorAt(uint64_t address) const override {
    if (!Used(Space::kUb) && address < core_.ub.size()) return {address, core_.ub.size(), kStaticBuffer};
    // The buffers of pools may share memory. The one that the kernel holds is meant, or else the latest.
    UbRef tensor;
    for (uint32_t i = buffers_.size(); i-- > first_live_buffer_;) {
      if (address < buffers_[i].address || address >= buffers_[i].end) continue;
      const bool held = buffers_[i].state == State::kHeld;
      if (held || !tensor.buffer) tensor = RefOf(i);
      if (held) break;
    }
    if (!tensor.buffer && stack_is_popped_ && address >= Used(Space::kUb)) tensor = Stack();
    tensor.address = address;
    if (address < tensor.end) return tensor;
    Fail(rule::kUbBounds, "UB 0x%" PRIx64 " is in no buffer", address);
  }

 private:
  static constexpr int kNoFlag = -1;

  enum class State : uint8_t { kFree, kHeld, kQueued, kReset };
  struct Buffer {
    uint32_t address, end;
    uint32_t queue;  // 0 for a TBuf.
    uint32_t pool;   // 0 for the TPipe's own.
    State state;
    uint16_t lease = 0;
    Event event{};  // With `flag`, what its last EnQue or FreeTensor set.
    int flag = kNoFlag;
    Origin last_step{};
  };
  struct Queue {
    Event filled;
    uint32_t depth, first, count = 0, cursor = 0;
    bool holds_ids = true;
    std::deque<uint32_t> waiting{};
  };
  struct Pool {
    uint32_t address, end, most_buffers, buffers = 0;
  };

  uint32_t Used(Space space) const { return used_[static_cast<int>(space)]; }

  uint32_t Reserve(Space space, int64_t bytes) {
    RequireAlive();
    if (Has(placed_in_, space)) ComplainOfBoth();
    const uint64_t end = Used(space) + AlignUp(bytes, kBlockBytes);
    core_.Claim(space, end);
    return StartOf(space) + std::exchange(used_[static_cast<int>(space)], end);
  }

  UbRef AddOwn(Space space, int64_t bytes, uint32_t queue) {
    if (own_buffers_++ == kMaxBuffers)
      Complain(rule::kBufferLimit, "a kernel has at most %u buffers", kMaxBuffers);
    return Place(Reserve(space, bytes), bytes, queue, 0);
  }

  UbRef Place(uint32_t address, uint32_t bytes, uint32_t queue, uint32_t pool) {
    if (bytes == 0) Fail(rule::kArgument, "a buffer cannot have 0 bytes");
    if (buffers_.size() + 1 == kStaticBuffer) {
      Fail(rule::kUnsupported, "the simulator follows %u buffers on a core, over all resets",
           kStaticBuffer - 1);
    }
    if (queue && queues_[queue - 1].first + queues_[queue - 1].count++ != buffers_.size()) {
      Fail(rule::kQueueMisuse, "a queue's buffers must be placed one after another");
    }
    buffers_.push_back(
        {address, address + WholeBlocks(bytes), queue, pool, queue ? State::kFree : State::kHeld});
    return RefOf(buffers_.size() - 1);
  }

  Pool& PoolOf(uint32_t handle) {
    if (handle <= first_live_pool_ || handle > pools_.size()) {
      Fail(rule::kQueueMisuse, "the pool has no memory: InitBufPool gives it some");
    }
    return pools_[handle - 1];
  }

  static void RequireInPool(const Pool& pool, uint64_t address, uint64_t bytes) {
    if (address % kBlockBytes) Fail(rule::kAlignment, "UB 0x%" PRIx64 " is not on 32 bytes", address);
    if (address >= pool.address && address + bytes <= pool.end) return;
    Fail(rule::kUbCapacity, "UB 0x%" PRIx64 " to 0x%" PRIx64 " is not within the pool, 0x%x to 0x%x", address,
         address + bytes, pool.address, pool.end);
  }

  static void ComplainOfBoth() {
    Complain(rule::kQueueMisuse, "a kernel that takes buffers from a TPipe cannot also place tensors itself");
  }

  void RequireAlive() const {
    if (!alive()) Fail(rule::kQueueMisuse, "the kernel has no TPipe");
  }

  UbRef RefOf(uint32_t index) const {
    const Buffer& buffer = buffers_[index];
    return {buffer.address, buffer.end, static_cast<uint16_t>(index + 1), buffer.lease};
  }

  Queue& QueueOf(uint32_t handle) {
    if (handle <= first_live_queue_ || handle > queues_.size() || !queues_[handle - 1].count) {
      Fail(rule::kQueueMisuse, "the queue has no buffers: InitBuffer gives it some");
    }
    return queues_[handle - 1];
  }

  Buffer& HeldBuffer(uint32_t queue, UbRef tensor) {
    QueueOf(queue);
    RequireHeld(tensor);
    if (tensor.buffer == kStaticBuffer || buffers_[tensor.buffer - 1].queue != queue) {
      Fail(rule::kQueueMisuse, "the tensor at %s is not this queue's", DescribeLocal(tensor.address).c_str());
    }
    return buffers_[tensor.buffer - 1];
  }

  void Signal(Buffer& buffer, Event event, State state) {
    buffer.event = event;
    buffer.flag = core_.flags.Reserve(event);
    core_.flags.Set(event, buffer.flag);
    buffer.state = state;
    buffer.last_step = core_.origin;
  }

  // Ends the use of a buffer.
  void Settle(Buffer& buffer) {
    if (buffer.queue && buffer.state != State::kFree) {
      core_.origin = buffer.last_step;
      Complain(rule::kLeak, "the tensor at %s is never %s", DescribeLocal(buffer.address).c_str(),
               buffer.state == State::kQueued ? "dequeued" : "freed");
    }
    AwaitSignal(buffer);
  }

  void AwaitSignal(Buffer& buffer) {
    if (buffer.flag == kNoFlag) return;
    core_.flags.Wait(buffer.event, buffer.flag);
    core_.flags.Release(buffer.event, buffer.flag);
    buffer.flag = kNoFlag;
  }

  Core& core_;
  void* object_ = nullptr;
  Origin creation_;
  Set placed_in_ = 0;  // The memories in which the kernel has placed tensors itself while the TPipe is alive.
  // These keep what a Reset has ended, so that a stale handle is recognised.
  std::vector<Buffer> buffers_;
  std::vector<Queue> queues_;
  std::vector<Pool> pools_;
  uint32_t first_live_buffer_ = 0, first_live_queue_ = 0, first_live_pool_ = 0;
  std::array<uint32_t, kSpaceCount> used_{};
  uint32_t own_buffers_ = 0;
  bool stack_is_popped_ = false;
};

}  // namespace

std::unique_ptr<PipeCalls> MakePipe(Core& core) { return std::make_unique<PipeState>(core); }

namespace runtime {

PipeCalls& EnterPipe(const char* call, Site site) { return *Enter(call, site).pipe; }

void ResetPipe(Site site) {
  Core& core = Enter("TPipe::Reset", site);
  core.pipe->Reset();
  core.ResetModes();
}

// A destructor cannot throw. The report stands, and ends the launch when the kernel returns.
void DestroyPipe(bool with_barrier) noexcept {
  if (std::uncaught_exceptions()) return;
  try {
    Core::running->pipe->Destroy(with_barrier);
  } catch (const Abort&) {
  }
}

UbRef Resize(UbRef tensor, uint64_t offset, uint64_t bytes, Site site) {
  Core& core = Enter("a tensor's size", site);
  core.pipe->RequireHeld(tensor);
  if (offset % kBlockBytes) Fail(rule::kAlignment, "the offset %" PRIu64 " is not on 32 bytes", offset);
  tensor.address = StartOf(tensor.space()) + core.Locate(tensor, offset, bytes);
  tensor.end = tensor.address + bytes;
  return tensor;
}

UbRef SetLength(UbRef tensor, uint64_t bytes, Site site) {
  const Core& core = Enter("a tensor's size", site);
  core.pipe->RequireHeld(tensor);
  tensor.end = core.pipe->EndOf(tensor);
  return Resize(tensor, 0, bytes, site);
}

}  // namespace runtime
}  // namespace sim
