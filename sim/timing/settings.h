// What the timing model is told besides the trace: the chip's constants, and the caller's options.
#pragma once

#include <cstdint>
#include <string_view>

#include "../core/chip.h"

namespace sim::timing {

// The published runs do not tell which vector instructions pay the start-up cycles.
enum class Startup : uint8_t {
  kPerInstruction,  // Every one. This is the slower reading.
  kPerBarrier,      // Only those that something waits for; the rest overlap with their successor.
};

struct Settings {
  // `options` holds words such as "l2=warm", "startup=barrier", "timeline=1000" or "<constant>=<number>".
  // Throws std::invalid_argument for a word that it does not know or a value that it cannot use.
  Settings(const Chip& chip, std::string_view options);

  double CyclesOfNs(double ns) const { return ns * chip.mhz / 1000; }
  double UsOfCycles(double cycles) const { return cycles / chip.mhz; }
  double BytesPerCycle(double gb_per_s) const { return gb_per_s * 1000 / chip.mhz; }

  const Chip& chip;
  bool warm_l2 = false;  // L2 holds whatever the same launch left there just before.
  Startup startup = Startup::kPerInstruction;
  size_t timeline_spans = 0;  // How many spans to keep for a timeline, at most.

#define SIM_CONSTANT(name, for_910b, for_950) double name = chip.arch == Arch::k950 ? for_950 : for_910b;
#include "constants.inc"
#include "fitted.inc"
#undef SIM_CONSTANT
};

}  // namespace sim::timing
