// The timing model's entry points. Settings describes `options`, and what a bad one throws.
#pragma once

#include <string_view>

#include "../core/trace.h"

namespace sim::timing {

// The launch's modelled time in microseconds.
double ModelledUs(const Trace& trace, std::string_view options);

}  // namespace sim::timing

// The same with where the time went, for ms_ops/_tools/timing/profile.py. It answers as sim/host/abi.h does.
extern "C" const char* MsOpsSimProfile(const sim::Trace* trace, const char* options);
