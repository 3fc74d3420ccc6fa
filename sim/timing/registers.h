// The cost of vector work on 950, where it all runs as loops over registers.
//
// Rates are from asc-devkit's appendices on the register calls' throughput and on dual issue.
#pragma once

#include <algorithm>
#include <string_view>

#include "../core/trace.h"
#include "settings.h"

namespace sim::timing {

// Calls run out of order, so a loop takes as long as its busiest resource.
struct Demand {
  double loads = 0, stores = 0;
  double paired = 0;    // Cycles on either of the two arithmetic units.
  double unpaired = 0;  // Cycles that only the first unit can serve.
  double barriers = 0;

  double Cycles(const Settings& settings) const {
    const double ub = std::max(stores, (loads + stores) * settings.ub_access_cycles);
    const double arithmetic = std::max(unpaired, (paired + unpaired) / 2);
    return std::max(ub, arithmetic) + barriers * settings.vector_startup_cycles;
  }
};

inline bool IsWideFloat(Type type) {
  return type == Type::kHalf || type == Type::kBfloat16 || type == Type::kFloat;
}

inline bool Contains(std::string_view name, std::string_view part) { return name.find(part) != name.npos; }

template <typename... Names>
bool IsOneOf(std::string_view name, Names... names) {
  return ((name == names) || ...);
}

inline void AddCall(std::string_view name, Type type, Type source_type, double count, Demand& demand) {
  const double slow_cycles = BitsOf(type) == 16 ? 8 : 4;  // 16 elements a cycle.
  if (Contains(name, "Load")) {
    demand.loads += count;
  } else if (Contains(name, "Store")) {
    demand.stores += count;
  } else if (name == "LocalMemBar") {
    demand.barriers += count;
  } else if (name == "Cast") {
    demand.paired += count * (IsWideFloat(type) && IsWideFloat(source_type) ? 1 : 2);
  } else if (name == "Truncate") {
    demand.paired += count * 2;
  } else if (IsOneOf(name, "Div", "Exp", "ExpSub", "Ln", "Log2", "Log10", "Sqrt", "Rsqrt", "Reciprocal")) {
    demand.paired += count * slow_cycles;
  } else if (IsOneOf(name, "Add", "Adds", "Sub", "Mul", "Muls", "MulAddDst", "Abs", "Neg", "Arange")) {
    demand.paired += count * (IsWideFloat(type) ? 1 : 2);
  } else if (IsOneOf(name, "Gather", "Gatherb", "Scatter")) {
    demand.unpaired += count * 4;
  } else if (IsOneOf(name, "Squeeze", "GatherMask")) {
    demand.unpaired += count * 5;
  } else if (Contains(name, "Reduce") || Contains(name, "Pack") || Contains(name, "Interleave")) {
    demand.unpaired += count;
  } else {
    demand.paired += count;
  }
}

// Both leave out the first start-up.
inline double VectorFunctionCycles(const Settings& settings, const CoreTrace& core,
                                   const VectorFunction& function) {
  Demand demand;
  for (uint32_t i = 0; i < function.op_count; ++i) {
    const RegisterOp& op = core.register_ops[function.first_op + i];
    AddCall(op.name, op.type, op.source_type, op.count, demand);
  }
  return demand.Cycles(settings);
}

inline double TensorCallCycles(const Settings& settings, const Instruction& call, bool reads_dst) {
  const VectorWork& work = call.vector;
  Demand repeat;
  repeat.loads = (work.src0.blocks != 0) + (work.src1.blocks != 0) + reads_dst;
  repeat.stores = 1;
  AddCall(NameOf(call.op), call.type, call.source_type, 1, repeat);
  return work.repeats * repeat.Cycles(settings);
}

}  // namespace sim::timing
