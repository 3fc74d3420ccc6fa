// DataCopy and DataCopyPad.
#include "copy.h"

#include <cinttypes>
#include <cstring>

#include "arithmetic.h"
#include "device.h"
#include "support.h"

namespace sim::runtime {
namespace {

constexpr int64_t kMaxBursts = 4095;
constexpr int64_t kMaxPaddedBytes = (1 << 21) - 1;
constexpr int64_t kMax16 = 0xFFFF, kMax32 = 0xFFFFFFFF, kMax40 = (int64_t{1} << 40) - 1;

// A copy in bytes. Gaps run from the end of one burst to the start of the next; in UB that end is rounded up
// to a block, unless the copy is compact.
struct Layout {
  uint32_t count, bytes;
  int64_t src_gap, dst_gap;

  bool empty() const { return count == 0 || bytes == 0; }
};

bool IsPadded(const Bursts& bursts) { return bursts.form >= Bursts::kPadded; }

Layout PaddedLayout(const Core& core, Op op, const Bursts& bursts) {
  const bool on_950 = core.chip.arch == Arch::k950, plain = bursts.form == Bursts::kPadded,
             in = op == Op::kCopyIn;
  if (core.chip.arch == Arch::k310P) {
    Fail(rule::kUnsupported, "%s lacks it: on a device it does nothing", core.chip.family);
  }
  if (bursts.form == Bursts::kCompact && !on_950) {
    Fail(rule::kUnsupported, "%s lacks the compact mode", core.chip.family);
  }
  RequireRange(rule::kCopyLimit, "blockLen", bursts.length, 0, plain ? kMax16 : kMaxPaddedBytes);
  if (bursts.length * 8 % BitsOf(bursts.type)) {
    Fail(rule::kCopyLimit, "blockLen %" PRId64 " is not a whole number of %s", bursts.length,
         NameOf(bursts.type));
  }
  const int64_t gm_gap = in ? bursts.src_gap : bursts.dst_gap, ub_gap = in ? bursts.dst_gap : bursts.src_gap;
  RequireRange(rule::kCopyLimit, "the stride in global memory", gm_gap,
               on_950 && in && !plain ? -bursts.length : 0,
               plain    ? kMax16
               : on_950 ? kMax40
                        : kMax32);
  RequireRange(rule::kCopyLimit, "the stride in UB", ub_gap, 0, plain || on_950 ? kMax16 : kMax32);
  const int64_t ub_bytes = bursts.form == Bursts::kCompact ? 0 : ub_gap * kBlockBytes;
  return {static_cast<uint32_t>(bursts.count), static_cast<uint32_t>(bursts.length), in ? gm_gap : ub_bytes,
          in ? ub_bytes : gm_gap};
}

Layout BlockLayout(const Bursts& bursts) {
  int64_t blocks = bursts.length;
  if (bursts.form == Bursts::kCount) {
    const int64_t bytes = bursts.length * BitsOf(bursts.type) / 8;
    if (bytes % kBlockBytes) {
      Complain(rule::kAlignment,
               "%" PRId64 " bytes are not a multiple of 32, and a device drops the last %" PRId64, bytes,
               bytes % kBlockBytes);
    }
    blocks = bytes / kBlockBytes;
  }
  RequireRange(rule::kCopyLimit, "blockLen", blocks, 0, kMax16);
  RequireRange(rule::kCopyLimit, "srcStride", bursts.src_gap, 0, kMax16);
  RequireRange(rule::kCopyLimit, "dstStride", bursts.dst_gap, 0, kMax16);
  return {static_cast<uint32_t>(bursts.count), static_cast<uint32_t>(blocks * kBlockBytes),
          bursts.src_gap * kBlockBytes, bursts.dst_gap * kBlockBytes};
}

Layout Begin(Op op, const Bursts& bursts, Site site) {
  const Core& core = Enter(IsPadded(bursts) ? "DataCopyPad" : "DataCopy", site);
  RequireType(core.chip, op, bursts.type, false);
  RequireRange(rule::kCopyLimit, "blockCount", bursts.count, 0, kMaxBursts);
  const Layout layout = IsPadded(bursts) ? PaddedLayout(core, op, bursts) : BlockLayout(bursts);
  if (layout.empty() && core.chip.arch == Arch::k310P) {
    Complain(rule::kZeroCount, "an empty copy is not known to do nothing on %s", core.chip.family);
  }
  return layout;
}

// CANN's guide ("非对齐场景") loads a ragged tail by rounding it up to a block, and shipped kernels do so at
// a tensor's end. That is a fault only if the extra bytes are used, so their shadows must be followed.
uint32_t SlackAtTheEnd(const Core& core, Op op) {
  const bool allowed = op == Op::kCopyIn && !core.strict && !core.device.Waives(rule::kUnwrittenRead);
  return allowed ? kBlockBytes - 1 : 0;
}

// Checks the far ends of a copy between global memory and UB, and issues it.
GlobalMemory::Place IssueTransfer(Core& core, Op op, GmRef gm, int64_t gm_pitch, UbRef ub, uint64_t ub_pitch,
                                  const Bursts& bursts, const Layout& layout) {
  const bool reaches_l1 = !IsPadded(bursts) && (op == Op::kCopyIn || core.chip.arch != Arch::k950);
  core.RequireOperand(ub, "the LocalTensor", kBlockBytes, reaches_l1 ? SetOf(Space::kUb, Space::kL1) : kInUb);
  core.Locate(ub, (layout.count - 1) * ub_pitch, layout.bytes);
  const GlobalMemory::Place place =
      core.device.memory.Locate(gm, (layout.count - 1) * gm_pitch + layout.bytes, SlackAtTheEnd(core, op));
  if (!IsPadded(bursts) && place.offset * 8 % BitsOf(bursts.type)) {
    Fail(rule::kAlignment, "%s is not on an element of %s", place.buffer.Describe(place.offset).c_str(),
         NameOf(bursts.type));
  }
  core.Issue(op, op == Op::kCopyIn ? Pipe::kMte2 : Pipe::kMte3, bursts.type, bursts.type).transfer = {
      place.buffer.trace_address() + place.offset,
      gm_pitch,
      static_cast<uint32_t>(ub.address),
      static_cast<uint32_t>(ub_pitch),
      layout.bytes,
      static_cast<uint16_t>(layout.count),
      gm.bypass_l2,
      IsPadded(bursts)};
  return place;
}

// Calls visit(offset, bytes, how many the earlier ranges had) for each unbroken range in global memory.
template <typename Visit>
void ForEachRange(uint64_t offset, int64_t pitch, const Layout& layout, Visit visit) {
  if (pitch == layout.bytes) return visit(offset, uint64_t{layout.count} * layout.bytes, 0);
  for (uint32_t burst = 0; burst < layout.count; ++burst) {
    visit(offset + burst * pitch, layout.bytes, burst * layout.bytes);
  }
}

// Padding that the kernel did not define is undefined.
void Pad(Core& core, uint8_t* target, uint32_t bytes, const Padding& padding, uint32_t element_bytes) {
  // The reference wants a width before it promises the value. CANN's own example does without, on 950.
  const bool fills = padding.left || padding.right || (core.chip.arch == Arch::k950 && !core.strict);
  if (padding.defined && fills) {
    for (uint32_t i = 0; i < bytes; i += element_bytes) {
      std::memcpy(target + i, &padding.value, element_bytes);
    }
  } else if (core.checked && bytes) {
    core.ub.Forget(target - core.ub.data(), bytes);
  }
}

GlobalBuffer::WriteKind KindOfWrite(const Core& core, const GlobalBuffer& buffer, const uint8_t* data,
                                    uint64_t bytes) {
  using Kind = GlobalBuffer::WriteKind;
  if (const std::optional<Op> op = core.modes.atomic_op) {
    if (core.modes.atomic_type == Type::kNone)
      Fail(rule::kArgument, "an atomic copy needs SetAtomicType first");
    return op == Op::kAdd ? Kind::kAtomicAdd : op == Op::kMax ? Kind::kAtomicMax : Kind::kAtomicMin;
  }
  // SyncAll's page has every core zero the whole of its counters.
  const bool zeros = buffer.source().role == Role::kWorkspace &&
                     std::all_of(data, data + bytes, [](uint8_t byte) { return byte == 0; });
  return zeros ? GlobalBuffer::WriteKind::kWorkspaceZeros : GlobalBuffer::WriteKind::kPlain;
}

void CopyInOnce(UbRef dst, GmRef src, const Bursts& bursts, Site site, const Padding& padding) {
  const Layout layout = Begin(Op::kCopyIn, bursts, site);
  Core& core = *Core::running;
  const uint32_t element_bytes = BitsOf(bursts.type) / 8;
  RequireRange(rule::kCopyLimit, "leftPadding", padding.left, 0, kBlockBytes / element_bytes);
  RequireRange(rule::kCopyLimit, "rightPadding", padding.right, 0, kBlockBytes / element_bytes);
  if (element_bytes == 8 && padding.value) {
    Fail(rule::kCopyLimit, "64-bit elements can only be padded with 0");
  }
  if (layout.empty()) return;

  const bool compact = bursts.form == Bursts::kCompact;
  const uint32_t left = compact ? 0 : padding.left * element_bytes;
  const uint32_t slot =
      compact ? layout.bytes : AlignUp(left + layout.bytes + padding.right * element_bytes, kBlockBytes);
  const int64_t gm_pitch = layout.bytes + layout.src_gap, ub_pitch = slot + layout.dst_gap;
  const auto place = IssueTransfer(core, Op::kCopyIn, src, gm_pitch, dst, ub_pitch, bursts, layout);
  if (!core.checked && !(place.buffer.read_only() && place.buffer.source().data)) return;

  Shadows shadows;
  if (core.checked) {
    ForEachRange(place.offset, gm_pitch, layout, [&](uint64_t offset, uint64_t bytes, size_t at) {
      place.buffer.Read(core, offset, bytes, shadows, at);
    });
  }
  for (uint32_t burst = 0; burst < layout.count; ++burst) {
    const uint64_t start = burst * ub_pitch;
    const uint32_t bytes =
        compact && burst + 1 < layout.count ? slot : AlignUp(start + slot, kBlockBytes) - start;
    uint8_t* target = core.Write(dst, start, bytes);
    Pad(core, target, left, padding, element_bytes);
    std::memcpy(target + left, place.buffer.data() + place.offset + burst * gm_pitch, layout.bytes);
    if (LocalMemory& memory = core.MemoryOf(dst.space()); shadows.any()) {
      memory.PutShadows(target + left - memory.data(), layout.bytes, shadows, burst * layout.bytes);
    }
    Pad(core, target + left + layout.bytes, bytes - left - layout.bytes, padding, element_bytes);
  }
}

void Deposit(Core& core, uint8_t* target, const uint8_t* source, uint32_t bytes) {
  if (const Type type = core.modes.atomic_type; core.modes.atomic_op) {
    const VectorCall add{*core.modes.atomic_op, core.origin.site, {}, {{}, type}, {{}, type}, {{}, type}};
    Compute(core, add, bytes * 8 / BitsOf(type), target, source, nullptr, target);
  } else {
    std::memcpy(target, source, bytes);
  }
}

void CopyOutOnce(GmRef dst, UbRef src, const Bursts& bursts, Site site) {
  const Layout layout = Begin(Op::kCopyOut, bursts, site);
  Core& core = *Core::running;
  if (layout.empty()) return;
  const uint32_t slot = bursts.form == Bursts::kCompact ? layout.bytes : AlignUp(layout.bytes, kBlockBytes);
  const int64_t gm_pitch = layout.bytes + layout.dst_gap, ub_pitch = slot + layout.src_gap;
  const auto place = IssueTransfer(core, Op::kCopyOut, dst, gm_pitch, src, ub_pitch, bursts, layout);
  if (!core.checked) return;

  const uint8_t* data = core.MemoryOf(src.space()).data() + core.Locate(src, 0, 0);
  Shadows shadows;
  for (uint32_t burst = 0; burst < layout.count; ++burst) {
    core.Read(src, burst * ub_pitch, layout.bytes, shadows, burst * layout.bytes);
  }
  const auto kind = KindOfWrite(core, place.buffer, data, (layout.count - 1) * ub_pitch + layout.bytes);
  ForEachRange(place.offset, gm_pitch, layout, [&](uint64_t offset, uint64_t bytes, size_t at) {
    place.buffer.Write(core, offset, bytes, kind, shadows, at);
  });
  for (uint32_t burst = 0; burst < layout.count; ++burst) {
    Deposit(core, place.buffer.data() + place.offset + burst * gm_pitch, data + burst * ub_pitch,
            layout.bytes);
  }
}

// Calls copy(dst, src) once, or in loop mode for each round.
template <typename Dst, typename Src, typename Copy>
void ForEachRound(const std::optional<CopyLoops>& mode, Dst dst, Src src, Copy copy) {
  if (!mode) return copy(dst, src);
  const auto& [inner, outer] = mode->loops;
  for (uint64_t i = 0; i < outer.rounds; ++i) {
    for (uint64_t j = 0; j < inner.rounds; ++j) {
      Dst to = dst;
      Src from = src;
      to.address += i * outer.dst_step + j * inner.dst_step;
      from.address += i * outer.src_step + j * inner.src_step;
      copy(to, from);
    }
  }
}

}  // namespace

void WriteGlobal(Core& core, GlobalMemory::Place place, const uint8_t* data, uint32_t bytes,
                 const Shadows& shadows) {
  place.buffer.Write(core, place.offset, bytes, KindOfWrite(core, place.buffer, data, bytes), shadows);
  Deposit(core, place.buffer.data() + place.offset, data, bytes);
}

void CopyIn(UbRef dst, GmRef src, const Bursts& bursts, Site site, const Padding& given) {
  Modes& modes = Core::running->modes;
  Padding padding = given;
  if (given.defined) modes.pad_value.reset();  // The call has its own, and puts that in the same register.
  if (modes.pad_value && IsPadded(bursts)) padding = {true, given.left, given.right, *modes.pad_value};
  ForEachRound(modes.loops_in, dst, src,
               [&](UbRef to, GmRef from) { CopyInOnce(to, from, bursts, site, padding); });
}

void CopyOut(GmRef dst, UbRef src, const Bursts& bursts, Site site) {
  ForEachRound(Core::running->modes.loops_out, dst, src,
               [&](GmRef to, UbRef from) { CopyOutOnce(to, from, bursts, site); });
}

void SetCopyLoops(bool inward, const CopyLoops* loops, Site site) {
  Require(Core::running->chip.arch == Arch::k950, "loop mode", site);
  Core& core = Enter("SetLoopModePara", site);
  std::optional<CopyLoops>& mode = inward ? core.modes.loops_in : core.modes.loops_out;
  mode.reset();
  if (!loops) return;
  for (const auto& [rounds, src_step, dst_step] : loops->loops) {
    RequireRange(rule::kCopyLimit, "a loop's size", rounds, 0, kMaxPaddedBytes);
    RequireRange(rule::kCopyLimit, "a loop's stride in UB", inward ? dst_step : src_step, 0, kMaxPaddedBytes);
    RequireRange(rule::kCopyLimit, "a loop's stride in global memory", inward ? src_step : dst_step, 0,
                 kMax40);
  }
  mode = *loops;
  core.modes.loops_setter = core.origin;
}

void CopyUb(UbRef dst, UbRef src, const Bursts& bursts, Site site) {
  if (dst.space() != Space::kUb || src.space() != Space::kUb) {
    return CopyOnChip(dst, bursts.type, src, bursts, site);
  }
  const Layout layout = Begin(Op::kCopyUb, bursts, site);
  Core& core = *Core::running;
  if (layout.empty()) return;
  core.RequireOperand(dst, "dst");
  core.RequireOperand(src, "src");
  const uint32_t repeats = layout.count * CeilDiv(layout.bytes, kRepeatBytes);
  const auto operand = [](UbRef tensor) {
    return UbOperand{static_cast<uint32_t>(tensor.address), 1, kBlocksPerRepeat, kBlocksPerRepeat};
  };
  core.Issue(Op::kCopyUb, Pipe::kVector, bursts.type, bursts.type).vector = {
      operand(dst), operand(src), {}, repeats, false};
  if (!core.checked) return;

  const int64_t src_pitch = layout.bytes + layout.src_gap, dst_pitch = layout.bytes + layout.dst_gap;
  const bool in_place = dst.address == src.address && (dst_pitch == src_pitch || layout.count == 1);
  for (uint32_t from = 0, to = 0; !in_place && from < layout.count && to < layout.count;) {
    const uint64_t read = src.address + from * src_pitch, written = dst.address + to * dst_pitch;
    if (read < written + layout.bytes && written < read + layout.bytes) {
      Complain(rule::kOverlap, "dst and src partly overlap at UB 0x%" PRIx64, std::max(read, written));
    }
    ++(read < written ? from : to);
  }
  for (uint32_t burst = 0; burst < layout.count; ++burst) {
    Shadows shadows;
    const uint8_t* source = core.Read(src, burst * src_pitch, layout.bytes, shadows);
    std::memmove(core.Write(dst, burst * dst_pitch, layout.bytes, shadows), source, layout.bytes);
  }
}

}  // namespace sim::runtime
