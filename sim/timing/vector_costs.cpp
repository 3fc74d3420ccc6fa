#include "vector_costs.h"

#include "banks.h"
#include "registers.h"

namespace sim::timing {
namespace {

// On 910B, as measured in Ascend/mskpp (csrc/prof_data/resource910b.cpp). Its two-source calls take 2 cycles
// with a bank conflict; rows bank_a2_1 and bank_a2_2 show 1 without.
double RepeatCycles(Op op, Type source_type) {
  const bool narrow = BitsOf(source_type) == 16;
  switch (op) {
    case Op::kAxpy:
      return 2;
    case Op::kExp:
    case Op::kLn:
    case Op::kSqrt:
      return narrow ? 4 : 2;
    case Op::kDiv:
      return 4;
    case Op::kMulAddDst:
    case Op::kFusedMulAdd:
      return 6;
    case Op::kWholeReduceMax:
    case Op::kWholeReduceMin:
    case Op::kWholeReduceSum:
      return 7;
    case Op::kBlockReduceMax:
    case Op::kBlockReduceMin:
    case Op::kBlockReduceSum:
      return narrow ? 7 : 1;
    case Op::kGather:
      return narrow ? 25.6 : 12.8;  // 5 elements a cycle: asc-devkit's table of vector throughput.
    case Op::kGatherb:
      return 3;  // The same table.
    case Op::kTranspose:
    case Op::kTransDataTo5HD:
      return 2;  // The same table, for 512 bytes.
    case Op::kGatherMask:
      return 14;
    default:
      return 1;
  }
}

bool ReadsDestination(Op op) { return op == Op::kAxpy || op == Op::kMulAddDst || op == Op::kFusedMulAdd; }

uint64_t Packed(const UbOperand& operand) {
  return uint64_t{operand.address} << 32 | uint64_t{operand.block_stride} << 16 | operand.repeat_stride;
}

}  // namespace

size_t VectorCosts::Hash::operator()(const Key& key) const {
  uint64_t hash = 0;
  for (const uint64_t word : key) hash = (hash ^ hash >> 32 ^ word) * 0x9E3779B97F4A7C15;
  return hash;
}

VectorCost VectorCosts::Of(const Instruction& instruction, const CoreTrace& core) {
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

VectorCost VectorCosts::Compute(const Instruction& call) const {
  const bool reads_dst = ReadsDestination(call.op);
  if (settings_.chip.arch == Arch::k950) return {TensorCallCycles(settings_, call, reads_dst), 0};
  const double repeat_cycles =
      RepeatCycles(call.op, call.source_type == Type::kNone ? call.type : call.source_type);
  const double cycles =
      CyclesWithConflicts(call.vector, reads_dst, repeat_cycles, settings_.read_write_conflict_cycles);
  return {cycles, cycles - repeat_cycles * call.vector.repeats};
}

}  // namespace sim::timing
