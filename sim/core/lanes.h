// Which elements a vector instruction touches, and checked access to them.
#pragma once

#include <array>
#include <vector>

#include "core.h"

namespace sim {

// The enabled lanes of each repeat. "Packed" data holds just those lanes, one after another.
class Lanes {
 public:
  // Resolves a call's count or mask against the mask register, which it also updates as CANN does.
  Lanes(Core& core, const VectorCall& call);
  // `repeats` times the first `count` lanes, which may be more than 256 bytes hold.
  Lanes(uint32_t count, uint32_t repeats);
  // `count` elements, in repeats of `per_repeat` lanes.
  static Lanes Counted(uint64_t count, uint32_t per_repeat);

  uint32_t per_repeat() const { return per_repeat_; }
  uint32_t repeats() const { return repeats_; }
  uint64_t size() const { return repeats_ ? uint64_t{enabled_} * repeats_ - missing_in_last_ : 0; }
  // Whether every run of lanes starts and ends on a multiple of `step`.
  bool ComesIn(uint32_t step) const;
  // Changes the number of repeats, beyond what one instruction has.
  void Repeat(int64_t repeats);
  // One repeat alone, as repeat 0.
  Lanes Only(uint32_t repeat) const;

  // Calls visit(first lane, number of lanes).
  template <typename Visit>
  void ForEachRun(uint32_t repeat, Visit visit) const {
    const uint32_t missing = repeat + 1 == repeats_ ? missing_in_last_ : 0;
    for (uint32_t i = 0; i < run_count_; ++i) visit(runs_[i].first, runs_[i].count - missing);
  }

  // Calls visit(offset from the operand's start, bytes) for each unbroken range, in the order of the lanes.
  template <typename Visit>
  void ForEachSpan(const Operand& operand, uint32_t repeat, Visit visit) const {
    const uint64_t start = repeat * operand.repeat_stride * kBlockBytes, bits = BitsOf(operand.type);
    ForEachRun(repeat, [&](uint64_t first, uint64_t count) {
      if (operand.block_stride == 1) return visit(start + first * bits / 8, count * bits / 8);
      for (uint64_t at = first * bits / 8, end = at + count * bits / 8; at < end;) {
        const uint64_t bytes = std::min(end - at, kBlockBytes - at % kBlockBytes);
        visit(start + at / kBlockBytes * operand.block_stride * kBlockBytes + at % kBlockBytes, bytes);
        at += bytes;
      }
    });
  }

  template <typename Visit>
  void ForEachSpan(const Operand& operand, Visit visit) const {
    if (IsPacked(operand)) return visit(uint64_t{0}, size() * BitsOf(operand.type) / 8);
    for (uint32_t repeat = 0; repeat < repeats_; ++repeat) ForEachSpan(operand, repeat, visit);
  }

  // Whether the operand lies in UB just as its packed data would.
  bool IsPacked(const Operand& operand) const;
  // Bytes from the operand's start to the end of its furthest lane, at most.
  uint64_t Reach(const Operand& operand) const;
  UbOperand Describe(const Operand& operand) const;

 private:
  struct Run {
    uint32_t first, count;
  };

  void EnableBits(uint64_t low, uint64_t high);
  uint32_t BlocksPerRepeat(const Operand& operand) const;

  uint32_t per_repeat_, repeats_ = 0, enabled_ = 0, run_count_ = 0;
  uint32_t missing_in_last_ = 0;  // Only with one run.
  std::array<Run, 64> runs_;
};

// Begins a vector call: checks that the chip has it for this type.
Core& EnterVector(const VectorCall& call, Type type);

// Checks an operand's tensor and strides. The limits are what CANN's parameters hold.
void RequireStrided(const Core& core, const Operand& operand, const char* name, int64_t max_block_stride,
                    int64_t max_repeat_stride, uint32_t alignment = kBlockBytes);

// Returns false if there is nothing to do, which only 910B allows.
bool RequireWork(const Core& core, uint64_t elements);

// Issues the instruction and records it. Returns whether to go on and execute it.
bool IssueVector(Core& core, const VectorCall& call, const Lanes& lanes);

// Gives the operand's packed data, in `scratch` if UB does not hold it so. `shadows` are packed likewise.
const uint8_t* LoadPacked(Core& core, const Operand& operand, const Lanes& lanes,
                          std::vector<uint8_t>& scratch, Shadows& shadows);
// For data that must be defined.
const uint8_t* LoadPacked(Core& core, const Operand& operand, const Lanes& lanes,
                          std::vector<uint8_t>& scratch);
void StorePacked(Core& core, const Operand& operand, const Lanes& lanes, const uint8_t* packed,
                 const Shadows& shadows = {});

// Collects reads of single elements, to check them a block at a time.
class ScatteredReads {
 public:
  explicit ScatteredReads(Core& core) : core_(core), byte_masks_(core.ub.size() / kBlockBytes) {}

  // As Core's two. The bytes must be within one block.
  const uint8_t* Read(UbRef tensor, uint64_t offset, uint32_t bytes, Shadows& shadows, size_t at);
  const uint8_t* Read(UbRef tensor, uint64_t offset, uint32_t bytes);
  bool Touched(uint32_t block) const { return byte_masks_[block] != 0; }
  void Check();

 private:
  uint32_t Note(UbRef tensor, uint64_t offset, uint32_t bytes);

  Core& core_;
  std::vector<uint32_t> byte_masks_, blocks_;
};

// Gives dense operands of a call by count the repeat stride of their width: 4 on a cast's narrow side.
VectorCall WithDenseStrides(VectorCall call);

constexpr int64_t kMax8Bits = 0xFF, kMax12Bits = 0xFFF, kMax16Bits = 0xFFFF;

}  // namespace sim
