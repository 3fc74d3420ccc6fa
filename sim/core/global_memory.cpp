#include "global_memory.h"

#include <sys/mman.h>

#include <cinttypes>
#include <cstring>

#include "device.h"

namespace sim {
namespace {

// Inaccessible address space on each side of a buffer, so that a stray access is blamed on the right one.
constexpr uint64_t kGuardBytes = 256 << 20;
// As a device's allocator aligns tensors.
constexpr uint64_t kTensorAlignment = 512;
// A kernel can run on after it has passed the end of a buffer by this much, which is more than a tile.
constexpr uint64_t kMaxOverrun = 1 << 20;

}  // namespace

GlobalBuffer::GlobalBuffer(const Buffer& source, uint64_t bytes, uint64_t trace_address, bool checked)
    : source_(source), size_(bytes), trace_address_(trace_address) {
  void* mapping =
      mmap(nullptr, size_ + 2 * kGuardBytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (mapping == MAP_FAILED) {
    Fail(rule::kLaunch, "no address space for the %" PRIu64 " bytes of %s", size_, source.name.c_str());
  }
  data_ = static_cast<uint8_t*>(mapping) + kGuardBytes;
  if (mprotect(data_, size_, PROT_READ | PROT_WRITE) != 0) {
    munmap(mapping, size_ + 2 * kGuardBytes);
    Fail(rule::kLaunch, "no memory for the %" PRIu64 " bytes of %s", size_, source.name.c_str());
  }
  const bool blank = source.role == Role::kOutput || source.role == Role::kWorkspace;
  // With one of these waived, an output starts with the caller's data, as it does on a chip.
  const Device& device = *Device::running;
  const bool keeps_data = source.role == Role::kOutput && checked &&
                          (device.Waives(rule::kOutputUnwritten) || device.Waives(rule::kUnwrittenRead));
  if (blank && !keeps_data) {
    if (checked) std::memset(data_, LocalMemory::kPoison, size_);
  } else if (source.data) {
    std::memcpy(data_, source.data, size_);
  }
  if (read_only()) mprotect(data_, size_, PROT_READ);
  segments_.emplace(0, Segment{size_, Shadow::Whole(blank ? kNoCoreWrote : kDefined)});
}

GlobalBuffer::~GlobalBuffer() { munmap(data_ - kGuardBytes, size_ + 2 * kGuardBytes); }

void GlobalBuffer::Unprotect(uint64_t end) { mprotect(data_, end, PROT_READ | PROT_WRITE); }

bool GlobalBuffer::Surrounds(uintptr_t address) const {
  return address - reinterpret_cast<uintptr_t>(data_ - kGuardBytes) < size_ + 2 * kGuardBytes;
}

void GlobalBuffer::SetAddressAt(uint64_t offset, const uint8_t* address) {
  mprotect(data_, size_, PROT_READ | PROT_WRITE);
  std::memcpy(data_ + offset, &address, sizeof address);
  if (read_only()) mprotect(data_, size_, PROT_READ);
}

GlobalBuffer::Access GlobalBuffer::CurrentAccess(const Core& core) {
  return {static_cast<int32_t>(core.index), core.epoch, core.order.now(), core.order.pipe(), core.origin};
}

bool GlobalBuffer::Races(const Access& earlier, const Core& core) {
  return earlier.core >= 0 && earlier.core != static_cast<int32_t>(core.index) &&
         earlier.epoch >= core.epoch && !core.HasHeardOf(earlier.core, earlier.pipe, earlier.stamp);
}

void GlobalBuffer::RequireOrder(const Core& core, uint64_t offset, bool writes, const Access& earlier,
                                bool earlier_writes) const {
  if (Races(earlier, core)) {
    Complain(rule::kCoreRace, "%s %s, which core %d %s with %s; no SyncAll or flag between cores orders them",
             writes ? "writes" : "reads", Describe(offset).c_str(), earlier.core,
             earlier_writes ? "writes" : "reads", earlier.origin.ToString().c_str());
  }
  if (earlier.pipe == Pipe::kScalar && !earlier_writes && !core.order.scalar_reads_need_flags) return;
  if (earlier.core == static_cast<int32_t>(core.index) && !core.order.Precedes(earlier.pipe, earlier.stamp)) {
    core.order.ComplainUnordered(Describe(offset), writes, earlier.pipe, earlier.stamp, earlier_writes);
  }
}

GlobalBuffer::Segments::iterator GlobalBuffer::SplitAt(uint64_t offset) {
  if (offset >= size_) return segments_.end();
  const auto next = segments_.upper_bound(offset), holder = std::prev(next);
  if (holder->first == offset) return holder;
  const auto rest = segments_.emplace_hint(next, offset, holder->second);
  holder->second.end = offset;
  return rest;
}

void GlobalBuffer::Read(const Core& core, uint64_t offset, uint64_t bytes, Shadows& shadows, size_t first) {
  const auto take = [&](uint64_t start, uint64_t stop, Shadow shadow) {
    shadow.cause = core.causes.ReadHere(shadow.cause, [&] { return Describe(start); });
    for (uint64_t byte = start; byte < stop; ++byte) shadows.Add(first + byte - offset, shadow);
  };
  if (offset + bytes > size_) {
    // To use these bytes breaks gm-bounds. With that waived, they are still undefined.
    const Cause cause = core.device.Waives(rule::kGmBounds) ? kPastTheEnd : kRoundedUp;
    take(std::max(offset, size_), offset + bytes, Shadow::Whole(cause));
  }
  if (read_only()) return;
  const auto end = SplitAt(offset + bytes);
  for (auto at = SplitAt(offset); at != end; ++at) {
    Segment& segment = at->second;
    if (segment.shadow.bits) take(at->first, segment.end, segment.shadow);
    RequireOrder(core, at->first, false, segment.write, true);
    RequireOrder(core, at->first, false, segment.rival_write, true);
    Access& read = core.order.pipe() == Pipe::kScalar ? segment.scalar_read : segment.copy_read;
    if (Races(read, core)) segment.rival_read = read;
    read = CurrentAccess(core);
  }
  cache_.Read(core, offset, bytes);
}

// A scalar write stores its whole cache line.
void GlobalBuffer::RequireOwnLine(const Core& core, uint64_t offset) {
  const uint64_t line = DataCache::LineOf(offset);
  const auto end = SplitAt(line + DataCache::kLineBytes);
  for (auto at = SplitAt(line); at != end; ++at) {
    const Access& write = at->second.write;
    if (Races(write, core)) {
      Complain(rule::kDataCache, "writes %s, in the 64-byte cache line of %s, which core %d writes with %s",
               Describe(offset).c_str(), Describe(at->first).c_str(), write.core,
               write.origin.ToString().c_str());
    }
  }
}

void GlobalBuffer::PutShadows(uint64_t offset, uint64_t bytes, const Shadows& shadows, size_t first) {
  const size_t last = std::min(first + bytes, shadows.end());
  for (size_t start = std::max(first, shadows.begin()), stop; start < last; start = stop) {
    const Shadow shadow = shadows[start];
    for (stop = start + 1; stop < last && shadows[stop] == shadow;) ++stop;
    if (!shadow.bits) continue;
    const auto end = SplitAt(offset + stop - first);
    for (auto at = SplitAt(offset + start - first); at != end; ++at) at->second.shadow = shadow;
  }
}

void GlobalBuffer::Write(const Core& core, uint64_t offset, uint64_t bytes, WriteKind kind,
                         const Shadows& shadows, size_t first) {
  if (read_only()) {
    Complain(rule::kInputWritten, "writes %s, which is an input", Describe(offset).c_str());
    return Unprotect(size_);
  }
  const auto end = SplitAt(offset + bytes);
  for (auto at = SplitAt(offset); at != end; ++at) {
    Segment& segment = at->second;
    if (kind < WriteKind::kAtomicAdd) segment.shadow = {};
    segment.shadow.cause = core.causes.ReadHere(segment.shadow.cause, [&] { return Describe(at->first); });
    for (const Access* read : {&segment.scalar_read, &segment.copy_read, &segment.rival_read}) {
      RequireOrder(core, at->first, true, *read, false);
    }
    if (kind == WriteKind::kPlain || kind != segment.kind) {
      RequireOrder(core, at->first, true, segment.write, true);
      RequireOrder(core, at->first, true, segment.rival_write, true);
    } else if (Races(segment.write, core)) {
      segment.rival_write = segment.write;
    }
    segment.write = CurrentAccess(core);
    segment.kind = kind;
  }
  PutShadows(offset, bytes, shadows, first);
  if (core.order.pipe() == Pipe::kScalar && !core.passes_cache_by) RequireOwnLine(core, offset);
  cache_.Write(core, offset, bytes);
}

void GlobalBuffer::RequireZeroed(const Core& core, uint64_t offset, uint64_t bytes) {
  if (read_only()) Fail(rule::kInputWritten, "counts in %s, which is an input", Describe(offset).c_str());
  const auto end = SplitAt(offset + bytes);
  for (auto at = SplitAt(offset); at != end; ++at) {
    const Segment& segment = at->second;
    const bool known = segment.write.core < 0 ? source_.role == Role::kInOut : !Races(segment.write, core);
    if (!known ||
        std::any_of(data_ + at->first, data_ + segment.end, [](uint8_t byte) { return byte != 0; })) {
      Fail(rule::kDeadlock, "its counters must start as zeros, and this core has not zeroed %s",
           Describe(at->first).c_str());
    }
  }
  cache_.Read(core, offset, bytes);
}

void GlobalBuffer::RequireFullyWritten() const {
  uint64_t first = size_, missing = 0;
  for (const auto& [offset, segment] : segments_) {
    if (segment.write.core >= 0) continue;
    first = std::min(first, offset);
    missing += segment.end - offset;
  }
  if (missing) {
    Complain(rule::kOutputUnwritten, "no core wrote %s; %" PRIu64 " of its %" PRIu64 " bytes are unwritten",
             Describe(first).c_str(), missing, size_);
  }
}

void GlobalBuffer::RequireDefined() const {
  Device& device = *Device::running;
  for (const auto& [offset, segment] : segments_) {
    if (!segment.shadow.bits || segment.write.core < 0) continue;
    const std::string detail = device.causes.Explain("writes " + Describe(offset), segment.shadow.cause);
    device.Complain(
        Blame(device.causes.RuleOf(segment.shadow.cause), segment.write.core, segment.write.origin, detail));
  }
}

void GlobalMemory::Map(const Launch& launch, Trace& trace) {
  uint64_t address = 0;
  for (const Buffer& buffer : launch.buffers) {
    // CANN's generated entry passes on only the user's part of the workspace.
    const uint64_t system =
        buffer.role == Role::kWorkspace ? std::min(buffer.bytes, SystemWorkspaceBytes(*launch.chip)) : 0;
    const uint64_t bytes = buffer.bytes - system;
    buffers_.push_back(std::make_unique<GlobalBuffer>(buffer, bytes, address, launch.mode == Mode::kChecked));
    uint8_t* data = buffer.role == Role::kAbsent ? nullptr : buffers_.back()->data();
    if (buffer.same_as >= 0) data = buffers_[buffer.same_as]->data();
    if (buffer.list < 0) {
      arguments_.push_back(data);
    } else {
      buffers_[buffer.list]->SetAddressAt(buffer.slot, data);
    }
    trace.buffers.push_back({buffer.name, address, bytes});
    address += (bytes / kTensorAlignment + 1) * kTensorAlignment;
  }
}

GlobalBuffer* GlobalMemory::Near(uintptr_t address) const {
  for (const auto& buffer : buffers_) {
    if (buffer->Surrounds(address)) return buffer.get();
  }
  return nullptr;
}

GlobalMemory::Place GlobalMemory::Locate(GmRef tensor, uint64_t bytes, uint32_t slack) const {
  GlobalBuffer* buffer = Near(tensor.address);
  if (!buffer) {
    Fail(rule::kGmBounds, "address 0x%" PRIxPTR " is in none of the launch's buffers%s", tensor.address,
         tensor.address < kGuardBytes ? ": the tensor is null" : "");
  }
  const uintptr_t start = reinterpret_cast<uintptr_t>(buffer->data());
  const int64_t offset = tensor.address - start;
  // CANN keeps SetGlobalBuffer's size only for GetSize, so shipped kernels give wrong ones.
  const bool declared = Device::running->launch.strict && tensor.end && tensor.end - start < buffer->size();
  const uint64_t limit = declared ? tensor.end - start : buffer->size();
  if (offset < 0 || offset + bytes > limit + slack) {
    const bool can_run_on = offset >= 0 && offset + bytes <= buffer->size() + kMaxOverrun;
    (can_run_on ? Complain : Fail)(
        rule::kGmBounds, "touches %" PRIu64 " bytes from %s, which %s at byte %" PRIu64, bytes,
        buffer->Describe(offset).c_str(), declared ? "SetGlobalBuffer ends" : "ends", limit);
  }
  if (offset + bytes > buffer->size()) buffer->Unprotect(offset + bytes);
  return {*buffer, static_cast<uint64_t>(offset)};
}

void GlobalMemory::RequireResults() const {
  for (const auto& buffer : buffers_) {
    if (buffer->source().role != Role::kWorkspace) buffer->RequireDefined();
    if (buffer->source().role == Role::kOutput) buffer->RequireFullyWritten();
  }
}

void GlobalMemory::Commit() const {
  for (const auto& buffer : buffers_) {
    const Buffer& source = buffer->source();
    if (buffer->read_only() || !source.data) continue;
    const uint64_t system = source.bytes - buffer->size();  // Only a workspace has such a part.
    std::memset(source.data, LocalMemory::kPoison, system);
    std::memcpy(static_cast<uint8_t*>(source.data) + system, buffer->data(), buffer->size());
  }
}

}  // namespace sim
