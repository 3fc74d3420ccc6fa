#include "model.h"

#include <algorithm>
#include <limits>
#include <queue>

#include "core_clock.h"

namespace sim::timing {
namespace {

// Always advances the core that is furthest behind. Blocks beyond the chip's cores wait for a free one.
void RunCores(const Trace& trace, SharedState& shared) {
  using Turn = std::pair<double, uint32_t>;  // A time and a core.
  std::priority_queue<Turn, std::vector<Turn>, std::greater<>> turns;
  std::vector<CoreClock> cores;
  auto next_block = trace.blocks.begin();
  for (uint32_t core = 0; core < shared.result.cores.size(); ++core) {
    cores.emplace_back(core, shared).Begin(*next_block++);
    turns.emplace(0, core);
  }

  std::vector<uint32_t> at_sync_all;
  double last_arrival = 0;
  while (!turns.empty()) {
    const uint32_t core = turns.top().second;
    turns.pop();
    CoreClock& clock = cores[core];
    switch (clock.RunUntil(turns.empty() ? std::numeric_limits<double>::infinity() : turns.top().first)) {
      case CoreClock::Stop::kAhead:
        turns.emplace(clock.time(), core);
        break;
      case CoreClock::Stop::kAtSyncAll:
        at_sync_all.push_back(core);
        last_arrival = std::max(last_arrival, clock.time());
        break;
      case CoreClock::Stop::kFinished:
        if (next_block == trace.blocks.end()) break;
        clock.Begin(*next_block++);
        turns.emplace(clock.time(), core);
        break;
    }
    if (!turns.empty()) continue;
    for (const uint32_t waiting : at_sync_all) {
      cores[waiting].LeaveSyncAll(last_arrival);
      turns.emplace(cores[waiting].time(), waiting);
    }
    at_sync_all.clear();
  }
}

Result TimeOnce(const Trace& trace, const Settings& settings, L2Cache& cache) {
  SharedState shared{settings, Memory(settings, cache), VectorCosts(settings), {}};
  Result& result = shared.result;
  result.cores.resize(std::min<size_t>(trace.blocks.size(), settings.chip.cores));
  result.sites.resize(trace.sites.size());
  RunCores(trace, shared);

  double end = 0;
  for (const CoreUse& core : result.cores) end = std::max(end, core.end);
  result.us = settings.launch_us + settings.UsOfCycles(end);
  result.traffic = shared.memory.traffic();
  result.memory_cycles = shared.memory.memory_busy_cycles();
  result.l2_cycles = shared.memory.l2_busy_cycles();
  result.write_back_cycles = shared.memory.CyclesOf({0, cache.DirtyBytes()});
  return std::move(result);
}

}  // namespace

Result Time(const Trace& trace, const Settings& settings) {
  L2Cache cache(static_cast<uint64_t>(settings.chip.l2_bytes * settings.l2_usable_share));
  if (settings.warm_l2) TimeOnce(trace, settings, cache);
  return TimeOnce(trace, settings, cache);
}

}  // namespace sim::timing
