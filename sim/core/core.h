// One core, as it runs one block.
#pragma once

#include <memory>
#include <optional>

#include "flags.h"
#include "local_memory.h"
#include "mutex.h"
#include "ordering.h"
#include "sets.h"
#include "signals.h"
#include "trace.h"

namespace sim {

constexpr uint16_t kStaticBuffer = 0xFFFF;  // Of a tensor at a fixed address.

struct Device;

constexpr uint64_t CeilDiv(uint64_t value, uint64_t step) { return (value + step - 1) / step; }
constexpr uint64_t AlignUp(uint64_t value, uint64_t step) { return CeilDiv(value, step) * step; }

// Bits of the CTRL register.
namespace control {
constexpr uint64_t kKeepInfAndNan = uint64_t{1} << 48;
constexpr uint64_t kKeepFloat8Nan = uint64_t{1} << 50;
constexpr uint64_t kSaturateIntegers = uint64_t{1} << 53;
constexpr uint64_t kWrapCasts = uint64_t{1} << 59;
// 950: bits 48 and 59 decide, rather than each call's SatMode.
constexpr uint64_t kGlobalSaturation = uint64_t{1} << 60;
}  // namespace control

// The registers that change what later calls do. Each remembers the call that last set it.
struct Modes {
  uint64_t control = 0;
  bool counter = false;
  uint64_t mask_low = ~uint64_t{0}, mask_high = ~uint64_t{0};
  std::optional<Op> atomic_op;  // How copies out combine with memory, if they do.
  Type atomic_type = Type::kNone;
  std::optional<uint64_t> pad_value;
  std::optional<CopyLoops> loops_in, loops_out;
  std::optional<uint16_t> deq_scale;
  std::optional<std::array<uint64_t, 2>> compare_mask;
  Shadows compare_mask_shadows;
  Origin control_setter, counter_setter, atomic_setter, loops_setter;
};

// A unitFlag that one of Mmad and Fixpipe has passed to the other.
struct UnitFlag {
  Clock clock;
  Flag flag;
};

// A mixed type with cores of one kind only.
constexpr bool IsOneSidedMix(KernelType type) {
  return type == KernelType::kMixedVectorOnly || type == KernelType::kMixedCubeOnly;
}

constexpr Set kInUb = SetOf(Space::kUb);

std::unique_ptr<PipeCalls> MakePipe(Core& core);

class Core {
 public:
  // Cores take turns, so one pointer serves every thread.
  static inline Core* running = nullptr;

  Core(Device& device, uint32_t index);

  // Starts an instruction that touches memory, and returns its record for the caller to complete.
  Instruction& Issue(Op op, Pipe pipe, Type type = Type::kNone, Type source_type = Type::kNone);
  // Only adds to the trace. The reference lasts until the next record.
  Instruction& Record(Op op, Pipe pipe, Type type = Type::kNone, Type source_type = Type::kNone);
  void Barrier(Pipe pipe);

  bool HasPipe(Pipe pipe) const;
  // For the calls that the simulator has only in launches of vector cores.
  void RequireNoCubeCores() const;

  LocalMemory& MemoryOf(Space space) { return space == Space::kUb ? ub : CubeMemory(space); }
  // Makes bytes undefined, if the core has their memory.
  void Forget(uint32_t address, uint32_t bytes);

  // Fails unless the kernel holds the tensor, it is in one of `spaces`, and it starts on `alignment` bytes.
  void RequireOperand(UbRef tensor, const char* name, uint32_t alignment = kBlockBytes,
                      Set spaces = kInUb) const;
  // The address in its memory of bytes that must be within the tensor.
  uint32_t Locate(UbRef tensor, uint64_t offset, uint64_t bytes) const {
    const uint64_t end = tensor.address + offset + bytes;
    if (end > tensor.end && !MayRunOn(tensor, end)) ComplainOfBounds(tensor, offset, bytes);
    return tensor.address + offset - StartOf(tensor.space());
  }
  // In the cube unit's memories, CANN's own examples run past the size of a tensor at a fixed address.
  bool MayRunOn(UbRef tensor, uint64_t end) const {
    const Space space = tensor.space();
    return !strict && tensor.buffer == kStaticBuffer && space != Space::kUb &&
           end <= StartOf(space) + chip.BytesOf(space);
  }
  // Accesses by the current instruction. What this Read gives must be defined, as an index or a scalar must.
  const uint8_t* Read(UbRef tensor, uint64_t offset, uint64_t bytes);
  uint8_t* Write(UbRef tensor, uint64_t offset, uint64_t bytes);
  // The same for data, which carries its shadows along. The first byte's is shadows[at].
  const uint8_t* Read(UbRef tensor, uint64_t offset, uint64_t bytes, Shadows& shadows, size_t at = 0);
  uint8_t* Write(UbRef tensor, uint64_t offset, uint64_t bytes, const Shadows& shadows, size_t at = 0);
  // The tensor that starts at a pointer from GetPhyAddr, and runs to the end of its buffer.
  UbRef TensorAt(uintptr_t pointer);

  // Gives the kernel the bytes of a memory up to `end`, which must exist. Those of UB last until ReleaseUb.
  void Claim(Space space, uint64_t end);
  void ReleaseUb() { scratch_claimant_ = {}; }
  // For a vector instruction that CANN implements with the first `bytes` of the scratch area, UB's last 8
  // KiB.
  void UseScratchArea(uint32_t bytes);

  // Whether another core has signalled that this instruction of its own has finished.
  bool HasHeardOf(uint32_t other, Pipe pipe, Stamp stamp) const {
    return stamp <= tidings.Of(other).finished[IndexOf(pipe)];
  }
  uint32_t recorded() const { return recorded_; }

  // Whether a result of this type is clamped: for a float, infinities and NaN too.
  bool Saturates(Type result) const;
  // As TPipe's constructor leaves them.
  void ResetModes();
  // Checks what the kernel left behind.
  void Finish();

  Device& device;
  const Chip& chip;
  const uint32_t index;  // See Seating.
  const bool is_cube;    // Never on 310P, where each core has both units.
  const bool checked;    // False in Mode::kTraceOnly.
  const bool strict;     // See Launch.
  CoreTrace& trace;
  Causes& causes;

  Origin origin;       // The call that is running.
  uint32_t epoch = 0;  // How many SyncAlls it has passed.
  bool in_vector_function = false;
  bool passes_cache_by = false;  // During a scalar access that goes straight to memory.
  uintptr_t polled_address = 0;
  uint64_t polls = 0;  // How often in a row GetValue has read it.
  KernelType default_type = KernelType::kDefault, key_type = KernelType::kDefault;
  KernelType kernel_type() const { return key_type == KernelType::kDefault ? default_type : key_type; }
  bool has_mixed_key = false;  // CANN then builds the entry of every key as a mixed one.
  Modes modes;
  Tidings tidings;
  uint32_t cross_core_waits = 0;
  std::optional<UnitFlag> l0c_filled, l0c_drained;
  std::map<uint32_t, Mutex> mutexes;
  // The last sum of a whole tensor, and the instruction that the scalar pipe must wait for to read it.
  std::optional<uint64_t> accumulator;
  Stamp accumulated = 0;
  std::optional<std::array<uint16_t, 4>> merged_counts;  // Of the last merge that stopped at a list's end.
  Squeezed squeezed;
  Ordering order;
  LocalMemory ub;
  Flags flags{*this};
  const std::unique_ptr<PipeCalls> pipe = MakePipe(*this);

 private:
  void ComplainOfBounds(UbRef tensor, uint64_t offset, uint64_t bytes) const;
  uint64_t InitialControl() const;
  bool HasMemory(Space space) const;
  LocalMemory& CubeMemory(Space space);
  // With unwritten-read waived, memory keeps what it held, as a chip's does.
  Causes* TrackedCauses() const;

  std::array<std::unique_ptr<LocalMemory>, kSpaceCount> cube_memories_;  // Made on first use.
  Origin scratch_claimant_;
  uint32_t recorded_ = 0;
  Instruction discarded_{};
};

// Begins one of a kernel's tensor-level calls.
inline Core& Enter(const char* call, Site site) {
  Core& core = *Core::running;
  core.origin = {call, site};
  if (core.in_vector_function) Fail(rule::kVectorFunction, "a vector function cannot make tensor calls");
  return core;
}

}  // namespace sim
