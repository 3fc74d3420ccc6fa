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
      checked(device.launch.mode == Mode::kChecked),
      strict(device.launch.strict),
      trace(device.outcome.trace.blocks[index]),
      causes(device.causes),
      order(strict),
      // With the rule waived, memory keeps what it held, as a chip's does.
      ub(chip.ub_bytes, order, checked, device.Waives(rule::kUnwrittenRead) ? nullptr : &causes) {
  modes.control = InitialControl();
  order.auto_sync = device.launch.auto_sync;
}

uint64_t Core::InitialControl() const { return chip.arch == Arch::k950 ? control::kGlobalSaturation : 0; }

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
  if (checked) order.Issue(pipe, origin);
  return Record(op, pipe, type, source_type);
}

void Core::Barrier(Pipe pipe) {
  order.Barrier(pipe);
  Record(Op::kPipeBarrier, pipe);
}

void Core::RequireOperand(UbRef tensor, const char* name, uint32_t alignment) const {
  pipe->RequireHeld(tensor);
  if (tensor.address % alignment) {
    Fail(rule::kAlignment, "%s starts at UB 0x%" PRIx64 ", which is not on %u bytes", name, tensor.address,
         alignment);
  }
}

void Core::ComplainOfBounds(UbRef tensor, uint64_t offset, uint64_t bytes) const {
  const bool in_ub = tensor.address + offset + bytes <= ub.size();
  (in_ub ? Complain : Fail)(rule::kUbBounds,
                            "touches UB 0x%" PRIx64 " to 0x%" PRIx64 ", and the tensor ends at 0x%x",
                            tensor.address + offset, tensor.address + offset + bytes, tensor.end);
}

const uint8_t* Core::Read(UbRef tensor, uint64_t offset, uint64_t bytes) {
  const uint32_t address = Locate(tensor, offset, bytes);
  if (checked && !ub.Read(address, bytes)) ub.RequireDefined(address, bytes);
  return ub.data() + address;
}

uint8_t* Core::Write(UbRef tensor, uint64_t offset, uint64_t bytes) {
  const uint32_t address = Locate(tensor, offset, bytes);
  if (checked) ub.Write(address, bytes);
  return ub.data() + address;
}

const uint8_t* Core::Read(UbRef tensor, uint64_t offset, uint64_t bytes, Shadows& shadows, size_t at) {
  const uint32_t address = Locate(tensor, offset, bytes);
  if (checked && !ub.Read(address, bytes)) ub.TakeShadows(address, bytes, shadows, at);
  return ub.data() + address;
}

uint8_t* Core::Write(UbRef tensor, uint64_t offset, uint64_t bytes, const Shadows& shadows, size_t at) {
  uint8_t* target = Write(tensor, offset, bytes);
  if (shadows.any()) ub.PutShadows(target - ub.data(), bytes, shadows, at);
  return target;
}

// CANN's InitBuffer checks against the whole of UB. Only the pages of the calls that use the scratch area
// ask for it to be left free.
void Core::ClaimUb(uint64_t end) {
  if (end > ub.size()) {
    Fail(rule::kUbCapacity, "the buffers take %" PRIu64 " bytes of UB, and %s has %u", end, chip.family,
         ub.size());
  }
  if (end > chip.ub_usable_bytes && !scratch_claimant_.call) scratch_claimant_ = origin;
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
  if (kernel_type() != KernelType::kMixedVectorOnly && !has_mixed_key) return;
  for (const Buffer& buffer : device.launch.buffers) {
    if (buffer.role != Role::kWorkspace || buffer.bytes > 0) continue;
    Fail(rule::kTiling, "a kernel with any key of a mixed type cannot have a workspace of 0 bytes");
  }
}

}  // namespace sim
