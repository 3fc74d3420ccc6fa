#include "overlap.h"

#include <cinttypes>

namespace sim {
namespace {

// Which repeat of which instruction last wrote each block, kept between instructions to spare clearing it.
struct Writer {
  uint64_t check = 0;
  uint32_t repeat = 0;
};
std::vector<Writer> writers;
uint64_t checks = 0;

template <typename Visit>
void ForEachBlock(const Core& core, const Operand& operand, const Lanes& lanes, uint32_t repeat,
                  Visit visit) {
  lanes.ForEachSpan(operand, repeat, [&](uint64_t offset, uint64_t bytes) {
    const uint32_t address = core.Locate(operand.ref, offset, bytes);
    for (uint32_t block = address / kBlockBytes; block * kBlockBytes < address + bytes; ++block) visit(block);
  });
}

}  // namespace

bool CheckOverlap(const Core& core, const Operand& dst, const Lanes& dst_lanes, const Operand& src,
                  const Lanes& src_lanes, const char* name, Overlap allowed) {
  if (src.type == Type::kNone) return false;
  if (dst.ref.address >= src.ref.address + src_lanes.Reach(src) ||
      src.ref.address >= dst.ref.address + dst_lanes.Reach(dst)) {
    return false;
  }
  if (allowed != Overlap::kNever && allowed != Overlap::kWidening && dst.ref.address == src.ref.address &&
      dst_lanes.IsPacked(dst) && src_lanes.IsPacked(src)) {
    return false;
  }

  writers.resize(std::max<size_t>(writers.size(), core.ub.size() / kBlockBytes));
  const uint64_t check = ++checks;
  bool dependent = false;
  for (uint32_t repeat = 0; repeat < dst_lanes.repeats(); ++repeat) {
    ForEachBlock(core, dst, dst_lanes, repeat, [&](uint32_t block) {
      if (writers[block].check != check) writers[block] = {check, repeat};
    });
  }
  for (uint32_t repeat = 0; repeat < src_lanes.repeats(); ++repeat) {
    const uint64_t dst_start = dst.ref.address + repeat * dst.repeat_stride * kBlockBytes,
                   src_start = src.ref.address + repeat * src.repeat_stride * kBlockBytes;
    const bool may_share = allowed == Overlap::kWidening
                               ? dst.block_stride == 1 && src.block_stride == 1 &&
                                     src_start >= dst_start + src_lanes.Only(repeat).Reach(src)
                               : dst_start == src_start && (dst.block_stride == src.block_stride ||
                                                            dst_lanes.Describe(dst).blocks == 1);
    ForEachBlock(core, src, src_lanes, repeat, [&](uint32_t block) {
      const Writer& writer = writers[block];
      if (writer.check != check) return;
      const uint32_t address = block * kBlockBytes;
      if (allowed == Overlap::kNever) {
        Complain(rule::kOverlap, "dst and %s share UB 0x%x, and this call cannot work in place", name,
                 address);
      } else if (writer.repeat == repeat && !may_share) {
        Complain(
            rule::kOverlap, "dst and %s partly overlap at UB 0x%x in repeat %u%s", name, address, repeat,
            allowed == Overlap::kWidening ? "; the source must start at least its own length past dst" : "");
      } else if (writer.repeat < repeat && allowed != Overlap::kAccumulate) {
        Complain(rule::kOverlap, "repeat %u reads %s at UB 0x%x, which repeat %u wrote", repeat, name,
                 address, writer.repeat);
      }
      dependent |= writer.repeat < repeat;
    });
  }
  return dependent;
}

}  // namespace sim
