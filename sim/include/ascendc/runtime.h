// The type-erased calls through which a kernel reaches the runtime. Each acts on the running core.
#pragma once

#include <cstddef>

#include "machine.h"

namespace sim {

// A LocalTensor without its type. Most are in UB.
struct UbRef {
  uint64_t address = 0;
  uint32_t end = 0;
  uint16_t buffer = 0;  // 0 if the tensor was never given memory.
  uint16_t lease = 0;   // Which AllocTensor of the buffer it came from.

  Space space() const { return SpaceAt(end); }
};

// A GlobalTensor without its type.
struct GmRef {
  uintptr_t address = 0;
  uintptr_t end = 0;  // 0 unless SetGlobalBuffer was given a size.
  bool bypass_l2 = false;
};

// Counts and strides are wider here than in CANN, so that what a device would truncate can be reported.
struct Operand {
  UbRef ref;
  Type type = Type::kNone;
  int64_t block_stride = 1;
  int64_t repeat_stride = kBlocksPerRepeat;
};

// Which elements a vector call covers.
struct Extent {
  enum Form : uint8_t { kCount, kLeading, kBits } form;
  bool sets_mask;      // isSetMask: if false, the mask register decides.
  uint64_t low, high;  // The count, the number of leading lanes, or one bit for each lane.
  int64_t repeats;
};

inline Extent Count(int64_t count, bool sets_mask = true) {
  return {Extent::kCount, sets_mask, static_cast<uint64_t>(count), 0, 1};
}

struct VectorCall {
  Op op;
  Site site;
  Extent extent;
  Operand dst, src0 = {}, src1 = {};
  uint64_t scalar = 0;  // The bits of a scalar operand.
  uint8_t mode = 0;     // The value of the call's enum: RoundMode, CMPMODE, SELMODE, ReduceOrder or DivAlgo.
};

// The bursts of a DataCopy or DataCopyPad, in the units that its parameters have.
struct Bursts {
  enum Form : uint8_t { kCount, kBlocks, kPadded, kPaddedExt, kCompact } form;
  Type type;
  int64_t count, length, src_gap, dst_gap;
};

struct Padding {
  bool defined = false;
  int64_t left = 0, right = 0;
  uint64_t value = 0;
};

// 950's loop mode, in which a copy repeats itself. The inner loop comes first.
struct CopyLoops {
  struct {
    uint64_t rounds, src_step, dst_step;
  } loops[2];
};

// A GroupBarrier, which keeps its counters in global memory.
struct Group {
  GmRef counters;
  uint32_t arriving, waiting;

  uint64_t bytes() const { return uint64_t{512} * (arriving > waiting ? arriving : waiting); }
};

struct Event {
  Pipe from, to;
};

// Only the mixed types can pass flags between cores.
enum class KernelType : uint8_t {
  kDefault,
  kVectorOnly,
  kMixedVectorOnly,
  kCubeOnly,
  kMixedCubeOnly,
  kOneToOne,
  kOneToTwo
};

constexpr bool HasCubeCores(KernelType type) { return type >= KernelType::kCubeOnly; }

// Where the running core stands in its launch.
struct Seat {
  uint32_t block, sub_block, sub_blocks;
};

// A core's buffers and queues. It is an interface so that a kernel needs none of the runtime's headers.
struct PipeCalls {
  virtual ~PipeCalls() = default;

  virtual bool alive() const = 0;
  virtual void* object() const = 0;
  virtual void Create(void* object) = 0;
  // Waits for the flags of freed tensors, and takes all buffers back.
  virtual void Reset() = 0;
  virtual void Destroy(bool with_barrier) = 0;

  virtual UbRef AddBuffer(Space space, int64_t bytes) = 0;
  virtual UbRef StaticTensor(Space space, uint64_t address, uint64_t bytes) = 0;
  // `filled` is the event that EnQue sets; FreeTensor sets its reverse. Returns the queue's handle.
  virtual uint32_t AddQueue(Space space, Event filled, int32_t depth, int64_t buffers, int64_t bytes) = 0;

  // All that the buffers leave free.
  virtual UbRef Stack() const = 0;
  // The same, for the kernel itself, which may then point into it.
  virtual UbRef PopStack() = 0;

  static constexpr uint32_t kWholePipe = ~0u;
  // Takes bytes from the free space, and returns their address.
  virtual uint32_t Reserve(int64_t bytes) = 0;
  // `within` is another pool, or kWholePipe for what Reserve gave. Returns the pool's handle.
  virtual uint32_t AddPool(uint32_t within, uint32_t address, uint32_t bytes, uint32_t most_buffers) = 0;
  // A queue whose buffers come next, from AddToPool.
  virtual uint32_t AddEmptyQueue(Event filled, int32_t depth, int64_t buffers) = 0;
  // `queue` is 0 for a TBuf.
  virtual UbRef AddToPool(uint32_t pool, uint32_t address, uint32_t bytes, uint32_t queue) = 0;
  // Waits for the flags of its freed tensors. Its buffers remain, without their contents.
  virtual void ResetPool(uint32_t pool) = 0;

  virtual UbRef Alloc(uint32_t queue) = 0;
  virtual void Enqueue(uint32_t queue, UbRef tensor, Event event) = 0;
  // A queue of depth 0 gives `tensor`, and any other its oldest.
  virtual UbRef Dequeue(uint32_t queue, UbRef tensor, Event event) = 0;
  virtual void Free(uint32_t queue, UbRef tensor) = 0;
  virtual void FreeAllEvents(uint32_t queue) = 0;
  virtual int32_t Queued(uint32_t queue) = 0;
  virtual bool HasIdleBuffer(uint32_t queue) = 0;

  // Fails unless the kernel holds the tensor now.
  virtual void RequireHeld(UbRef tensor) const = 0;
  // Of the buffer that a held tensor is part of.
  virtual uint32_t EndOf(UbRef tensor) const = 0;
  // The rest of the buffer that holds a UB address, from there on.
  virtual UbRef TensorAt(uint64_t address) const = 0;
};

namespace runtime {

Seat RunningSeat();
uint32_t BlockCount();
uint8_t* UserWorkspace();
bool TilingKeyIs(uint64_t key);
uint64_t TilingKey();
void ReadTiling(void* destination, const void* tiling, size_t bytes, Site site);
// Does nothing. The build compiles a kernel for the cube cores too if it refers to this.
void UseCubeCores();
void SetDefaultKernelType(KernelType type, Site site);
void SetKernelType(uint64_t key, KernelType type, Site site);
void Require(bool supported, const char* call, Site site);
[[noreturn]] void Trap(Site site);
void FailAssertion(const char* condition, const char* message, Site site);
void Dump(UbRef tensor, Type type, uint32_t label, uint32_t count, Site site);
void Dump(GmRef tensor, Type type, uint32_t label, uint32_t count, Site site);
int64_t InstructionCount(Site site);
// A copy of the bytes that lasts as long as the runtime.
const void* Intern(const void* data, size_t bytes);

uint32_t EncodeScalar(Type type, float value);
uint64_t RoundScalar(Type type, float value, Round round);
float DecodeScalar(Type type, uint32_t bits);

UbRef Resize(UbRef tensor, uint64_t offset, uint64_t bytes, Site site);
// Unlike Resize, it may lengthen the tensor up to the end of its buffer.
UbRef SetLength(UbRef tensor, uint64_t bytes, Site site);
uint8_t* UbPointer(UbRef tensor);
UbRef TensorAt(const void* pointer, Site site);
uint64_t Load(UbRef tensor, Type type, Site site);
void Store(UbRef tensor, Type type, uint64_t bits, Site site);
uint64_t Load(GmRef tensor, Type type, Site site);
void Store(GmRef tensor, Type type, uint64_t bits, Site site);
// As Load and Store, but past the cache. An atomic store may race with other atomic ones; it gives the old
// value.
uint64_t LoadUncached(const char* call, GmRef place, Type type, Site site);
void StoreUncached(const char* call, GmRef place, Type type, uint64_t bits, Site site);
uint64_t UpdateAtomically(const char* call, GmRef place, Type type,
                          uint64_t (*update)(uint64_t old, const void* operands), const void* operands,
                          Site site);
void CleanCache(GmRef tensor, bool entire, Site site);

// Begins the call of that name.
PipeCalls& EnterPipe(const char* call, Site site);
void ResetPipe(Site site);
void DestroyPipe(bool with_barrier) noexcept;

int8_t FetchEventId(Event event, Site site);
int8_t AllocEventId(Event event, Site site);
void ReleaseEventId(Event event, int32_t id, Site site);
void SetFlag(Event event, int32_t id, Site site);
void WaitFlag(Event event, int32_t id, Site site);
void PipeBarrier(Pipe pipe, Site site);
void HardwareSyncAll(bool vector_cores_only, Site site);
void SoftwareSyncAll(GmRef flags, UbRef scratch, int32_t cores, Site site);
void AwaitScalarAccesses(Site site);

void Lock(Pipe pipe, uint32_t mutex, Site site);
void Unlock(Pipe pipe, uint32_t mutex, Site site);
uint8_t AllocMutexId(Site site);
void ReleaseMutexId(uint32_t mutex, Site site);

void SetBlockFlag(GmRef flags, UbRef scratch, int32_t block, int32_t event, Site site);
void WaitBlockFlag(GmRef flags, UbRef scratch, int32_t block, int32_t event, Site site);
void InitDetermineComputeWorkspace(GmRef counters, UbRef scratch, Site site);
void WaitPreBlock(GmRef counters, UbRef scratch, Site site);
void NotifyNextBlock(GmRef counters, UbRef scratch, Site site);
void SetCrossCoreFlag(uint32_t mode, Pipe pipe, uint32_t id, Site site);
void WaitCrossCoreFlag(uint32_t id, Site site);
void ArriveAtGroup(const Group& group, uint32_t index, Site site);
void WaitForGroup(const Group& group, uint32_t index, Site site);

void ResetModes(Site site);
void SetCounterMode(bool counter, Site site);
void SetMask(uint64_t high, uint64_t low);
void SetMaskLength(Type type, int64_t length, Site site);
void SetDeqScale(uint16_t bits);
uint64_t Control(Site site);
void SetControl(uint64_t bits, Site site);
void SetAtomicOp(Op op, Site site);
void SetAtomicNone(Site site);
void SetAtomicType(Type type, Site site);
void SetPadValue(uint64_t bits, Site site);
void SetCopyLoops(bool inward, const CopyLoops* loops, Site site);  // Null turns them off.

void CopyIn(UbRef dst, GmRef src, const Bursts& bursts, Site site, const Padding& padding = {});
void CopyOut(GmRef dst, UbRef src, const Bursts& bursts, Site site);
void CopyUb(UbRef dst, UbRef src, const Bursts& bursts, Site site);
// A copy that has a memory of the cube unit at one end. `bursts.type` is the source's.
void CopyOnChip(UbRef dst, Type dst_type, UbRef src, const Bursts& bursts, Site site);

void Elementwise(const VectorCall& call);
void Compare(const VectorCall& call);
void Select(const VectorCall& call, UbRef selector);
// One repeat, whose bits go to the compare mask register.
void CompareToMask(const VectorCall& call);
void GetCompareMask(UbRef dst, Site site);
void SetCompareMask(UbRef source, Site site);
uint64_t CompareMask(Type type, Site site);  // The scalar that it holds.
void SelectByCompareMask(const VectorCall& call);
void ReduceEachRepeat(const VectorCall& call);
// `call.op` is the whole-repeat reduction that it builds on, and `call.mode` says whether to find the index.
void ReduceAll(const VectorCall& call, UbRef scratch);
// Sums every repeat into the accumulator. `call.dst` is not written.
void Accumulate(const VectorCall& call);
uint64_t Accumulator(Site site);
void Brcb(const VectorCall& call);
void CreateVecIndex(const VectorCall& call);
// `call.src1` holds the offsets and `call.scalar` the base.
void Gather(const VectorCall& call);
// `call.src1` holds the pattern, unless `call.scalar` names a fixed one. Returns how many were kept.
uint64_t GatherMask(const VectorCall& call);
void Transpose(const VectorCall& call);
// `call.mode` is 2 * dstHighHalf + srcHighHalf.
void TransDataTo5HD(const VectorCall& call, const uint64_t* dst_list, const uint64_t* src_list);

}  // namespace runtime
}  // namespace sim
