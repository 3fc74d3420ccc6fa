// 950's mutexes, by which pipes of one core take turns.
#pragma once

#include <optional>

#include "ordering.h"
#include "trace.h"

namespace sim {

struct Mutex {
  // The ids from here on are CANN's own.
  static constexpr uint32_t kIds = 28;

  bool allocated = false;
  std::optional<Pipe> holder;
  Origin locker;
  // The last Unlock, which the next Lock waits for as for a flag.
  std::optional<Flag> release;
  Clock clock{};
};

}  // namespace sim
