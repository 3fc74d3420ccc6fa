// The part of a copy that other calls share.
#pragma once

#include "device.h"

namespace sim::runtime {

// Writes one run of bytes for the current instruction, atomically if that mode is on.
void WriteGlobal(Core& core, GlobalMemory::Place place, const uint8_t* data, uint32_t bytes,
                 const Shadows& shadows);

}  // namespace sim::runtime
