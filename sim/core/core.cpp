#include "core.h"

#include <cinttypes>
#include <cstring>

#include "device.h"
#include "numeric.h"

namespace sim {

namespace {

// Stops an endless loop before its trace fills the host's memory. A large launch has some 100,000 on a core.
constexpr uint32_t kMaxInstructions = 1 << 24;

}  // namespace

Core::Core(Device& device, uint32_t index)
    : device(device),
      chip(*device.launch.chip),
      index(index),
      is_cube(device.seating.IsCube(index)),
      checked(device.launch.mode == Mode::kChecked),
      strict(device.launch.strict),
      trace(device.outcome.trace.cores[index]),
      causes(device.causes),
      order(strict),
      ub(Space::kUb, is_cube ? 0 : chip.ub_bytes, order, checked, TrackedCauses()) {
  modes.control = InitialControl();
  order.auto_sync = device.launch.auto_sync;
}

uint64_t Core::InitialControl() const { return chip.arch == Arch::k950 ? control::kGlobalSaturation : 0; }

Causes* Core::TrackedCauses() const { return device.Waives(rule::kUnwrittenRead) ? nullptr : &causes; }

bool Core::HasPipe(Pipe pipe) const {
  if (chip.arch == Arch::k310P) return pipe != Pipe::kFix;
  return is_cube ? pipe != Pipe::kVector : pipe < Pipe::kMte1 || pipe == Pipe::kAll;
}

bool Core::HasMemory(Space space) const {
  return chip.BytesOf(space) && (chip.arch == Arch::k310P || is_cube == (space != Space::kUb));
}

LocalMemory& Core::CubeMemory(Space space) {
  std::unique_ptr<LocalMemory>& memory = cube_memories_[static_cast<int>(space)];
  if (!memory)
    memory = std::make_unique<LocalMemory>(space, chip.BytesOf(space), order, checked, TrackedCauses());
  return *memory;
}

void Core::Forget(uint32_t address, uint32_t bytes) {
  const Space space = SpaceAt(address);
  if (checked && bytes && HasMemory(space)) MemoryOf(space).Forget(address - StartOf(space), bytes);
}

void Core::RequireNoCubeCores() const {
  if (device.seating.cubes_each)
    Fail(rule::kUnsupported, "the simulator lacks it in a kernel with cube cores");
}

Instruction& Core::Record(Op op, Pipe pipe, Type type, Type source_type) {
  if (++recorded_ > kMaxInstructions) {
    Fail(rule::kDeadlock, "the core is still running after %u instructions", kMaxInstructions);
  }
  if (!device.launch.record_trace) return discarded_;
  Instruction& instruction = trace.instructions.emplace_back();
  instruction.op = op;
  instruction.pipe = pipe;
  instruction.type = type;
  instruction.source_type = source_type;
  instruction.site = device.SiteIndex(origin.site);
  return instruction;
}

Instruction& Core::Issue(Op op, Pipe pipe, Type type, Type source_type) {
  if (!HasPipe(pipe)) Fail(rule::kUnsupported, "this core has no pipe %s", NameOf(pipe));
  if (checked) order.Issue(pipe, origin);
  return Record(op, pipe, type, source_type);
}

void Core::Barrier(Pipe pipe) {
  order.Barrier(pipe);
  Record(Op::kPipeBarrier, pipe);
}

void Core::RequireOperand(UbRef tensor, const char* name, uint32_t alignment, Set spaces) const {
  pipe->RequireHeld(tensor);
  const Space space = tensor.space();
  if (!Has(spaces, space)) {
    std::string needed;
    for (; spaces; spaces &= spaces - 1) {
      needed += (needed.empty() ? "" : " or ") + std::string(NameOf(Space(__builtin_ctzll(spaces))));
    }
    Fail(rule::kArgument, "%s is in %s; it must be in %s", name, NameOf(space), needed.c_str());
  }
  if (!HasMemory(space)) {
    Fail(rule::kUnsupported,
         "%s is in %s, which a %s core of %s lacks; see the kernel's type and ASCEND_IS_AIC", name,
         NameOf(space), is_cube ? "cube" : "vector", chip.family);
  }
  if (tensor.address % alignment) {
    Fail(rule::kAlignment, "%s starts at %s, which is not on %u bytes", name,
         DescribeLocal(tensor.address).c_str(), alignment);
  }
}

void Core::ComplainOfBounds(UbRef tensor, uint64_t offset, uint64_t bytes) const {
  const Space space = tensor.space();
  const uint64_t first = tensor.address + offset - StartOf(space);
  const bool can_run_on = first + bytes <= chip.BytesOf(space);
  (can_run_on ? Complain : Fail)(rule::kUbBounds,
                                 "touches %s 0x%" PRIx64 " to 0x%" PRIx64 ", and the tensor ends at 0x%x",
                                 NameOf(space), first, first + bytes, tensor.end - StartOf(space));
}

const uint8_t* Core::Read(UbRef tensor, uint64_t offset, uint64_t bytes) {
  const uint32_t address = Locate(tensor, offset, bytes);
  LocalMemory& memory = MemoryOf(tensor.space());
  if (checked && !memory.Read(address, bytes)) memory.RequireDefined(address, bytes);
  return memory.data() + address;
}

uint8_t* Core::Write(UbRef tensor, uint64_t offset, uint64_t bytes) {
  const uint32_t address = Locate(tensor, offset, bytes);
  LocalMemory& memory = MemoryOf(tensor.space());
  if (checked) memory.Write(address, bytes);
  return memory.data() + address;
}

const uint8_t* Core::Read(UbRef tensor, uint64_t offset, uint64_t bytes, Shadows& shadows, size_t at) {
  const uint32_t address = Locate(tensor, offset, bytes);
  LocalMemory& memory = MemoryOf(tensor.space());
  if (checked && !memory.Read(address, bytes)) memory.TakeShadows(address, bytes, shadows, at);
  return memory.data() + address;
}

uint8_t* Core::Write(UbRef tensor, uint64_t offset, uint64_t bytes, const Shadows& shadows, size_t at) {
  uint8_t* target = Write(tensor, offset, bytes);
  LocalMemory& memory = MemoryOf(tensor.space());
  if (shadows.any()) memory.PutShadows(target - memory.data(), bytes, shadows, at);
  return target;
}

// CANN's InitBuffer checks against the whole of UB. Only the pages of the calls that use the scratch area
// ask for it to be left free.
void Core::Claim(Space space, uint64_t end) {
  if (end > chip.BytesOf(space)) {
    Fail(rule::kUbCapacity, "the buffers take %" PRIu64 " bytes of %s, and %s has %u", end, NameOf(space),
         chip.family, chip.BytesOf(space));
  }
  if (space == Space::kUb && end > chip.ub_usable_bytes && !scratch_claimant_.call)
    scratch_claimant_ = origin;
}

void Core::UseScratchArea(uint32_t bytes) {
  if (!scratch_claimant_.call || device.Waives(rule::kUbCapacity)) return;
  // Shipped kernels take all of UB as one buffer, and keep nothing that they need at its end.
  if (!strict) return checked ? ub.Clobber(chip.ub_usable_bytes, bytes) : void();
  Complain(rule::kUbCapacity,
           "on %s it overwrites the scratch area from UB 0x%x on, which %s gave to a tensor", chip.family,
           chip.ub_usable_bytes, scratch_claimant_.ToString().c_str());
}

UbRef Core::TensorAt(uintptr_t pointer) {
  return pipe->TensorAt(pointer - reinterpret_cast<uintptr_t>(ub.data()));
}

bool Core::Saturates(Type result) const {
  if (result == Type::kFloat) return false;
  if (chip.arch == Arch::k950 && !(modes.control & control::kGlobalSaturation)) return true;
  return !(modes.control & (IsFloat(result) ? control::kKeepInfAndNan : control::kWrapCasts));
}

void Core::ResetModes() {
  modes.atomic_op.reset();
  modes.counter = false;
  modes.mask_low = modes.mask_high = ~uint64_t{0};
  if (chip.arch == Arch::k950) modes.control = (modes.control & control::kKeepInfAndNan) | InitialControl();
}

void Core::Finish() {
  flags.RequireAllWaitedFor();
  const auto require_restored = [this](bool restored, const Origin& setter, const char* mode) {
    origin = setter;
    if (!restored) {
      Complain(rule::kModeNotRestored, "the kernel ends with %s, which the next one would inherit", mode);
    }
  };
  require_restored(modes.control == InitialControl(), modes.control_setter, "CTRL changed");
  require_restored(!modes.counter, modes.counter_setter, "the mask in counter mode");
  require_restored(!modes.atomic_op, modes.atomic_setter, "atomic copies on");
  require_restored(!modes.loops_in && !modes.loops_out, modes.loops_setter, "copies in loop mode");
  for (const auto& [id, mutex] : mutexes) {
    if (!mutex.holder) continue;
    origin = mutex.locker;
    Complain(rule::kUnpairedFlag, "mutex %u is never unlocked", id);
  }
  origin = {};
  if (!IsOneSidedMix(kernel_type()) && !has_mixed_key) return;
  for (const Buffer& buffer : device.launch.buffers) {
    if (buffer.role != Role::kWorkspace || buffer.bytes > 0) continue;
    Fail(rule::kTiling, "a kernel with any key of a mixed type cannot have a workspace of 0 bytes");
  }
}

}  // namespace sim
