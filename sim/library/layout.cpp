// The calls that move elements as a shape says.
#include <cinttypes>
#include <cstring>

#include "step.h"

namespace sim::runtime {
namespace {

using namespace types;

constexpr Set kAnyElement = kMovable | kInts8 | kInts64 | kBf16 | kBool | kFp8 | kHif8;
constexpr int32_t kMaxRank = 9;
constexpr uint64_t kFractal = 16;  // The NZ format has tiles of 16 x 16.
// Far more than UB holds, so that the product of a shape cannot wrap.
constexpr int64_t kMaxElements = 1 << 24;

// One axis of dst, with the step in src for each of its own.
struct Axis {
  uint64_t size, src_step;
};

// Fills dst in order, from where the axes point in src. The last axis runs fastest.
void Rearrange(LibraryStep& step, const LibraryCall& call, const std::vector<Axis>& axes, bool has_scratch) {
  uint64_t count = 1, reach = 1;
  for (const Axis& axis : axes) {
    RequireRange(rule::kArgument, "the number of elements", count *= axis.size, 1, kMaxElements);
    reach += (axis.size - 1) * axis.src_step;
  }
  if (!step.Issue(call, count)) return;
  const Elements& source = step.Read(call.src, reach, "src");
  Result& result = step.Writes(call.dst, count, "dst");
  for (uint64_t i = 0; i < count; ++i) {
    uint64_t from = 0, rest = i;
    for (auto axis = axes.rbegin(); axis != axes.rend(); rest /= axis++->size)
      from += rest % axis->size * axis->src_step;
    result.Move(i, source, from);
  }
  if (has_scratch) step.UseScratch(call.scratch, source.bytes.size());
  step.Finish();
}

// AscendC's TransposeType.
enum Permutation { kNzToNd0213 = 1, kMatrix = 7, kNchwToNhwc = 11, kNhwcToNchw, k021, k102, k210 };

std::vector<Axis> AxesOf(const Core& core, uint32_t kind, Type type, const uint32_t (&words)[5]) {
  const uint64_t a = words[0], b = words[1], c = words[2];
  if (kind >= k021) Require(core.chip.arch == Arch::k950, "Transpose of three axes", core.origin.site);
  switch (kind) {
    case kNzToNd0213: {  // From [batch, head, width / 16, row, 16] to [batch, row, head, width].
      const uint64_t width = words[3], rows = words[4];
      return {{b, c * width * rows},
              {rows, kFractal},
              {c, width * rows},
              {width / kFractal, rows * kFractal},
              {kFractal, 1}};
    }
    case kMatrix:
      if (b % kFractal || c % kFractal) Fail(rule::kArgument, "both sides must be multiples of 16");
      return {{c, 1}, {b, c}};
    case kNchwToNhwc:
      RequireWholeBlocks("hSize * wSize", c, type);
      [[fallthrough]];
    case k021:
      return {{a, b * c}, {c, 1}, {b, c}};
    case kNhwcToNchw:
      RequireWholeBlocks("hSize * wSize", c, type);
      return {{a, b * c}, {b, 1}, {c, b}};
    case k102:
      return {{b, c}, {a, b * c}, {c, 1}};
    case k210:
      return {{c, 1}, {b, c}, {a, b * c}};
    default:
      Fail(rule::kUnsupported, "the simulator lacks TransposeType %u", kind);
  }
}

void Broadcast(LibraryStep& step, const LibraryCall& call, int32_t rank, const uint32_t* dst_shape,
               const uint32_t* src_shape, bool has_scratch) {
  RequireRange(rule::kArgument, "the rank", rank, 1, kMaxRank);
  std::vector<Axis> axes(rank);
  uint64_t src_step = 1;
  for (int32_t axis = rank; axis-- > 0; src_step *= src_shape[axis]) {
    if (src_shape[axis] != 1 && src_shape[axis] != dst_shape[axis]) {
      Fail(rule::kArgument, "axis %d cannot go from %u to %u elements", axis, src_shape[axis],
           dst_shape[axis]);
    }
    axes[axis] = {dst_shape[axis], src_shape[axis] == 1 ? 0 : src_step};
  }
  Rearrange(step, call, axes, has_scratch);
}

// Before 950 its steps only look at an element's width.
constexpr PerChip kBroadcastTypes{kMovable | kInts8, kMovable | kInts8 | kBf16, kAnyElement};

}  // namespace

void Broadcast(const LibraryCall& call, int32_t rank, const uint32_t* dst_shape, const uint32_t* src_shape) {
  LibraryStep step(call, kBroadcastTypes);
  Broadcast(step, call, rank, dst_shape, src_shape, false);
}

void BroadcastAxis(const LibraryCall& call, int32_t rank, int32_t axis, const uint32_t* dst_shape,
                   const uint32_t* src_shape) {
  LibraryStep step(call, kBroadcastTypes);
  const Arch arch = step.core.chip.arch;
  // From one element, or to the same shape, it is a plain fill or copy.
  const bool spreads = rank == 2 && src_shape[0] * src_shape[1] > 1 &&
                       src_shape[0] * src_shape[1] != dst_shape[0] * dst_shape[1];
  if (spreads && src_shape[1 - axis] != dst_shape[1 - axis]) {
    Fail(rule::kArgument, "only axis %d may grow", axis);
  }
  if (spreads && arch != Arch::k950 && axis == 0)
    RequireWholeBlocks("srcShape[1]", src_shape[1], call.src.type);
  if (spreads && arch == Arch::k310P && axis == 1)
    RequireWholeBlocks("srcShape[0]", src_shape[0], call.src.type);
  Broadcast(step, call, rank, dst_shape, src_shape, spreads);
}

void Pad(const LibraryCall& call, Rows rows, uint32_t left, uint32_t right, uint64_t value) {
  LibraryStep step(call, Everywhere(kMovable));
  const uint32_t pitch = AlignUp(rows.pitch, 8 * kBlockBytes / BitsOf(call.src.type));
  // Rows that are already whole blocks keep their place, and only their spare end is filled.
  if (pitch != rows.pitch) rows.length = rows.pitch;
  RequireRange(rule::kArgument, "leftPad", left, 0, pitch == rows.pitch ? 0 : pitch);
  RequireRange(rule::kArgument, "the padded width", uint64_t{left} + rows.length + right, 1, pitch);
  RequireWholeBlocks("src", uint64_t{rows.rows} * rows.pitch, call.src.type);
  if (!step.Issue(call, uint64_t{rows.rows} * pitch)) return;
  const Elements& source = step.Read(call.src, rows.rows * rows.pitch, "src");
  Result& result = step.Writes(call.dst, rows.rows * pitch, "dst");
  for (uint32_t i = 0; i < result.size(); ++i) {
    const uint32_t column = i % pitch - left;
    if (column < rows.length) {
      result.Move(i, source, i / pitch * rows.pitch + column);
    } else {
      const bool asked_for = i % pitch < left + rows.length + right;
      result.SetBits(i, value, asked_for ? kDefined : step.core.causes.LeftHere());
    }
  }
  step.UseScratch(call.scratch, source.bytes.size());
  step.Finish();
}

void UnPad(const LibraryCall& call, Rows rows) {
  LibraryStep step(call, Everywhere(kMovable));
  RequireWholeBlocks("the width", rows.pitch, call.src.type);
  RequireRange(rule::kArgument, "rightPad", rows.pitch - rows.length, 1,
               8 * kBlockBytes / BitsOf(call.src.type) - 1);
  Rearrange(step, call, {{rows.rows, rows.pitch}, {rows.length, 1}}, true);
}

void Permute(const LibraryCall& call, uint32_t kind, const uint32_t (&words)[5]) {
  LibraryStep step(call,
                   Everywhere(kMovable | (kind >= kNchwToNhwc ? kInts8 : 0) | (kind >= k021 ? kBf16 : 0)));
  Rearrange(step, call, AxesOf(step.core, kind, call.src.type, words), kind != kMatrix);
}

// In NCDHW, each image of H x W is padded to whole blocks. The other formats pad C, and N too, with zeros.
void TransData(const LibraryCall& call, const uint32_t* ncdhw, bool to_blocks, bool blocks_n_too) {
  constexpr uint64_t kC0 = 16;
  LibraryStep step(call, {0, kInts16 | kF16 | kBf16, kInts16 | kF16 | kBf16});
  uint64_t elements = 1;
  for (int axis = 0; axis < 5; ++axis)
    RequireRange(rule::kArgument, "the number of elements", elements *= ncdhw[axis], 1, kMaxElements);
  const uint64_t batch = ncdhw[0], channels = ncdhw[1], depth = ncdhw[2], image = ncdhw[3] * ncdhw[4];
  const uint64_t pitch = AlignUp(image, kC0), c1 = CeilDiv(channels, kC0),
                 padded = blocks_n_too ? AlignUp(batch, kC0) : batch;
  const uint64_t plain = batch * channels * depth * pitch, blocked = padded * c1 * kC0 * depth * image;
  if (!step.Issue(call, to_blocks ? blocked : plain)) return;
  const Elements& source = step.Read(call.src, to_blocks ? plain : blocked, "srcTensor");
  Result& result = step.Writes(call.dst, to_blocks ? blocked : plain, "dstTensor");
  for (uint64_t at = 0; at < blocked; ++at) {
    const uint64_t line = at / kC0, each = blocked / kC0 / padded;
    const uint64_t n = blocks_n_too ? line % padded : line / each,
                   rest = blocks_n_too ? line / padded : line % each;
    const uint64_t c = rest / image % c1 * kC0 + at % kC0;
    const uint64_t place = ((n * channels + c) * depth + rest / image / c1) * pitch + rest % image;
    if (n < batch && c < channels) {
      result.Move(to_blocks ? at : place, source, to_blocks ? place : at);
    } else if (to_blocks) {
      result.SetBits(at, 0);
    }
  }
  step.UseScratch(call.scratch, source.bytes.size());
  step.Finish();
}

void Interleave(const LibraryCall& call, Operand second_dst, Operand second_src, uint32_t count,
                bool undoes) {
  LibraryStep step(call, {0, 0, kAnyElement});
  if (!step.Issue(call, 2 * uint64_t{count})) return;
  const bool joined = second_src.type == Type::kNone;
  const Elements& first = step.Read(call.src, joined ? 2 * count : count, "src0");
  const Elements& second = joined ? first : step.Read(second_src, count, "src1");
  Result* const results[] = {&step.Writes(call.dst, count, "dst0"), &step.Writes(second_dst, count, "dst1")};
  for (uint32_t i = 0; i < 2 * count; ++i) {
    // Element i of the mixed sequence is element i / 2 of one of the two plain ones.
    if (undoes) {
      results[i % 2]->Move(i / 2, i < count ? first : second, joined ? i : i % count);
    } else {
      results[i / count]->Move(i % count, i % 2 ? second : first, i / 2);
    }
  }
  step.Finish();
}

void Scatter(const VectorCall& call) {
  LibraryStep step("Scatter", call.site, {kFloats | kU16 | kU32, 0, kMovable | kInts8 | kInts64 | kBf16},
                   call.src0.type);
  Core& core = step.core;
  core.RequireOperand(call.dst.ref, "dst");
  RequireStrided(core, call.src0, "src", 1, kMax8Bits);
  core.RequireOperand(call.src1.ref, "dstOffset");
  const Lanes lanes(core, call);
  if (!IssueVector(core, call, lanes)) return;

  std::vector<uint8_t> scratch[2];
  Shadows shadows;
  const uint8_t* values = LoadPacked(core, call.src0, lanes, scratch[0], shadows);
  const Operand offset_tensor{call.src1.ref, Type::kUint32, 1, lanes.per_repeat() * 4 / kBlockBytes};
  const uint8_t* loaded = LoadPacked(core, offset_tensor, lanes, scratch[1]);
  std::vector<uint32_t> offsets(lanes.size());
  std::memcpy(offsets.data(), loaded, offsets.size() * sizeof offsets[0]);
  const uint32_t width = BitsOf(call.src0.type) / 8;
  std::vector<bool> taken(core.ub.size());
  const uint64_t source_end = call.src0.ref.address + lanes.Reach(call.src0);
  for (size_t i = 0; i < offsets.size(); ++i) {
    const uint64_t offset = call.scalar + offsets[i];
    if (offset % width) Fail(rule::kAlignment, "offset %" PRIu64 " is not on an element", offset);
    const uint32_t address = core.Locate(call.dst.ref, offset, width);
    if (taken[address] || (address >= call.src0.ref.address && address < source_end)) {
      Complain(rule::kOverlap, "UB 0x%x is %s", address,
               taken[address] ? "written twice" : "in both dst and src");
    }
    taken[address] = true;
    std::memmove(core.Write(call.dst.ref, offset, width, shadows, i * width), values + i * width, width);
  }
}

void SelectByBytes(const LibraryCall& call, uint64_t scalar, bool scalar_first, Operand mask, Rows rows) {
  LibraryStep step(call, Everywhere(kFloats));
  RequireIn(kBool | kInts8 | kInts16 | kInts32, step.core.chip, mask.type);
  RequireWholeBlocks("srcLastAxis", rows.length, call.src.type);
  RequireWholeBlocks("maskLastAxis", rows.pitch, mask.type);
  RequireRange(rule::kArgument, "srcLastAxis", rows.length, 1, rows.pitch);
  const uint64_t count = uint64_t{rows.rows} * rows.length;
  if (!step.Issue(call, count)) return;
  const Elements& source = step.Read(call.src, count, "src");
  const Elements& choices = step.Read(mask, uint64_t{rows.rows} * rows.pitch, "mask");
  Result& result = step.Writes(call.dst, count, "dst");
  for (uint64_t i = 0; i < count; ++i) {
    const uint64_t choice = i / rows.length * rows.pitch + i % rows.length;
    if (const Cause cause = choices.CauseOf(choice); cause || (choices.Bits(choice) != 0) != scalar_first) {
      result.SetBits(i, scalar, cause);
    } else {
      result.Move(i, source, i);
    }
  }
  step.UseScratch(call.scratch, count);
  step.Finish(InPlace::kYes);
}

}  // namespace sim::runtime
