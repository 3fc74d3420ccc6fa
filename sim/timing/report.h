// The timing model's entry points. Settings describes `options`, and what a bad one throws.
#pragma once

#include <string>
#include <string_view>

#include "../core/trace.h"

namespace sim::timing {

// The launch's modelled time in microseconds.
double ModelledUs(const Trace& trace, std::string_view options);

// The same with where the time went, as the JSON that ms_ops/sim/_timing.py reads. Times are microseconds.
std::string Report(const Trace& trace, std::string_view options);

}  // namespace sim::timing
