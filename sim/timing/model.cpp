#include "model.h"

#include <algorithm>
#include <limits>
#include <queue>

#include "core_clock.h"

namespace sim::timing {
namespace {

// Which of the trace's cores each core of the chip runs next. Blocks beyond the chip's cores wait for a free
// one. With cube cores, a block's cores must stay together, so there the blocks take turns in a fixed order.
class Dispatcher {
 public:
  Dispatcher(const Seating& all, const Seating& at_once)
      : all_(all), at_once_(at_once), turns_(at_once.cores()) {}

  std::optional<uint32_t> Next(uint32_t core) {
    if (!all_.cubes_each) return started_ < all_.blocks ? std::optional(started_++) : std::nullopt;
    const uint32_t block = at_once_.BlockOf(core) + turns_[core]++ * at_once_.blocks;
    if (block >= all_.blocks) return std::nullopt;
    return at_once_.IsCube(core) ? all_.vector_cores() + block
                                 : block * all_.vectors_each + core % all_.vectors_each;
  }

 private:
  const Seating all_, at_once_;
  std::vector<uint32_t> turns_;
  uint32_t started_ = 0;
};

// Always advances the core that is furthest behind.
void RunCores(const Trace& trace, SharedState& shared) {
  Seating at_once = trace.seating;
  at_once.blocks = std::min(at_once.blocks, at_once.BlocksAtOnce(shared.settings.chip));
  Dispatcher dispatcher(trace.seating, at_once);
  shared.result.cores.resize(at_once.cores());

  using Turn = std::pair<double, uint32_t>;  // A time and a core.
  std::priority_queue<Turn, std::vector<Turn>, std::greater<>> turns;
  std::vector<CoreClock> cores;
  for (uint32_t core = 0; core < at_once.cores(); ++core) {
    shared.result.cores[core].is_cube = at_once.IsCube(core);
    cores.emplace_back(core, shared).Begin(trace.cores[*dispatcher.Next(core)]);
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
      case CoreClock::Stop::kAtMeeting:
        break;
      case CoreClock::Stop::kFinished:
        if (const std::optional<uint32_t> next = dispatcher.Next(core)) {
          clock.Begin(trace.cores[*next]);
          turns.emplace(clock.time(), core);
        }
        break;
    }
    for (const uint32_t woken : shared.woken) turns.emplace(cores[woken].time(), woken);
    shared.woken.clear();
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
