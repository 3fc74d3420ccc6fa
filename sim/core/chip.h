// The rows of chips.inc, for C++.
#pragma once

#include <cstdint>
#include <string_view>

#include "../include/ascendc/machine.h"

namespace sim {

struct Chip {
  const char* soc;     // "Ascend910B2"
  const char* family;  // "ascend910b"
  Arch arch;
  uint32_t cores;
  uint32_t mhz;
  uint32_t ub_bytes;
  uint32_t ub_usable_bytes;
  uint32_t ub_reported_bytes;
  uint64_t l2_bytes;
  uint32_t memory_gb_per_s;

  uint32_t BytesOf(Space space) const;
  // 310P has both units in one core. The others have two vector cores for each cube core.
  uint32_t cube_cores() const { return arch == Arch::k310P ? cores : cores / 2; }
};

// Takes a family or a SoC version, in any letter case. Returns null for an unknown name.
const Chip* FindChip(std::string_view name);

}  // namespace sim
