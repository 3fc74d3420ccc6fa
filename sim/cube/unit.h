// What the cube unit's calls share.
#pragma once

#include <cstring>

#include "core/copy.h"
#include "core/support.h"
#include "include/ascendc/cube/runtime.h"

namespace sim::runtime {

constexpr int64_t kMost8 = 0xFF, kMost12 = 0xFFF, kMost16 = 0xFFFF;
constexpr Set kInL1 = SetOf(Space::kL1), kInL0AOrB = SetOf(Space::kL0A, Space::kL0B),
              kInL0C = SetOf(Space::kL0C);

// The elements in a row of a fractal.
constexpr uint32_t C0Of(Type type) { return kBlockBytes * 8 / BitsOf(type); }

// L0A and L0B are addressed in fractals.
inline uint32_t AlignmentOf(UbRef tensor) {
  return Has(kInL0AOrB, tensor.space()) ? kFractalBytes : kBlockBytes;
}

inline void IssueMove(Core& core, Pipe pipe, Type type, UbRef dst, uint64_t bytes) {
  core.Issue(Op::kMove, pipe, type, type).move = {static_cast<uint32_t>(bytes), dst.space()};
}

// Copies whole blocks between two of a core's memories. Without checks it only tests the bounds.
inline void MoveBlocks(Core& core, UbRef dst, uint64_t dst_offset, UbRef src, uint64_t src_offset,
                       uint32_t bytes) {
  const uint32_t from = core.Locate(src, src_offset, bytes), to = core.Locate(dst, dst_offset, bytes);
  if (!core.checked) return;
  LocalMemory &source = core.MemoryOf(src.space()), &target = core.MemoryOf(dst.space());
  const bool is_defined = source.Read(from, bytes);
  target.Write(to, bytes);
  std::memcpy(target.data() + to, source.data() + from, bytes);
  if (!is_defined) target.CopyShadows(to, bytes, source, from);
}

// A unitFlag orders Mmad and Fixpipe as a flag between their pipes would.
inline UnitFlag SetUnitFlag(Core& core, Pipe from, Pipe to) {
  const Flag flag{from, to, 0, static_cast<uint32_t>(core.trace.instructions.size())};
  core.Record(Op::kSetFlag, from).flag = flag;
  return {core.order.Release(from), flag};
}

inline void WaitUnitFlag(Core& core, const UnitFlag& set) {
  core.order.Acquire(set.flag.to, set.clock);
  core.Record(Op::kWaitFlag, set.flag.to).flag = set.flag;
}

constexpr uint8_t kHoldsL0C = 2, kPassesL0C = 3;

inline void RequireUnitFlag(const Core& core, uint8_t flag) {
  if (flag && ((flag != kHoldsL0C && flag != kPassesL0C) || core.chip.arch == Arch::k310P)) {
    Fail(rule::kArgument, "%s has no unitFlag %u", core.chip.family, flag);
  }
}

}  // namespace sim::runtime
