// The calls that move elements between lanes, and CreateVecIndex.
#include <cinttypes>

#include "numeric.h"
#include "overlap.h"

namespace sim::runtime {
namespace {

constexpr uint32_t kListSize = 16;

uint32_t WidthOf(const Operand& operand) { return BitsOf(operand.type) / 8; }

// For the calls that have no mask.
Lanes WholeRepeats(const VectorCall& call, int64_t max_repeats = kMax8Bits) {
  RequireRange(rule::kRepeatLimit, "repeatTime", call.extent.repeats, 0, max_repeats);
  return Lanes(kRepeatBytes / WidthOf(call.dst), call.extent.repeats);
}

void ResetMask(Core& core) { core.modes.mask_low = core.modes.mask_high = ~uint64_t{0}; }

void RequireUnread(const Core& core, const Operand& dst, const Lanes& lanes, const ScatteredReads& reads) {
  lanes.ForEachSpan(dst, [&](uint64_t offset, uint64_t bytes) {
    const uint32_t start = core.Locate(dst.ref, offset, bytes);
    for (uint32_t block = start / kBlockBytes; block * kBlockBytes < start + bytes; ++block) {
      if (reads.Touched(block)) {
        Complain(rule::kOverlap, "dst and a source share UB 0x%x, and this call cannot work in place",
                 block * kBlockBytes);
      }
    }
  });
}

bool FixedPatternKeeps(uint64_t pattern, uint32_t lane) {
  return pattern <= 2 ? lane % 2 == pattern - 1 : pattern == 7 || lane % 4 == pattern - 3;
}

// Sixteen blocks, side by side.
struct Tile {
  uint8_t bytes[kListSize * kBlockBytes];
  Shadows shadows;
};

// As TransDataTo5HD does it.
Tile Transposed(const Tile& source, uint32_t width) {
  Tile result;
  for (uint32_t row = 0; row < kListSize; ++row) {
    for (uint32_t column = 0; column < std::min(kListSize, kBlockBytes / width); ++column) {
      const uint32_t from = row * kBlockBytes + column * width,
                     to = column * kBlockBytes * (width == 4 ? 2 : 1) + row * width;
      std::memcpy(result.bytes + to, source.bytes + from, width);
      if (source.shadows.any()) result.shadows.Copy(to, source.shadows, from, width);
    }
  }
  return result;
}

}  // namespace

void Brcb(const VectorCall& call) {
  Core& core = EnterVector(call, call.dst.type);
  RequireStrided(core, call.dst, "dst", kMax16Bits, kMax16Bits);
  core.RequireOperand(call.src0.ref, "src");
  ResetMask(core);
  const Lanes lanes = WholeRepeats(call);
  if (!RequireWork(core, lanes.size())) return;
  const UbOperand traced_source{static_cast<uint32_t>(call.src0.ref.address), 1, 1, 1};
  core.Issue(call.op, Pipe::kVector, call.dst.type, call.dst.type).vector = {
      lanes.Describe(call.dst), traced_source, {}, lanes.repeats(), false};
  if (core.chip.arch == Arch::k310P) core.UseScratchArea(2048);
  if (!core.checked) return;

  const uint32_t width = WidthOf(call.dst), elements = lanes.repeats() * kBlocksPerRepeat;
  ScatteredReads reads(core);
  std::vector<uint8_t> result(elements * kBlockBytes);
  Shadows of_source, shadows;
  for (uint32_t i = 0; i < elements; ++i) {
    const uint8_t* element = reads.Read(call.src0.ref, i * width, width, of_source, i * width);
    for (uint32_t byte = 0; byte < kBlockBytes; ++byte) {
      result[i * kBlockBytes + byte] = element[byte & (width - 1)];
    }
  }
  of_source.ForEachLane(8 * width, [&](size_t i, Cause) {
    for (uint32_t at = 0; at < kBlockBytes; at += width)
      shadows.Copy(i * kBlockBytes + at, of_source, i * width, width);
  });
  RequireUnread(core, call.dst, lanes, reads);
  reads.Check();
  StorePacked(core, call.dst, lanes, result.data(), shadows);
  // 310P does this with a transpose of 16 blocks, and saves and puts back the 8 that follow each repeat.
  if (core.chip.arch == Arch::k310P && width == 2 && call.dst.block_stride == 1) {
    for (uint32_t repeat = 0; repeat < lanes.repeats(); ++repeat) {
      const uint32_t after =
          call.dst.ref.address + repeat * call.dst.repeat_stride * kBlockBytes + kRepeatBytes;
      core.ub.Rewrite(after, std::min(kRepeatBytes, core.ub.size() - after));
    }
  }
}

void CreateVecIndex(const VectorCall& call) {
  Core& core = EnterVector(call, call.dst.type);
  core.RequireOperand(call.dst.ref, "dst");
  const Type type = call.dst.type;
  const Lanes lanes(core, call);
  if (core.chip.arch != Arch::k950 && lanes.size()) {
    // CANN writes the first block with scalar stores, without waiting for other pipes, and then adds to it.
    const uint32_t seeds = std::min<uint64_t>(lanes.size(), kBlockBytes / WidthOf(call.dst));
    for (uint32_t i = 0; i < seeds; ++i) {
      const uint32_t address = call.dst.ref.address + i * WidthOf(call.dst);
      core.Issue(Op::kUbStore, Pipe::kScalar, type, type).transfer = {0, 0,     address, 0, WidthOf(call.dst),
                                                                      1, false, false};
      core.Write(call.dst.ref, i * WidthOf(call.dst), WidthOf(call.dst));
    }
    const Event event{Pipe::kScalar, Pipe::kVector};
    const int id = core.flags.Fetch(event);
    core.flags.Set(event, id);
    core.flags.Wait(event, id);
  }
  if (!IssueVector(core, call, lanes)) return;

  const uint32_t width = WidthOf(call.dst);
  uint8_t* result = core.Write(call.dst.ref, 0, lanes.size() * width);
  for (uint32_t i = 0; i < lanes.size(); ++i) {
    const uint64_t bits = IsFloat(type)
                              ? EncodeFloat(type, DecodeFloat(type, call.scalar) + static_cast<double>(i),
                                            Round::kNearestEven, core.Saturates(type))
                              : call.scalar + i;
    std::memcpy(result + i * width, &bits, width);
  }
}

void Gather(const VectorCall& call) {
  Core& core = EnterVector(call, call.dst.type);
  const bool by_block = call.op == Op::kGatherb;
  RequireStrided(core, call.dst, "dst", kMax8Bits, core.chip.arch == Arch::k310P ? kMax8Bits : kMax16Bits);
  core.RequireOperand(call.src0.ref, "src");
  core.RequireOperand(call.src1.ref, "the offsets");
  const Lanes lanes = by_block ? WholeRepeats(call) : Lanes(core, call);
  if (call.extent.form == Extent::kCount && core.chip.arch != Arch::k950) {
    // CANN turns the count into whole repeats and a tail, and keeps the repeats in 8 bits.
    RequireRange(rule::kRepeatLimit, "the count", lanes.size(), 0, (kMax8Bits + 1) * lanes.per_repeat() - 1);
  }
  if (!IssueVector(core, call, lanes)) return;

  const uint32_t unit = by_block ? kBlockBytes : WidthOf(call.dst), units_per_repeat = kRepeatBytes / unit;
  const Lanes units = by_block ? Lanes(units_per_repeat, lanes.repeats()) : lanes;
  // 950 turns each offset into an index as wide as the element, and of at least 16 bits.
  const int64_t max_offset =
      core.chip.arch == Arch::k950 && unit <= 2 ? (int64_t{unit} << 16) - 1 : UINT32_MAX;
  ScatteredReads reads(core);
  std::vector<uint8_t> result(units.size() * unit);
  Shadows shadows;
  size_t at = 0;
  for (uint32_t repeat = 0; repeat < units.repeats(); ++repeat) {
    units.ForEachRun(repeat, [&](uint32_t first, uint32_t count) {
      Shadows of_offsets;
      const uint8_t* offsets =
          core.Read(call.src1.ref, (repeat * units_per_repeat + first) * sizeof(uint32_t),
                    count * sizeof(uint32_t), of_offsets);
      for (uint32_t i = 0; i < count; ++i, at += unit) {
        if (const Cause cause = of_offsets.OfLane(i, 32)) {
          core.causes.Complain("uses offset " + std::to_string(repeat * units_per_repeat + first + i), cause);
          continue;
        }
        uint32_t offset;
        std::memcpy(&offset, offsets + i * sizeof offset, sizeof offset);
        if ((offset | call.scalar) & (unit - 1)) {
          Fail(rule::kAlignment, "the offset %" PRIu64 " + %u is not on %u bytes", call.scalar, offset, unit);
        }
        if (offset > max_offset) RequireRange(rule::kArgument, "an offset", offset, 0, max_offset);
        std::memcpy(&result[at], reads.Read(call.src0.ref, call.scalar + offset, unit, shadows, at), unit);
      }
    });
  }
  RequireUnread(core, call.dst, lanes, reads);
  reads.Check();
  if (!by_block) {
    Operand offsets = call.src1;
    offsets.repeat_stride = units_per_repeat * sizeof(uint32_t) / kBlockBytes;
    CheckOverlap(core, call.dst, lanes, offsets, lanes, "the offsets",
                 unit == sizeof(uint32_t) ? Overlap::kInPlace : Overlap::kNever);
  }
  StorePacked(core, call.dst, lanes, result.data(), shadows);
}

uint64_t GatherMask(const VectorCall& call) {
  Core& core = EnterVector(call, call.dst.type);
  const bool on_310p = core.chip.arch == Arch::k310P, fixed = call.src1.type == Type::kNone;
  if (fixed) {
    RequireRange(on_310p && call.scalar == 7 ? rule::kUnsupported : rule::kArgument, "the pattern",
                 call.scalar, 1, on_310p ? 6 : 7);
  }
  core.RequireOperand(call.dst.ref, "dst");
  RequireStrided(core, call.src0, "src0", kMax8Bits, kMax16Bits);
  RequireStrided(core, call.src1, "src1Pattern", 1, kMax8Bits);
  const uint32_t width = WidthOf(call.dst);
  Lanes lanes = WholeRepeats(call, kMax16Bits);
  // The count is the whole call's on 310P, and each repeat's on the others.
  if (call.extent.form == Extent::kCount) {
    lanes = on_310p ? Lanes::Counted(call.extent.low, lanes.per_repeat())
                    : Lanes(call.extent.low, lanes.repeats());
  }
  core.modes.counter = false;
  if (!IssueVector(core, call, lanes)) {
    uint64_t kept = 0;
    for (uint32_t repeat = 0; fixed && repeat < lanes.repeats(); ++repeat) {
      lanes.ForEachRun(repeat, [&](uint32_t, uint32_t count) {
        for (uint32_t phase = 0; phase < 4; ++phase) {
          kept += FixedPatternKeeps(call.scalar, phase) * ((count + 3 - phase) / 4);
        }
      });
    }
    return kept;
  }

  ScatteredReads reads(core);
  std::vector<uint8_t> result;
  Shadows shadows;
  for (uint32_t repeat = 0; repeat < lanes.repeats(); ++repeat) {
    const uint8_t* pattern = nullptr;
    lanes.ForEachRun(repeat, [&](uint32_t, uint32_t count) {
      if (fixed) return;
      Shadows of_pattern;
      pattern = core.Read(call.src1.ref, repeat * call.src1.repeat_stride * kBlockBytes, CeilDiv(count, 8),
                          of_pattern);
      // Each bit decides where all later elements go.
      of_pattern.ForEachLane(1, [&](size_t bit, Cause cause) {
        if (bit < count) core.causes.Complain("uses bit " + std::to_string(bit) + " of the pattern", cause);
      });
    });
    uint32_t lane = 0;
    lanes.ForEachSpan(call.src0, repeat, [&](uint64_t offset, uint64_t bytes) {
      core.Locate(call.src0.ref, offset, bytes);
      for (const uint64_t end = offset + bytes; offset < end; offset += width, ++lane) {
        if (fixed ? !FixedPatternKeeps(call.scalar, lane) : !(pattern[lane / 8] >> lane % 8 & 1)) continue;
        const uint64_t address = call.src0.ref.address + offset,
                       target = call.dst.ref.address + result.size();
        if (address >= call.dst.ref.address && address < target) {
          Complain(rule::kOverlap, "reads UB 0x%" PRIx64 " after writing it", address);
        }
        const uint8_t* element = reads.Read(call.src0.ref, offset, width, shadows, result.size());
        result.insert(result.end(), element, element + width);
      }
    });
  }
  reads.Check();
  std::copy(result.begin(), result.end(), core.Write(call.dst.ref, 0, result.size(), shadows));
  return result.size() / width;
}

void Transpose(const VectorCall& call) {
  Core& core = EnterVector(call, call.dst.type);
  core.RequireOperand(call.dst.ref, "dst");
  core.RequireOperand(call.src0.ref, "src");
  const Lanes lanes = WholeRepeats(call);
  if (!IssueVector(core, call, lanes)) return;
  CheckOverlap(core, call.dst, lanes, call.src0, lanes, "src",
               call.dst.ref.address == call.src0.ref.address ? Overlap::kInPlace : Overlap::kNever);
  Tile source;
  constexpr size_t kBytes = sizeof source.bytes;
  std::memcpy(source.bytes, core.Read(call.src0.ref, 0, kBytes, source.shadows), kBytes);
  const Tile result = Transposed(source, WidthOf(call.dst));
  std::memcpy(core.Write(call.dst.ref, 0, kBytes, result.shadows), result.bytes, kBytes);
}

void TransDataTo5HD(const VectorCall& call, const uint64_t* dst_list, const uint64_t* src_list) {
  Core& core = EnterVector(call, call.dst.type);
  Operand dst[kListSize], src[kListSize];
  for (uint32_t i = 0; i < kListSize; ++i) {
    dst[i] = call.dst;
    src[i] = call.src0;
    dst[i].ref = core.TensorAt(dst_list[i]);
    src[i].ref = core.TensorAt(src_list[i]);
    RequireStrided(core, dst[i], "a block of dstList", 1, kMax16Bits);
    RequireStrided(core, src[i], "a block of srcList", 1, kMax16Bits);
  }
  const uint32_t repeats = WholeRepeats(call).repeats(), width = WidthOf(call.dst);
  if (repeats == 0) return;
  // For the timing model, sixteen blocks are two repeats, at the pitch of the first two addresses.
  const auto traced = [](const Operand(&list)[kListSize]) {
    const uint16_t pitch = (list[1].ref.address - list[0].ref.address) / kBlockBytes;
    return UbOperand{static_cast<uint32_t>(list[0].ref.address), pitch,
                     static_cast<uint16_t>(list[0].repeat_stride), kBlocksPerRepeat};
  };
  core.Issue(call.op, Pipe::kVector, call.dst.type, call.dst.type).vector = {
      traced(dst), traced(src), {}, 2 * repeats, false};
  if (!core.checked) return;

  // Bytes use half of each block.
  const uint32_t bytes = width == 1 ? kBlockBytes / 2 : kBlockBytes;
  const uint32_t dst_start = width == 1 && call.mode & 2 ? bytes : 0,
                 src_start = width == 1 && call.mode & 1 ? bytes : 0;
  std::vector<bool> written(core.ub.size() / kBlockBytes);
  for (uint32_t repeat = 0; repeat < repeats; ++repeat) {
    // A single repeat is displaced by one stride.
    const uint64_t steps = (repeats == 1 ? 1 : repeat) * kBlockBytes;
    Tile source;
    for (uint32_t i = 0; i < kListSize; ++i) {
      const uint8_t* block = core.Read(src[i].ref, steps * src[i].repeat_stride + src_start, bytes,
                                       source.shadows, i * kBlockBytes);
      const uint32_t address = block - core.ub.data();
      if (written[address / kBlockBytes]) {
        Complain(rule::kOverlap, "repeat %u reads UB 0x%x, which an earlier one wrote", repeat, address);
      }
      std::memcpy(source.bytes + i * kBlockBytes, block, bytes);
    }
    const Tile result = Transposed(source, width);
    for (uint32_t i = 0; i < kListSize; ++i) {
      uint8_t* block = core.Write(dst[i].ref, steps * dst[i].repeat_stride + dst_start, bytes, result.shadows,
                                  i * kBlockBytes);
      written[(block - core.ub.data()) / kBlockBytes] = true;
      std::memcpy(block, result.bytes + i * kBlockBytes, bytes);
    }
  }
}

}  // namespace sim::runtime
