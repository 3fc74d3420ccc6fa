// CANN's rules for a vector instruction whose destination and source share memory.
#pragma once

#include "lanes.h"

namespace sim {

enum class Overlap : uint8_t {
  kNever,
  // Within a repeat the two coincide or are apart, and no repeat reads what an earlier one wrote.
  kInPlace,
  // As kInPlace, but a repeat may read an earlier one's result: Add(acc, x, acc) with a repeat stride of 0.
  kAccumulate,
  // For a cast to a wider type. Within a repeat the source starts at least its own length past dst, as in
  // the upper half of it, and no repeat reads what an earlier one wrote. The first is from CANN's
  // CheckCastOverlappingHigh, and the second from its reference.
  kWidening,
};

// Returns whether some repeat reads what an earlier one wrote. A narrower `dst` coincides with a source that
// starts where it does. `dst_lanes` and `src_lanes` have the same number of repeats.
bool CheckOverlap(const Core& core, const Operand& dst, const Lanes& dst_lanes, const Operand& src,
                  const Lanes& src_lanes, const char* name, Overlap allowed);

}  // namespace sim
