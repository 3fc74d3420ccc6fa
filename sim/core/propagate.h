// Which bits of an elementwise call's result are undefined.
#pragma once

#include "core.h"

namespace sim {

// An operand's packed data. `bytes` is null if the call lacks the operand.
struct Packed {
  const uint8_t* bytes = nullptr;
  Shadows shadows;
};

// The counterpart of Compute.
Shadows Propagate(const Core& core, const VectorCall& call, const Packed& src0, const Packed& src1,
                  const Packed& old);

}  // namespace sim
