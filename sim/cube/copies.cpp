// Copies into L1 and the bias table, fills, and 310P's copy out of L0C.
#include "core/numeric.h"
#include "unit.h"

namespace sim::runtime {
namespace {

constexpr int64_t kMostNzStride = 16384;

void RequireNdToNz(const Core& core, const AscendC::Nd2NzParams& params) {
  if (core.chip.arch == Arch::k310P) {
    Fail(rule::kUnsupported, "the simulator lacks the form that CANN builds from other calls on 310P");
  }
  RequireRange(rule::kCopyLimit, "ndNum", params.ndNum, 0, kMost12);
  RequireRange(rule::kCopyLimit, "nValue", params.nValue, 0, kMostNzStride);
  RequireRange(rule::kCopyLimit, "dValue", params.dValue, 0, kMost16);
  RequireRange(rule::kCopyLimit, "srcNdMatrixStride", params.srcNdMatrixStride, 0, kMost16);
  RequireRange(rule::kCopyLimit, "srcDValue", params.srcDValue, 1, kMost16);
  RequireRange(rule::kCopyLimit, "dstNzC0Stride", params.dstNzC0Stride, 1, kMostNzStride);
  RequireRange(rule::kCopyLimit, "dstNzNStride", params.dstNzNStride, 1, kMostNzStride);
  RequireRange(rule::kCopyLimit, "dstNzMatrixStride", params.dstNzMatrixStride, 0,
               core.strict ? kMostNzStride : kMost16);
}

// A chip does not say which of two writes to one block wins.
class Footprint {
 public:
  void Add(uint64_t address) {
    const uint64_t block = (address - StartOf(Space::kL1)) / kBlockBytes;
    if (block >= written_.size()) written_.resize(2 * block + 1);
    if (written_[block]) Complain(rule::kOverlap, "writes %s twice", DescribeLocal(address).c_str());
    written_[block] = true;
  }

 private:
  std::vector<bool> written_;
};

void CopyToBiasTable(Core& core, UbRef dst, Type dst_type, UbRef src, const Bursts& bursts) {
  const bool on_950 = core.chip.arch == Arch::k950;
  const uint32_t unit = on_950 ? kBlockBytes : 2 * kBlockBytes,
                 widening = BitsOf(dst_type) / BitsOf(bursts.type);
  core.RequireOperand(src, "src", kBlockBytes, kInL1);
  core.RequireOperand(dst, "dst", 2 * kBlockBytes, SetOf(Space::kBiasTable));
  RequireIn(dst_type == Type::kFloat ? kF32 | kF16 | (on_950 ? kBf16 : 0) : kI32, core.chip, bursts.type);
  const uint32_t bytes =
      bursts.form == Bursts::kCount ? bursts.length * BitsOf(bursts.type) / 8 : bursts.length * unit;
  IssueMove(core, Pipe::kMte1, dst_type, dst, bursts.count * bytes);
  for (int64_t burst = 0; burst < bursts.count; ++burst) {
    const uint64_t to = burst * (bytes * widening + bursts.dst_gap * unit);
    const uint64_t from = burst * (bytes + bursts.src_gap * kBlockBytes);
    if (widening == 1) {
      MoveBlocks(core, dst, to, src, from, bytes);
      continue;
    }
    Shadows narrow, wide;
    const uint8_t* source = core.Read(src, from, bytes, narrow);
    narrow.ForEachLane(16, [&](size_t lane, Cause cause) { wide.SpoilLane(lane, 32, cause); });
    std::vector<float> values(bytes / 2);
    DecodeFloats(bursts.type, source, values.size(), values.data());
    std::memcpy(core.Write(dst, to, 2 * bytes, wide), values.data(), 2 * bytes);
  }
}

// `src_unit` is the bytes in which the length and the source's gap are counted.
void MoveBursts(Core& core, Pipe pipe, UbRef dst, UbRef src, const Bursts& bursts, uint32_t src_unit) {
  const int64_t bytes =
      bursts.form == Bursts::kCount ? bursts.length * BitsOf(bursts.type) / 8 : bursts.length * src_unit;
  if (bytes % kBlockBytes) Fail(rule::kAlignment, "its bytes are not a multiple of 32");
  if (!bytes || !bursts.count) {
    return Complain(rule::kZeroCount, "an empty copy is not known to do nothing on %s", core.chip.family);
  }
  IssueMove(core, pipe, bursts.type, dst, bursts.count * bytes);
  for (int64_t burst = 0; burst < bursts.count; ++burst) {
    MoveBlocks(core, dst, burst * (bytes + bursts.dst_gap * kBlockBytes), src,
               burst * (bytes + bursts.src_gap * src_unit), bytes);
  }
}

Core& EnterCopy(const Bursts& bursts, Site site) {
  Core& core = Enter("DataCopy", site);
  RequireRange(rule::kCopyLimit, "blockCount", bursts.count, 0, kMost12);
  if (bursts.form != Bursts::kCount) RequireRange(rule::kCopyLimit, "blockLen", bursts.length, 0, kMost16);
  RequireRange(rule::kCopyLimit, "srcStride", bursts.src_gap, 0, kMost16);
  RequireRange(rule::kCopyLimit, "dstStride", bursts.dst_gap, 0, kMost16);
  return core;
}

}  // namespace

void CopyNdToNz(UbRef dst, GmRef src, Type type, const AscendC::Nd2NzParams& params, Site site) {
  Core& core = Enter("DataCopy", site);
  RequireNdToNz(core, params);
  RequireIn(types::kMovable | types::kBytes | kBf16 | (core.chip.arch == Arch::k950 ? kBool : kI4), core.chip,
            type);
  core.RequireOperand(dst, "dst", kBlockBytes, kInL1);
  if (!params.ndNum || !params.nValue || !params.dValue) return;

  const uint32_t width = CeilDiv(BitsOf(type), 8);  // int4 is described as bytes.
  const uint32_t row_bytes = params.dValue * width, blocks = CeilDiv(row_bytes, kBlockBytes);
  const uint64_t pitch = params.srcDValue * width, src_matrix = params.srcNdMatrixStride * width;
  const uint64_t dst_matrix = params.dstNzMatrixStride * width;
  if (params.ndNum > 1 && dst_matrix % kBlockBytes)
    Fail(rule::kAlignment, "dstNzMatrixStride is not whole blocks");
  const auto offset_of = [&](uint64_t matrix, uint64_t row, uint64_t block) {
    return matrix * dst_matrix + (block * params.dstNzC0Stride + row * params.dstNzNStride) * kBlockBytes;
  };
  core.Locate(dst, offset_of(params.ndNum - 1, params.nValue - 1, blocks - 1), kBlockBytes);
  const auto [buffer, start] = core.device.memory.Locate(
      src, (params.ndNum - 1) * src_matrix + (params.nValue - 1) * pitch + row_bytes);

  Footprint footprint;
  for (int64_t matrix = 0; matrix < params.ndNum; ++matrix) {
    const uint64_t first = start + matrix * src_matrix;
    core.Issue(Op::kCopyIn, Pipe::kMte2, type, type).transfer = {buffer.trace_address() + first,
                                                                 static_cast<int64_t>(pitch),
                                                                 static_cast<uint32_t>(dst.address),
                                                                 0,
                                                                 row_bytes,
                                                                 static_cast<uint16_t>(params.nValue),
                                                                 src.bypass_l2,
                                                                 false};
    for (int64_t row = 0; core.checked && row < params.nValue; ++row) {
      Shadows shadows;
      buffer.Read(core, first + row * pitch, row_bytes, shadows);
      for (uint32_t done = 0; done < row_bytes; done += kBlockBytes) {
        const uint64_t offset = offset_of(matrix, row, done / kBlockBytes);
        footprint.Add(dst.address + offset);
        uint8_t* target = core.Write(dst, offset, kBlockBytes, shadows, done);
        std::memset(target, 0, kBlockBytes);
        std::memcpy(target, buffer.data() + first + row * pitch + done,
                    std::min(kBlockBytes, row_bytes - done));
      }
    }
  }
}

void Fill(UbRef dst, Type type, int64_t repeats, int64_t blocks, int64_t gap, uint64_t bits, Site site) {
  constexpr int64_t kMost15 = 0x7FFF;
  Core& core = Enter("Fill", site);
  const bool on_310p = core.chip.arch == Arch::k310P, in_l1 = dst.space() == Space::kL1;
  RequireIn(on_310p ? types::kInts16 | kF16 : types::kMovable | kBf16, core.chip, type);
  core.RequireOperand(dst, "dst", AlignmentOf(dst), kInL1 | (core.chip.arch == Arch::k950 ? 0 : kInL0AOrB));
  RequireRange(rule::kRepeatLimit, "repeatTimes", repeats, 0, on_310p ? kMost8 : kMost15);
  RequireRange(rule::kCopyLimit, "blockNum", blocks, 0, kMost15);
  RequireRange(rule::kCopyLimit, "dstGap", gap, 0, kMost15);
  // 310P fills consecutive fractals, whatever the other fields say.
  const uint32_t unit = in_l1 ? kBlockBytes : kFractalBytes, width = BitsOf(type) / 8;
  const uint64_t bytes = on_310p ? kFractalBytes : blocks * unit, pitch = bytes + (on_310p ? 0 : gap * unit);
  if (!bytes || !repeats) return;
  IssueMove(core, in_l1 ? Pipe::kMte2 : Pipe::kMte1, type, dst, repeats * bytes);
  for (int64_t repeat = 0; repeat < repeats; ++repeat) {
    uint8_t* target = core.Write(dst, repeat * pitch, bytes);
    for (uint64_t i = 0; core.checked && i < bytes; i += width) std::memcpy(target + i, &bits, width);
  }
}

void CopyOnChip(UbRef dst, Type dst_type, UbRef src, const Bursts& bursts, Site site) {
  Core& core = EnterCopy(bursts, site);
  if (dst.space() == Space::kBiasTable) return CopyToBiasTable(core, dst, dst_type, src, bursts);
  if (core.chip.arch != Arch::k310P || dst_type != bursts.type) {
    Fail(rule::kUnsupported, "on %s the simulator has no copy from %s in %s to %s in %s", core.chip.family,
         NameOf(bursts.type), NameOf(src.space()), NameOf(dst_type), NameOf(dst.space()));
  }
  RequireType(core.chip, Op::kCopyUb, bursts.type, false);
  core.RequireOperand(src, "src");
  core.RequireOperand(dst, "dst", kBlockBytes, kInL1);
  MoveBursts(core, Pipe::kMte3, dst, src, bursts, kBlockBytes);
}

void CopyFractalsToUb(UbRef dst, UbRef src, const Bursts& bursts, bool as_matrix, Site site) {
  constexpr uint32_t kSumFractalBytes = 2 * kFractalBytes;
  Core& core = EnterCopy(bursts, site);
  if (core.chip.arch != Arch::k310P)
    Fail(rule::kUnsupported, "%s leaves L0C only by Fixpipe", core.chip.family);
  if (!as_matrix) Fail(rule::kArgument, "a copy out of L0C needs BLOCK_MODE_MATRIX");
  RequireIn(kF32 | types::kInts32, core.chip, bursts.type);
  core.RequireOperand(src, "src", kSumFractalBytes, kInL0C);
  core.RequireOperand(dst, "dst");
  MoveBursts(core, Pipe::kVector, dst, src, bursts, kSumFractalBytes);
}

}  // namespace sim::runtime
