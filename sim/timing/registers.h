// The cost of vector work on 950, where it all runs as loops over registers.
//
// Rates are from asc-devkit's appendices on the register calls' throughput and on dual issue.
#pragma once

#include "../core/trace.h"
#include "settings.h"

namespace sim::timing {

// Both leave out the first start-up.
double VectorFunctionCycles(const Settings& settings, const CoreTrace& core, const VectorFunction& function);
double TensorCallCycles(const Settings& settings, const Instruction& call, bool reads_dst);

}  // namespace sim::timing
