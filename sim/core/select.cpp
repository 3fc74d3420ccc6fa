// Compare and Select. Their bits lie one after another, least significant first, whatever the strides.
#include <cinttypes>

#include "numeric.h"
#include "overlap.h"
#include "support.h"

namespace sim::runtime {
namespace {

// AscendC's CMPMODE and SELMODE.
enum class Comparison : uint8_t { kLess, kGreater, kEqual, kLessOrEqual, kGreaterOrEqual, kUnequal };
enum class Selection : uint8_t { kSameBitsEachRepeat, kTensorOrScalar, kTensorOrTensor };

template <typename T, typename Decode>
void CompareAs(const VectorCall& call, size_t count, const uint8_t* src0, const uint8_t* src1, Decode decode,
               uint8_t* outcomes) {
  std::vector<T> a(count), b(src1 ? count : 1);
  decode(call.src0.type, src0, count, a.data());
  decode(call.src0.type, src1 ? src1 : reinterpret_cast<const uint8_t*>(&call.scalar), b.size(), b.data());
  for (size_t i = 0; i < count; ++i) outcomes[i] = Holds(call.mode, a[i], b[src1 ? i : 0]);
}

// A bit for each lane of each repeat, which is 0 where the mask leaves the lane out.
std::vector<uint8_t> CompareLanes(Core& core, const VectorCall& call, const Lanes& lanes, Shadows& shadows) {
  const Type type = call.src0.type;
  static std::vector<uint8_t> scratch[2];
  Shadows sources;  // Either spoils the outcome, so the two share their shadows.
  const uint8_t* src0 = LoadPacked(core, call.src0, lanes, scratch[0], sources);
  const uint8_t* src1 = LoadPacked(core, call.src1, lanes, scratch[1], sources);
  std::vector<uint8_t> outcomes(lanes.size());
  if (IsFloat(type)) {
    CompareAs<float>(call, lanes.size(), src0, src1, DecodeFloats, outcomes.data());
  } else {
    CompareAs<int64_t>(call, lanes.size(), src0, src1, DecodeIntegers, outcomes.data());
  }
  std::vector<uint8_t> bits(lanes.repeats() * lanes.per_repeat() / 8);
  size_t lane = 0;
  for (uint32_t repeat = 0; repeat < lanes.repeats(); ++repeat) {
    lanes.ForEachRun(repeat, [&](uint32_t first, uint32_t count) {
      for (uint32_t bit = repeat * lanes.per_repeat() + first; count--; ++bit, ++lane) {
        bits[bit / 8] |= outcomes[lane] << bit % 8;
        if (sources.any()) shadows.SpoilLane(bit, 1, sources.OfLane(lane, BitsOf(type)));
      }
    });
  }
  return bits;
}

void RequireOperands(const Core& core, const VectorCall& call) {
  const int64_t max_block_stride = call.op == Op::kCompareScalar ? kMax16Bits : kMax8Bits;
  RequireStrided(core, call.dst, "dst", max_block_stride, kMax8Bits);
  RequireStrided(core, call.src0, "src0", max_block_stride, kMax8Bits);
  RequireStrided(core, call.src1, "src1", max_block_stride, kMax8Bits);
}

void RequireApart(UbRef bits, uint64_t bytes, const Operand& other, const Lanes& lanes, const char* what) {
  if (other.type == Type::kNone) return;
  lanes.ForEachSpan(other, [&](uint64_t offset, uint64_t length) {
    const uint64_t address = other.ref.address + offset;
    if (address < bits.address + bytes && bits.address < address + length) {
      Complain(rule::kOverlap, "%s overlap at UB 0x%" PRIx64, what, std::max(address, bits.address));
    }
  });
}

}  // namespace

void Compare(const VectorCall& call) {
  const Type type = call.src0.type;
  Core& core = EnterVector(call, type);
  if (call.dst.type != Type::kUint8 && (call.dst.type != Type::kInt8 || call.op == Op::kCompareScalar)) {
    Fail(rule::kUnsupported, "dst must be uint8_t, not %s", NameOf(call.dst.type));
  }
  if (core.chip.arch == Arch::k910B && type == Type::kInt32 &&
      static_cast<Comparison>(call.mode) != Comparison::kEqual) {
    Fail(rule::kUnsupported, "%s compares int32_t only for equality", core.chip.family);
  }
  RequireOperands(core, call);
  const Lanes masked(core, call);
  if (call.extent.form == Extent::kCount && masked.size() % masked.per_repeat()) {
    Fail(rule::kAlignment,
         "%" PRIu64 " elements of %s are not a multiple of 256 bytes, and a device skips the rest",
         masked.size(), NameOf(type));
  }
  // Only 950 heeds the mask.
  const Lanes lanes = core.chip.arch == Arch::k950 ? masked : Lanes(masked.per_repeat(), masked.repeats());
  VectorCall traced = call;
  traced.dst.block_stride = traced.dst.repeat_stride = 0;
  if (!IssueVector(core, traced, lanes)) return;

  const uint64_t bytes = uint64_t{lanes.repeats()} * lanes.per_repeat() / 8;
  for (const Operand* source : {&call.src0, &call.src1}) {
    if (source->ref.address != call.dst.ref.address) {
      RequireApart(call.dst.ref, bytes, *source, lanes, "dst and a source");
    }
  }
  Shadows shadows;
  const std::vector<uint8_t> bits = CompareLanes(core, call, lanes, shadows);
  std::memcpy(core.Write(call.dst.ref, 0, bytes, shadows), bits.data(), bytes);
}

void CompareToMask(const VectorCall& call) {
  Core& core = EnterVector(call, call.src0.type);
  RequireIn(kF16 | kF32, core.chip, call.src0.type);
  RequireOperands(core, call);
  const Lanes lanes(core, call);
  auto& mask = core.modes.compare_mask.emplace();
  if (!IssueVector(core, call, lanes)) return;
  const std::vector<uint8_t> bits = CompareLanes(core, call, lanes, core.modes.compare_mask_shadows = {});
  std::memcpy(mask.data(), bits.data(), std::min(bits.size(), sizeof mask));
}

void GetCompareMask(UbRef dst, Site site) {
  Core& core = Enter("GetCmpMask", site);
  core.RequireOperand(dst, "dst");
  const auto& mask = core.modes.compare_mask;
  if (!mask) Fail(rule::kArgument, "it needs a Compare without a dst first");
  const UbOperand block{static_cast<uint32_t>(dst.address), 1, kBlocksPerRepeat, 1};
  core.Issue(Op::kCopyUb, Pipe::kVector, Type::kUint8, Type::kUint8).vector = {block, {}, {}, 1, false};
  std::memcpy(core.Write(dst, 0, sizeof *mask, core.modes.compare_mask_shadows), mask->data(), sizeof *mask);
}

namespace {

// Before 950, CANN passes a scalar or the bits' address through the compare mask, by way of its scratch area.
void RecordPreparation(Core& core, Selection selection) {
  if (core.chip.arch == Arch::k950) return;
  if (selection != Selection::kSameBitsEachRepeat) {
    const UbOperand scratch{core.chip.ub_usable_bytes, 1, kBlocksPerRepeat, 4};
    core.Record(Op::kDuplicate, Pipe::kVector, Type::kUint32, Type::kUint32).vector = {
        scratch, {}, {}, 1, true};
    core.Record(Op::kPipeBarrier, Pipe::kVector);
  }
  core.Record(Op::kPipeBarrier, Pipe::kVector);
}

// Without a selector, the bits are those of the compare mask.
void SelectBy(const VectorCall& call, std::optional<UbRef> selector) {
  Core& core = EnterVector(call, call.dst.type);
  const auto selection = static_cast<Selection>(call.mode);
  if ((selection == Selection::kTensorOrScalar) != (call.src1.type == Type::kNone)) {
    Fail(rule::kArgument, "VSEL_TENSOR_SCALAR_MODE is the mode for a scalar src1, and only for that");
  }
  RequireOperands(core, call);
  if (selector) core.RequireOperand(*selector, "selMask");
  const Lanes lanes(core, call);
  if (call.extent.sets_mask) {
    RecordPreparation(core, selection);
    core.modes.compare_mask.reset();
  }
  const bool execute = IssueVector(core, call, lanes);
  if (call.extent.sets_mask && selection != Selection::kSameBitsEachRepeat && lanes.size()) {
    core.UseScratchArea(32 * sizeof(uint32_t));
  }
  if (!execute) return;

  const uint32_t bits_per_repeat = selection == Selection::kSameBitsEachRepeat ? 0 : lanes.per_repeat();
  uint32_t bit_count = 0;
  lanes.ForEachRun(lanes.repeats() - 1, [&](uint32_t first, uint32_t count) {
    bit_count = (lanes.repeats() - 1) * bits_per_repeat + first + count;
  });
  if (!bits_per_repeat) {
    lanes.ForEachRun(0, [&](uint32_t first, uint32_t count) { bit_count = first + count; });
  }
  if (selector) RequireApart(*selector, CeilDiv(bit_count, 8), call.dst, lanes, "dst and selMask");
  CheckOverlap(core, call.dst, lanes, call.src0, lanes, "src0", Overlap::kInPlace);
  CheckOverlap(core, call.dst, lanes, call.src1, lanes, "src1", Overlap::kInPlace);

  static std::vector<uint8_t> scratch[2];
  Shadows of_bits = selector ? Shadows() : core.modes.compare_mask_shadows, of_sources[2], shadows;
  const uint8_t* bits = selector ? core.Read(*selector, 0, CeilDiv(bit_count, 8), of_bits)
                                 : reinterpret_cast<const uint8_t*>(core.modes.compare_mask->data());
  const uint8_t* src0 = LoadPacked(core, call.src0, lanes, scratch[0], of_sources[0]);
  const uint8_t* src1 = LoadPacked(core, call.src1, lanes, scratch[1], of_sources[1]);
  const size_t width = BitsOf(call.dst.type) / 8;
  std::vector<uint8_t> result(src0, src0 + lanes.size() * width);
  const bool all_defined = !of_bits.any() && !of_sources[0].any() && !of_sources[1].any();
  size_t at = 0;
  for (uint32_t repeat = 0; repeat < lanes.repeats(); ++repeat) {
    lanes.ForEachRun(repeat, [&](uint32_t first, uint32_t count) {
      for (uint32_t bit = repeat * bits_per_repeat + first; count--; ++bit, at += width) {
        const bool second = !(bits[bit / 8] >> bit % 8 & 1);
        if (second) {
          std::memcpy(&result[at], src1 ? src1 + at : static_cast<const void*>(&call.scalar), width);
        }
        if (all_defined) continue;
        shadows.Spoil(at, width, of_bits.OfLane(bit, 1));
        shadows.Copy(at, of_sources[second], at, width);
      }
    });
  }
  StorePacked(core, call.dst, lanes, result.data(), shadows);
}

}  // namespace

void Select(const VectorCall& call, UbRef selector) { SelectBy(call, selector); }

void SetCompareMask(UbRef source, Site site) {
  Core& core = Enter("SetCmpMask", site);
  core.RequireOperand(source, "src");
  const UbOperand block{static_cast<uint32_t>(source.address), 1, kBlocksPerRepeat, 1};
  core.Issue(Op::kCopyUb, Pipe::kVector, Type::kUint8, Type::kUint8).vector = {{}, block, {}, 1, false};
  auto& mask = core.modes.compare_mask.emplace();
  Shadows& shadows = core.modes.compare_mask_shadows = {};
  std::memcpy(mask.data(), core.Read(source, 0, sizeof mask, shadows), sizeof mask);
}

// The first `bytes` of it must be defined.
static uint64_t CompareMask(Site site, uint32_t bytes) {
  const Core& core = Enter("Select", site);
  if (!core.modes.compare_mask) Fail(rule::kArgument, "without a mask parameter it needs SetCmpMask first");
  if (const Cause cause = core.modes.compare_mask_shadows.Of(0, bytes))
    core.causes.Complain("reads the compare mask", cause);
  return core.modes.compare_mask->front();
}

uint64_t CompareMask(Type type, Site site) { return CompareMask(site, BitsOf(type) / 8); }

void SelectByCompareMask(const VectorCall& call) {
  const bool holds_address = static_cast<Selection>(call.mode) == Selection::kTensorOrTensor;
  const uint32_t address = CompareMask(call.site, holds_address ? sizeof(uint32_t) : 0);
  Core& core = *Core::running;
  if (!holds_address || !core.checked) return SelectBy(call, std::nullopt);
  // The register has only the low half of what GetPhyAddr gave.
  const uint32_t start = reinterpret_cast<uintptr_t>(core.ub.data());
  SelectBy(call, core.pipe->TensorAt(address - start));
}

}  // namespace sim::runtime
