// Times the instructions that a launch executed. docs/timing-model.md has the method and its errors.
#pragma once

#include <array>
#include <vector>

#include "../core/trace.h"
#include "l2_cache.h"
#include "settings.h"

namespace sim::timing {

// Times are in cycles, and count from when the cores start.
using PerPipe = std::array<double, kPipeCount>;

struct CoreUse {
  bool is_cube = false;
  double end = 0;
  PerPipe busy{};  // With an instruction under way, which is what the vendor's profiler counts.
  PerPipe work{};  // Without the waits for memory.
  double conflict_cycles = 0;
};

// Summed over the cores.
struct SiteUse {
  Op op{};  // Of the last instruction there that took time.
  Pipe pipe{};
  uint64_t calls = 0;
  double cycles = 0, conflict_cycles = 0;
};

struct Span {
  uint32_t core, site;
  Op op;
  Pipe pipe;
  double start, end;
};

struct Result {
  double us = 0;  // With the launch.
  std::vector<CoreUse> cores;
  std::vector<SiteUse> sites;  // As Trace::sites.
  std::vector<Span> timeline;  // The earliest, roughly, if there are more than Settings::timeline_spans.
  uint64_t read_bytes = 0, written_bytes = 0;  // As the kernel asked.
  MemoryTraffic traffic;
  double memory_cycles = 0, l2_cycles = 0;
  double write_back_cycles = 0;  // What memory still owes for the output that is left in L2.
};

Result Time(const Trace& trace, const Settings& settings);

}  // namespace sim::timing
