// Which calls, types and casts each chip has, from the tables of CANN's API reference.
#pragma once

#include "chip.h"

namespace sim {

// Each fails with the types or modes that the chip does have.
void RequireType(const Chip& chip, Op op, Type type, bool by_count);
void RequireCast(const Chip& chip, Type from, Type to, Round round);
void RequireAtomicType(const Chip& chip, Type type);

}  // namespace sim
