// How long an instruction occupies the vector pipe, besides the start-up that all have.
#pragma once

#include <array>
#include <unordered_map>

#include "../core/sets.h"
#include "../core/trace.h"
#include "banks.h"
#include "registers.h"
#include "settings.h"

namespace sim::timing {

struct RepeatCost {
  Set ops;
  double cycles, cycles_for_16_bits;
};

// On 910B, as measured in Ascend/mskpp (csrc/prof_data/resource910b.cpp). Its two-source calls take 2 cycles
// with a bank conflict; rows bank_a2_1 and bank_a2_2 show 1 without, as for any call that is not listed.
constexpr RepeatCost kRepeatCosts[] = {
    {SetOf(Op::kAxpy), 2, 2},
    {SetOf(Op::kExp, Op::kLn, Op::kSqrt), 2, 4},
    {SetOf(Op::kDiv), 4, 4},
    {SetOf(Op::kMulAddDst, Op::kFusedMulAdd), 6, 6},
    {SetOf(Op::kWholeReduceMax, Op::kWholeReduceMin, Op::kWholeReduceSum), 7, 7},
    {SetOf(Op::kBlockReduceMax, Op::kBlockReduceMin, Op::kBlockReduceSum), 1, 7},
    {SetOf(Op::kGatherMask), 14, 14},
    // These are from asc-devkit's table of vector throughput.
    {SetOf(Op::kGather), 12.8, 25.6},  // 5 elements a cycle.
    {SetOf(Op::kGatherb), 3, 3},
    {SetOf(Op::kTranspose, Op::kTransDataTo5HD), 2, 2},  // For 512 bytes.
};

inline double RepeatCycles(Op op, Type source_type) {
  for (const RepeatCost& row : kRepeatCosts) {
    if (Has(row.ops, op)) return BitsOf(source_type) == 16 ? row.cycles_for_16_bits : row.cycles;
  }
  return 1;
}

struct ExtraStartup {
  Set ops;
  double cycles;
};

// On 910B some results take longer to arrive than an Add's. These are the fixed cycles in hicann/pto-isa
// (include/pto/costmodel/a2a3/cce_costmodel/), less the 24 that it gives Add; differences under 3 are left
// out. It has no figure for the whole-repeat maximum and minimum, which take the sum's, as their rate does.
constexpr ExtraStartup kExtraStartups[] = {
    {SetOf(Op::kWholeReduceMax, Op::kWholeReduceMin, Op::kWholeReduceSum), 22},
    {SetOf(Op::kSqrt), 15},
    {SetOf(Op::kBlockReduceSum), 14},
    {SetOf(Op::kGatherMask), 10},
    {SetOf(Op::kLn), 9},
    {SetOf(Op::kBlockReduceMax, Op::kBlockReduceMin, Op::kExp, Op::kAdds), 7},
    {SetOf(Op::kDiv, Op::kMins), 6},
    {SetOf(Op::kAbs), 5},
    {SetOf(Op::kCast, Op::kSelect), 3},
};

inline double ExtraStartupCycles(Op op) {
  for (const ExtraStartup& row : kExtraStartups) {
    if (Has(row.ops, op)) return row.cycles;
  }
  return 0;
}

inline uint64_t Packed(const UbOperand& operand) {
  return uint64_t{operand.address} << 32 | uint64_t{operand.block_stride} << 16 | operand.repeat_stride;
}

struct VectorCost {
  double cycles;
  double conflict_cycles;  // The part of `cycles` that is lost to bank conflicts.
  double extra_startup_cycles = 0;
};

class VectorCosts {
 public:
  explicit VectorCosts(const Settings& settings) : settings_(settings) {}

  VectorCost Of(const Instruction& instruction, const CoreTrace& core) {
    if (instruction.op == Op::kVectorFunction) {
      return {VectorFunctionCycles(settings_, core, instruction.function), 0};
    }
    const VectorWork& work = instruction.vector;
    uint64_t form = work.repeats;
    for (const uint8_t blocks : {work.dst.blocks, work.src0.blocks, work.src1.blocks})
      form = form << 5 | blocks;
    form = form << 7 | static_cast<uint8_t>(instruction.op);
    for (const Type type : {instruction.type, instruction.source_type}) {
      form = form << 5 | static_cast<uint8_t>(type);
    }
    const auto [entry, is_new] =
        known_.try_emplace({form, Packed(work.dst), Packed(work.src0), Packed(work.src1)});
    if (is_new) entry->second = Compute(instruction);
    return entry->second;
  }

 private:
  using Key = std::array<uint64_t, 4>;
  struct Hash {
    size_t operator()(const Key& key) const {
      uint64_t hash = 0;
      for (const uint64_t word : key) hash = (hash ^ hash >> 32 ^ word) * 0x9E3779B97F4A7C15;
      return hash;
    }
  };

  VectorCost Compute(const Instruction& call) const {
    const bool reads_dst = ReadsDestination(call.op);
    if (settings_.chip.arch == Arch::k950) return {TensorCallCycles(settings_, call, reads_dst), 0};
    const double repeat_cycles =
        RepeatCycles(call.op, call.source_type == Type::kNone ? call.type : call.source_type);
    const double cycles =
        CyclesWithConflicts(call.vector, reads_dst, repeat_cycles, settings_.read_write_conflict_cycles);
    return {cycles, cycles - repeat_cycles * call.vector.repeats, ExtraStartupCycles(call.op)};
  }

  const Settings& settings_;
  std::unordered_map<Key, VectorCost, Hash> known_;  // Every tile repeats the same calls on the same buffers.
};

}  // namespace sim::timing
