// What cores tell each other between SyncAlls.
#pragma once

#include <map>
#include <tuple>
#include <vector>

#include "ordering.h"

namespace sim {

// For each core, the instructions that are known to have finished.
using Tidings = std::map<uint32_t, Clock>;

// A series of signals from one sender.
struct Channel {
  std::vector<Tidings> sent;
  std::map<uint32_t, uint32_t> taken;  // How many each receiver has had.
};

// By the address of their counters or 0, the flag, and the sender.
using Channels = std::map<std::tuple<uintptr_t, uint32_t, uint32_t>, Channel>;

}  // namespace sim
