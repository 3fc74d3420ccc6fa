// The type-erased calls through which a kernel reaches the runtime. Each acts on the running core.
#pragma once

#include <cstddef>

#include "machine.h"

namespace sim {

// A LocalTensor without its type.
struct UbRef {
  uint64_t address = 0;
  uint32_t end = 0;
  uint16_t buffer = 0;  // 0 if the tensor was never given memory.
  uint16_t lease = 0;   // Which AllocTensor of the buffer it came from.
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

struct Event {
  Pipe from, to;
};

enum class KernelType : uint8_t { kDefault, kVectorOnly, kMixedVectorOnly, kWithCube };

// A core's buffers and queues. It is an interface so that a kernel needs none of the runtime's headers.
struct PipeCalls {
  virtual ~PipeCalls() = default;

  virtual bool alive() const = 0;
  virtual void* object() const = 0;
  virtual void Create(void* object) = 0;
  // Waits for the flags of freed tensors, and takes all buffers back.
  virtual void Reset() = 0;
  virtual void Destroy() = 0;

  virtual UbRef AddBuffer(int64_t bytes) = 0;
  virtual UbRef StaticTensor(uint64_t address, uint64_t bytes) = 0;
  // `filled` is the event that EnQue sets; FreeTensor sets its reverse. Returns the queue's handle.
  virtual uint32_t AddQueue(Event filled, int32_t depth, int64_t buffers, int64_t bytes) = 0;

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
  // The rest of the buffer that holds a UB address, from there on.
  virtual UbRef TensorAt(uint64_t address) const = 0;
};

namespace runtime {

uint32_t BlockIndex();
uint32_t BlockCount();
uint8_t* UserWorkspace();
bool TilingKeyIs(uint64_t key);
uint64_t TilingKey();
void ReadTiling(void* destination, const void* tiling, size_t bytes, Site site);
void SetDefaultKernelType(KernelType type, Site site);
void SetKernelType(uint64_t key, KernelType type, Site site);
void Require(bool supported, const char* call, Site site);
[[noreturn]] void Trap(Site site);

uint32_t EncodeScalar(Type type, float value);
float DecodeScalar(Type type, uint32_t bits);

UbRef Resize(UbRef tensor, uint64_t offset, uint64_t bytes, Site site);
uint8_t* UbPointer(UbRef tensor);
uint64_t Load(UbRef tensor, Type type, Site site);
void Store(UbRef tensor, Type type, uint64_t bits, Site site);
uint64_t Load(GmRef tensor, Type type, Site site);
void Store(GmRef tensor, Type type, uint64_t bits, Site site);
void CleanCache(GmRef tensor, bool entire, Site site);

// Begins the call of that name.
PipeCalls& EnterPipe(const char* call, Site site);
void ResetPipe(Site site);
void DestroyPipe() noexcept;

int8_t FetchEventId(Event event, Site site);
int8_t AllocEventId(Event event, Site site);
void ReleaseEventId(Event event, int32_t id, Site site);
void SetFlag(Event event, int32_t id, Site site);
void WaitFlag(Event event, int32_t id, Site site);
void PipeBarrier(Pipe pipe, Site site);
void HardwareSyncAll(Site site);
void SoftwareSyncAll(GmRef flags, UbRef scratch, int32_t cores, Site site);

void SetCounterMode(bool counter, Site site);
void SetMask(uint64_t high, uint64_t low);
void SetMaskLength(Type type, int64_t length, Site site);
void SetDeqScale(uint16_t bits);
uint64_t Control(Site site);
void SetControl(uint64_t bits, Site site);
void SetAtomicAdd(Type type, Site site);  // Type::kNone turns it off.

void CopyIn(UbRef dst, GmRef src, const Bursts& bursts, Site site, const Padding& padding = {});
void CopyOut(GmRef dst, UbRef src, const Bursts& bursts, Site site);
void CopyUb(UbRef dst, UbRef src, const Bursts& bursts, Site site);

void Elementwise(const VectorCall& call);
void Compare(const VectorCall& call);
void Select(const VectorCall& call, UbRef selector);
void SetCompareMask(UbRef source, Site site);
uint64_t CompareMask(Type type, Site site);  // The scalar that it holds.
void SelectByCompareMask(const VectorCall& call);
void ReduceEachRepeat(const VectorCall& call);
// `call.op` is the whole-repeat reduction that it builds on, and `call.mode` says whether to find the index.
void ReduceAll(const VectorCall& call, UbRef scratch);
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
