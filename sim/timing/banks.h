// Bank conflicts in the unified buffer of 910B, which 310P is taken to share.
//
// The layout and the three kinds of conflict are those of asc-devkit's bank_conflict_ub example.
#pragma once

#include <algorithm>
#include <array>

#include "../core/trace.h"

namespace sim::timing {

constexpr uint32_t kBankGroups = 16;
constexpr uint32_t kBlocksPerBankSet = 65536 / kBlockBytes;  // Each 64 KiB has one bank of every group.
constexpr uint32_t kBankSets = 4;

// The blocks that one repeat reads, or those that it writes.
class Accesses {
 public:
  void Add(const UbOperand& operand, uint32_t repeat) {
    const uint32_t first = operand.address / kBlockBytes + repeat * operand.repeat_stride;
    for (uint32_t i = 0; i < std::min<uint32_t>(operand.blocks, kBlocksPerRepeat); ++i) {
      AddBlock(first + i * operand.block_stride);
    }
  }

  // A group serves one block in a cycle.
  uint32_t cycles() const { return *std::max_element(per_group_.begin(), per_group_.end()); }
  bool SharesBankWith(const Accesses& other) const { return (banks_ & other.banks_) != 0; }

 private:
  void AddBlock(uint32_t block) {
    const uint32_t group = block % kBankGroups;
    const auto end = blocks_.begin() + count_;
    if (per_group_[group] != 0 && std::find(blocks_.begin(), end, block) != end) return;  // Fetched once.
    blocks_[count_++] = block;
    ++per_group_[group];
    banks_ |= uint64_t{1} << (group + kBankGroups * (block / kBlocksPerBankSet % kBankSets));
  }

  std::array<uint32_t, 3 * kBlocksPerRepeat> blocks_{};
  std::array<uint8_t, kBankGroups> per_group_{};
  uint32_t count_ = 0;
  uint64_t banks_ = 0;
};

inline Accesses ReadsOf(const VectorWork& work, bool reads_dst, uint32_t repeat) {
  Accesses reads;
  reads.Add(work.src0, repeat);
  reads.Add(work.src1, repeat);
  if (reads_dst) reads.Add(work.dst, repeat);
  return reads;
}

// The cycles that all repeats of `work` take, when each needs `repeat_cycles` without a conflict.
inline double CyclesWithConflicts(const VectorWork& work, bool reads_dst, double repeat_cycles,
                                  double read_write_conflict_cycles) {
  double total = 0;
  Accesses reads = ReadsOf(work, reads_dst, 0);
  for (uint32_t repeat = 0; repeat < work.repeats; ++repeat) {
    const Accesses next_reads = ReadsOf(work, reads_dst, repeat + 1);
    Accesses writes;
    writes.Add(work.dst, repeat);
    // The hardware can hold a write back by one repeat, so it stalls only if it meets both repeats' reads.
    const bool stalls = writes.SharesBankWith(reads) && writes.SharesBankWith(next_reads);
    const double port_cycles = std::max(reads.cycles(), writes.cycles());
    total += std::max({repeat_cycles, port_cycles, stalls ? 1 + read_write_conflict_cycles : 0});
    reads = next_reads;
  }
  return total;
}

}  // namespace sim::timing
