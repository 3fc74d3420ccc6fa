// What the scalar pipe does besides issuing: single loads and stores, the launch's values and the core's
// modes.
#include <cinttypes>
#include <cstring>
#include <set>

#include "device.h"
#include "numeric.h"
#include "support.h"

namespace sim::runtime {
namespace {

// Cores take turns, so nothing changes memory while one of them polls it. No honest kernel reads one address
// this often without touching another.
constexpr uint64_t kPollLimit = 1 << 20;

uint32_t ScalarBytes(Type type) {
  if (type == Type::kInt4) Fail(rule::kUnsupported, "the simulator has no scalar access to int4b_t");
  return BitsOf(type) / 8;
}

uint32_t IssueUbAccess(Core& core, Op op, UbRef tensor, Type type) {
  const uint32_t bytes = ScalarBytes(type);
  core.RequireOperand(tensor, "the element", bytes);
  core.Issue(op, Pipe::kScalar, type, type).transfer = {
      0, 0, static_cast<uint32_t>(tensor.address), 0, bytes, 1, false, false};
  return bytes;
}

GlobalMemory::Place IssueGmAccess(Core& core, Op op, GmRef tensor, Type type) {
  const uint32_t bytes = ScalarBytes(type);
  const GlobalMemory::Place place = core.device.memory.Locate(tensor, bytes);
  if (place.offset % bytes) {
    Fail(rule::kAlignment, "%s is not on %u bytes", place.buffer.Describe(place.offset).c_str(), bytes);
  }
  core.Issue(op, Pipe::kScalar, type, type).transfer = {
      place.buffer.trace_address() + place.offset, 0, 0, 0, bytes, 1, tensor.bypass_l2, false};
  return place;
}

uint64_t BitsAt(const uint8_t* address, uint32_t bytes) {
  uint64_t bits = 0;
  std::memcpy(&bits, address, bytes);
  return bits;
}

}  // namespace

uint64_t Load(UbRef tensor, Type type, Site site) {
  Core& core = Enter("GetValue", site);
  const uint32_t bytes = IssueUbAccess(core, Op::kUbLoad, tensor, type);
  return BitsAt(core.Read(tensor, 0, bytes), bytes);
}

void Store(UbRef tensor, Type type, uint64_t bits, Site site) {
  Core& core = Enter("SetValue", site);
  const uint32_t bytes = IssueUbAccess(core, Op::kUbStore, tensor, type);
  std::memcpy(core.Write(tensor, 0, bytes), &bits, bytes);
}

static uint64_t Load(Core& core, GmRef tensor, Type type) {
  const auto [buffer, offset] = IssueGmAccess(core, Op::kGmLoad, tensor, type);
  core.polls = tensor.address == core.polled_address ? core.polls + 1 : 0;
  core.polled_address = tensor.address;
  if (core.polls > kPollLimit && !buffer.read_only()) {
    Fail(rule::kDeadlock, "polls %s, which nothing changes", buffer.Describe(offset).c_str());
  }
  Shadows shadows;
  if (core.checked) buffer.Read(core, offset, ScalarBytes(type), shadows);
  if (shadows.any())
    core.causes.Complain("reads " + buffer.Describe(offset), shadows.Of(0, ScalarBytes(type)));
  return BitsAt(buffer.data() + offset, ScalarBytes(type));
}

static void Store(Core& core, GmRef tensor, Type type, uint64_t bits) {
  const auto [buffer, offset] = IssueGmAccess(core, Op::kGmStore, tensor, type);
  core.polls = 0;
  if (core.checked || buffer.read_only()) buffer.Write(core, offset, ScalarBytes(type));
  std::memcpy(buffer.data() + offset, &bits, ScalarBytes(type));
}

uint64_t Load(GmRef tensor, Type type, Site site) { return Load(Enter("GetValue", site), tensor, type); }
void Store(GmRef tensor, Type type, uint64_t bits, Site site) {
  Store(Enter("SetValue", site), tensor, type, bits);
}

namespace {

// For as long as it lives, the core's scalar accesses go straight to memory.
struct Uncached {
  Uncached(const char* call, Site site) : core(Enter(call, site)) {
    Require(core.chip.arch != Arch::k310P, call, site);
    core.passes_cache_by = true;
  }
  ~Uncached() { core.passes_cache_by = false; }

  Core& core;
};

}  // namespace

uint64_t LoadUncached(const char* call, GmRef place, Type type, Site site) {
  return Load(Uncached(call, site).core, place, type);
}

void StoreUncached(const char* call, GmRef place, Type type, uint64_t bits, Site site) {
  Store(Uncached(call, site).core, place, type, bits);
}

uint64_t UpdateAtomically(const char* call, GmRef place, Type type, uint64_t (*update)(uint64_t, const void*),
                          const void* operands, Site site) {
  const Uncached access(call, site);
  const auto [buffer, offset] = IssueGmAccess(access.core, Op::kGmStore, place, type);
  const uint32_t bytes = ScalarBytes(type);
  if (access.core.checked || buffer.read_only())
    buffer.Write(access.core, offset, bytes, GlobalBuffer::WriteKind::kScalarAtomic);
  const uint64_t old = BitsAt(buffer.data() + offset, bytes), bits = update(old, operands);
  std::memcpy(buffer.data() + offset, &bits, bytes);
  return old;
}

void CleanCache(GmRef tensor, bool entire, Site site) {
  Core& core = Enter("DataCacheCleanAndInvalid", site);
  core.Issue(Op::kCacheClean, Pipe::kScalar);
  if (entire) {
    for (const auto& buffer : core.device.memory.buffers()) buffer->CleanCache(core, 0, buffer->size());
  } else {
    const auto [buffer, offset] = core.device.memory.Locate(tensor, 1);
    // The reference promises only the part of the line from this address on.
    buffer.CleanCache(core, offset, DataCache::kLineBytes - offset % DataCache::kLineBytes);
  }
}

uint8_t* UbPointer(UbRef tensor) {
  return reinterpret_cast<uint8_t*>(reinterpret_cast<uintptr_t>(Core::running->ub.data()) + tensor.address);
}

UbRef TensorAt(const void* pointer, Site site) {
  return Enter("a pointer to UB", site).TensorAt(reinterpret_cast<uintptr_t>(pointer));
}

uint32_t EncodeScalar(Type type, float value) { return EncodeFloat(type, value, Round::kNearestEven, false); }
uint64_t RoundScalar(Type type, float value, Round round) {
  return IsFloat(type) ? EncodeFloat(type, value, round, false) : EncodeInteger(type, value, round, true);
}
float DecodeScalar(Type type, uint32_t bits) { return DecodeFloat(type, bits); }

Seat RunningSeat() {
  const Core& core = *Core::running;
  const uint32_t sub_blocks = core.is_cube ? 1 : core.device.seating.vectors_each;
  return {core.device.seating.BlockOf(core.index), core.index % sub_blocks, sub_blocks};
}

uint32_t BlockCount() { return Device::running->launch.blocks; }
uint64_t TilingKey() { return Device::running->launch.tiling_key; }

bool TilingKeyIs(uint64_t key) {
  Device::running->key_tested = true;
  Device::running->key_matched |= key == TilingKey();
  return key == TilingKey();
}

uint8_t* UserWorkspace() {
  for (const auto& buffer : Device::running->memory.buffers()) {
    if (buffer->source().role == Role::kWorkspace) return buffer->data();
  }
  return nullptr;
}

void ReadTiling(void* destination, const void* tiling, size_t bytes, Site site) {
  const Core& core = Enter("GET_TILING_DATA", site);
  const GlobalBuffer* buffer = core.device.memory.Near(reinterpret_cast<uintptr_t>(tiling));
  if (!buffer || buffer->data() != tiling || buffer->source().role != Role::kTiling) {
    Fail(rule::kTiling, "its argument is not the tiling buffer");
  }
  if (bytes > buffer->size()) {
    Fail(rule::kTiling, "the struct has %zu bytes, and the host gave %" PRIu64, bytes, buffer->size());
  }
  std::memcpy(destination, tiling, bytes);
}

static void RequireCoresOf(KernelType type, bool by_key) {
  Device& device = *Device::running;
  const bool has_cubes = HasCubeCores(type) && device.launch.chip->arch != Arch::k310P;
  const uint32_t vectors = !has_cubes || type == KernelType::kOneToOne ? 1
                           : type == KernelType::kOneToTwo             ? 2
                                                                       : 0;
  if (device.seating.cubes_each == has_cubes && device.seating.vectors_each == vectors) return;
  device.restart = {{device.launch.blocks, has_cubes, vectors}, by_key};
  device.stopped = true;
  throw Abort{};
}

void UseCubeCores() {}

void SetDefaultKernelType(KernelType type, Site site) {
  Core& core = Enter("KERNEL_TASK_TYPE_DEFAULT", site);
  core.default_type = type;
  if (!core.device.by_key && core.key_type == KernelType::kDefault) RequireCoresOf(type, false);
}

void SetKernelType(uint64_t key, KernelType type, Site site) {
  Core& core = Enter("KERNEL_TASK_TYPE", site);
  core.has_mixed_key |= IsOneSidedMix(type) && core.chip.arch != Arch::k310P;
  if (key != TilingKey()) return;
  core.key_type = type;
  RequireCoresOf(type, true);
}

void Require(bool supported, const char* call, Site site) {
  if (!supported) Fail(rule::kUnsupported, "%s lacks it", Enter(call, site).chip.family);
}

void Trap(Site site) {
  Enter("Trap", site);
  Fail(rule::kCrash, "the kernel stopped itself");
}

uint64_t Control(Site site) {
  Require(Core::running->chip.arch != Arch::k310P, "the CTRL register", site);
  return Core::running->modes.control;
}

void SetControl(uint64_t bits, Site site) {
  const uint64_t changed = bits ^ Control(site);
  Core& core = Enter("setting CTRL", site);
  uint64_t known = control::kKeepInfAndNan | control::kWrapCasts;
  if (core.chip.arch == Arch::k950) {
    known |= control::kKeepFloat8Nan | control::kSaturateIntegers | control::kGlobalSaturation;
  }
  if (changed & ~known) {
    Fail(rule::kUnsupported, "bit %d is not simulated on %s", __builtin_ctzll(changed & ~known),
         core.chip.family);
  }
  core.modes.control = bits;
  core.modes.control_setter = core.origin;
}

void ResetModes(Site site) {
  Core& core = Enter("InitSocState", site);
  core.modes.atomic_op.reset();
  if (core.chip.arch == Arch::k310P) return;
  core.ResetModes();
  if (core.chip.arch != Arch::k950) return;
  core.modes.deq_scale = EncodeScalar(Type::kHalf, 1);
  core.modes.loops_in = core.modes.loops_out = std::nullopt;
}

void SetAtomicOp(Op op, Site site) {
  const char* call = op == Op::kAdd ? "SetAtomicAdd" : op == Op::kMax ? "SetAtomicMax" : "SetAtomicMin";
  Require(op == Op::kAdd || Core::running->chip.arch != Arch::k310P, call, site);
  Core& core = Enter(call, site);
  core.modes.atomic_op = op;
  core.modes.atomic_setter = core.origin;
}

void SetAtomicNone(Site site) { Enter("DisableDmaAtomic", site).modes.atomic_op.reset(); }

void SetAtomicType(Type type, Site site) {
  Core& core = Enter("the type of atomic copies", site);
  RequireAtomicType(core.chip, type);
  core.modes.atomic_type = type;
}

void SetPadValue(uint64_t bits, Site site) {
  Require(Core::running->chip.arch != Arch::k310P, "SetPadValue", site);
  Core::running->modes.pad_value = bits;
}

void AwaitScalarAccesses(Site site) {
  Require(Core::running->chip.arch != Arch::k310P, "DataSyncBarrier", site);
  Ordering& order = Enter("DataSyncBarrier", site).order;
  for (const Pipe pipe : {Pipe::kVector, Pipe::kMte2, Pipe::kMte3})
    order.Acquire(pipe, order.Release(Pipe::kScalar));
}

const void* Intern(const void* data, size_t bytes) {
  static std::set<std::vector<uint8_t>> known;
  const auto* first = static_cast<const uint8_t*>(data);
  return known.emplace(first, first + bytes).first->data();
}

void SetDeqScale(uint16_t bits) { Core::running->modes.deq_scale = bits; }

}  // namespace sim::runtime
