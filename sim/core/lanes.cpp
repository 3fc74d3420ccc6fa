#include "lanes.h"

#include <cinttypes>
#include <cstring>

#include "support.h"

namespace sim {
namespace {

constexpr uint64_t kAllLanes = ~uint64_t{0};
// Far more elements than UB holds, which zero strides allow, yet few enough to pack.
constexpr int64_t kMaxCount = 1 << 24;

uint64_t LeadingBits(uint64_t count) { return count >= 64 ? kAllLanes : (uint64_t{1} << count) - 1; }

uint32_t LanesPerRepeat(Type a, Type b) { return kRepeatBytes * 8 / std::max(BitsOf(a), BitsOf(b)); }

// Before 950, these have no counter mode behind their form by count.
bool CountsWithMasks(Op op) {
  return op == Op::kGather || op == Op::kCompare || op == Op::kCompareScalar || op == Op::kWholeReduceMax ||
         op == Op::kWholeReduceMin;
}

void SetLeadingLanes(Modes& modes, int64_t count, uint32_t per_repeat) {
  RequireRange(rule::kMask, "the mask", count, 0, std::min(per_repeat, 128u));
  if (modes.counter) {
    Fail(rule::kMask, "in counter mode, a mask given as a length would be read as a huge count");
  }
  modes.mask_low = LeadingBits(count);
  modes.mask_high = count > 64 ? LeadingBits(count - 64) : 0;
}

}  // namespace

Lanes::Lanes(uint32_t count, uint32_t repeats)
    : per_repeat_(count), repeats_(repeats), enabled_(count), run_count_(1) {
  runs_[0] = {0, count};
}

Lanes Lanes::Counted(uint64_t count, uint32_t per_repeat) {
  RequireRange(rule::kRepeatLimit, "the count", count, 0, kMaxCount);
  Lanes lanes(per_repeat, CeilDiv(count, per_repeat));
  lanes.missing_in_last_ = AlignUp(count, per_repeat) - count;
  return lanes;
}

Lanes::Lanes(Core& core, const VectorCall& call)
    : per_repeat_(LanesPerRepeat(call.dst.type, call.src0.type)) {
  const Extent& extent = call.extent;
  Modes& modes = core.modes;
  if (extent.form == Extent::kCount && (extent.sets_mask || core.chip.arch == Arch::k950)) {
    *this = Counted(extent.low, per_repeat_);
    // 950 runs such a call as a vector function, which leaves the register alone.
    if (core.chip.arch == Arch::k950) return;
    if (modes.counter && CountsWithMasks(call.op)) {
      Fail(rule::kMask, "by count it works through masks, so it needs SetMaskNorm first");
    }
    modes.counter = false;
    modes.mask_low = modes.mask_high = kAllLanes;
    return;
  }
  if (extent.sets_mask && extent.form == Extent::kLeading) SetLeadingLanes(modes, extent.low, per_repeat_);
  if (extent.sets_mask && extent.form == Extent::kBits) {
    modes.mask_low = extent.low;
    modes.mask_high = extent.high;
  }
  if (modes.counter && call.op != Op::kCopy) {
    *this = Counted(modes.mask_low, per_repeat_);
    return;
  }
  RequireRange(rule::kRepeatLimit, "repeatTime", extent.repeats, 0, kMax8Bits);
  repeats_ = extent.repeats;
  if (!modes.counter) {
    EnableBits(modes.mask_low, modes.mask_high);
    return;
  }
  // Copy alone takes the counter as the length of each repeat.
  RequireRange(rule::kMask, "the count", modes.mask_low, 0, kMaxCount / kMax8Bits);
  *this = Lanes(modes.mask_low, repeats_);
}

void Lanes::EnableBits(uint64_t low, uint64_t high) {
  if (per_repeat_ > 128 || (low == kAllLanes && high == kAllLanes)) {
    *this = Lanes(per_repeat_, repeats_);
    return;
  }
  unsigned __int128 bits = low & LeadingBits(per_repeat_);
  if (per_repeat_ > 64) bits |= static_cast<unsigned __int128>(high) << 64;
  const auto trailing_zeros = [](unsigned __int128 value) -> uint32_t {
    const uint64_t lower = value, upper = value >> 64;
    return lower ? __builtin_ctzll(lower) : upper ? 64 + __builtin_ctzll(upper) : 128;
  };
  while (bits) {
    const uint32_t first = trailing_zeros(bits), count = trailing_zeros(~(bits >> first));
    runs_[run_count_++] = {first, count};
    enabled_ += count;
    bits &= bits + (bits & -bits);
  }
}

bool Lanes::ComesIn(uint32_t step) const {
  return missing_in_last_ % step == 0 && std::all_of(runs_.begin(), runs_.begin() + run_count_, [=](Run run) {
           return run.first % step == 0 && run.count % step == 0;
         });
}

void Lanes::Repeat(int64_t repeats) {
  RequireRange(rule::kRepeatLimit, "repeatTime", repeats, 0, kMaxCount / per_repeat_);
  repeats_ = repeats;
}

Lanes Lanes::Only(uint32_t repeat) const {
  Lanes one = *this;
  one.repeats_ = 1;
  if (repeat + 1 < repeats_) one.missing_in_last_ = 0;
  return one;
}

bool Lanes::IsPacked(const Operand& operand) const {
  return run_count_ == 1 && runs_[0].first == 0 && operand.block_stride == 1 &&
         (repeats_ == 1 ||
          operand.repeat_stride * kBlockBytes * 8 == int64_t{enabled_} * BitsOf(operand.type));
}

uint32_t Lanes::BlocksPerRepeat(const Operand& operand) const {
  const Run last = runs_[run_count_ - 1];
  return CeilDiv(
      uint64_t{last.first + last.count - (repeats_ == 1 ? missing_in_last_ : 0)} * BitsOf(operand.type),
      kBlockBytes * 8);
}

uint64_t Lanes::Reach(const Operand& operand) const {
  if (IsPacked(operand)) return size() * BitsOf(operand.type) / 8;
  return ((repeats_ - 1) * operand.repeat_stride + (BlocksPerRepeat(operand) - 1) * operand.block_stride +
          1) *
         kBlockBytes;
}

UbOperand Lanes::Describe(const Operand& operand) const {
  if (operand.type == Type::kNone) return {};
  return {static_cast<uint32_t>(operand.ref.address), static_cast<uint16_t>(operand.block_stride),
          static_cast<uint16_t>(operand.repeat_stride),
          static_cast<uint8_t>(std::min(BlocksPerRepeat(operand), kBlocksPerRepeat))};
}

Core& EnterVector(const VectorCall& call, Type type) {
  Core& core = Enter(NameOf(call.op), call.site);
  RequireType(core.chip, call.op, type, call.extent.form == Extent::kCount);
  return core;
}

void RequireStrided(const Core& core, const Operand& operand, const char* name, int64_t max_block_stride,
                    int64_t max_repeat_stride, uint32_t alignment) {
  if (operand.type == Type::kNone) return;
  core.RequireOperand(operand.ref, name, alignment);
  if (operand.block_stride < 0 || operand.block_stride > max_block_stride || operand.repeat_stride < 0 ||
      operand.repeat_stride > max_repeat_stride) {
    Fail(rule::kStrideLimit,
         "%s has block stride %" PRId64 " and repeat stride %" PRId64 "; a device truncates beyond %" PRId64
         " and %" PRId64,
         name, operand.block_stride, operand.repeat_stride, max_block_stride, max_repeat_stride);
  }
}

bool RequireWork(const Core& core, uint64_t elements) {
  if (elements == 0 && core.chip.arch != Arch::k910B) {
    Complain(rule::kZeroCount, "a count, mask or repeat of 0 is not known to do nothing on %s",
             core.chip.family);
  }
  return elements > 0;
}

bool IssueVector(Core& core, const VectorCall& call, const Lanes& lanes) {
  if (!RequireWork(core, lanes.size())) return false;
  const uint32_t widest = std::max(BitsOf(call.dst.type), BitsOf(call.src0.type));
  const uint32_t repeats = lanes.repeats() * CeilDiv(uint64_t{lanes.per_repeat()} * widest, kRepeatBytes * 8);
  const Type source_type = call.src0.type == Type::kNone ? call.dst.type : call.src0.type;
  core.Issue(call.op, Pipe::kVector, call.dst.type, source_type).vector = {
      lanes.Describe(call.dst), lanes.Describe(call.src0), lanes.Describe(call.src1), repeats,
      call.extent.form == Extent::kCount};
  return core.checked;
}

// `read` takes an offset, a length, and how many bytes came before.
template <typename Read>
static const uint8_t* Pack(const Operand& operand, const Lanes& lanes, std::vector<uint8_t>& scratch,
                           Read read) {
  if (operand.type == Type::kNone) return nullptr;
  const uint64_t total = lanes.size() * BitsOf(operand.type) / 8;
  if (lanes.IsPacked(operand)) return read(0, total, 0);
  if (scratch.size() < total) scratch.resize(total);
  size_t at = 0;
  lanes.ForEachSpan(operand, [&](uint64_t offset, uint64_t bytes) {
    std::memcpy(&scratch[at], read(offset, bytes, at), bytes);
    at += bytes;
  });
  return scratch.data();
}

const uint8_t* LoadPacked(Core& core, const Operand& operand, const Lanes& lanes,
                          std::vector<uint8_t>& scratch, Shadows& shadows) {
  return Pack(operand, lanes, scratch, [&](uint64_t offset, uint64_t bytes, size_t at) {
    return core.Read(operand.ref, offset, bytes, shadows, at);
  });
}

const uint8_t* LoadPacked(Core& core, const Operand& operand, const Lanes& lanes,
                          std::vector<uint8_t>& scratch) {
  return Pack(operand, lanes, scratch,
              [&](uint64_t offset, uint64_t bytes, size_t) { return core.Read(operand.ref, offset, bytes); });
}

void StorePacked(Core& core, const Operand& operand, const Lanes& lanes, const uint8_t* packed,
                 const Shadows& shadows) {
  if (operand.block_stride == 0 && lanes.Describe(operand).blocks > 1) {
    Fail(rule::kStrideLimit, "dst cannot have a block stride of 0");
  }
  size_t at = 0;
  lanes.ForEachSpan(operand, [&](uint64_t offset, uint64_t bytes) {
    std::memmove(core.Write(operand.ref, offset, bytes, shadows, at), packed + at, bytes);
    at += bytes;
  });
}

uint32_t ScatteredReads::Note(UbRef tensor, uint64_t offset, uint32_t bytes) {
  const uint32_t address = core_.Locate(tensor, offset, bytes), block = address / kBlockBytes;
  if (!Touched(block)) blocks_.push_back(block);
  byte_masks_[block] |= LeadingBits(bytes) << address % kBlockBytes;
  return address;
}

const uint8_t* ScatteredReads::Read(UbRef tensor, uint64_t offset, uint32_t bytes, Shadows& shadows,
                                    size_t at) {
  const uint32_t address = Note(tensor, offset, bytes);
  if (!core_.ub.AllDefinedInBlock(address / kBlockBytes)) core_.ub.TakeShadows(address, bytes, shadows, at);
  return core_.ub.data() + address;
}

const uint8_t* ScatteredReads::Read(UbRef tensor, uint64_t offset, uint32_t bytes) {
  const uint32_t address = Note(tensor, offset, bytes);
  core_.ub.RequireDefined(address, bytes);
  return core_.ub.data() + address;
}

void ScatteredReads::Check() {
  for (const uint32_t block : blocks_) core_.ub.ReadInBlock(block, byte_masks_[block]);
}

VectorCall WithDenseStrides(VectorCall call) {
  if (call.extent.form != Extent::kCount) return call;
  const uint32_t lanes = LanesPerRepeat(call.dst.type, call.src0.type);
  for (Operand* operand : {&call.dst, &call.src0, &call.src1}) {
    operand->repeat_stride = lanes * BitsOf(operand->type) / 8 / kBlockBytes;
  }
  return call;
}

namespace runtime {

void SetCounterMode(bool counter, Site site) {
  Core& core = Enter(counter ? "SetMaskCount" : "SetMaskNorm", site);
  core.modes.counter = counter;
  core.modes.counter_setter = core.origin;
}

void SetMask(uint64_t high, uint64_t low) {
  Core::running->modes.mask_high = high;
  Core::running->modes.mask_low = low;
}

void SetMaskLength(Type type, int64_t length, Site site) {
  SetLeadingLanes(Enter("SetVectorMask", site).modes, length, LanesPerRepeat(type, type));
}

}  // namespace runtime
}  // namespace sim
