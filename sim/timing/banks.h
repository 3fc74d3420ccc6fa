// Bank conflicts in the unified buffer of 910B, which 310P is taken to share.
//
// The layout and the three kinds of conflict are those of asc-devkit's bank_conflict_ub example.
#pragma once

#include "../core/trace.h"

namespace sim::timing {

// The cycles that all repeats of `work` take, when each needs `repeat_cycles` without a conflict.
double CyclesWithConflicts(const VectorWork& work, bool reads_dst, double repeat_cycles,
                           double read_write_conflict_cycles);

}  // namespace sim::timing
