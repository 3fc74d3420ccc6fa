// When a copy to or from global memory ends, given what all cores have asked for so far. Times are cycles.
#pragma once

#include <vector>

#include "../core/trace.h"
#include "l2_cache.h"
#include "settings.h"

namespace sim::timing {

// A bandwidth that the cores share, first come first served. It keeps a calendar of short slots, so that a
// request may be booked before an earlier one is known.
class SharedLink {
 public:
  // Books `cycles` of the link from `start` on, and returns their end.
  double Book(double start, double cycles);

  double busy_cycles() const { return busy_cycles_; }

 private:
  std::vector<float> booked_;  // Cycles in each slot.
  double busy_cycles_ = 0;
};

// A copy that is under way. It asks for bandwidth piece by piece, so that cores get equal shares.
struct ActiveCopy {
  double start;
  double moved;  // When the pieces so far have been moved.
  uint32_t pieces_left;
  double transfer_cycles;  // Of the whole copy, if no other core ran.
  double latency_cycles;
  double core_cycles, memory_cycles, l2_cycles;  // What one piece needs of each.
};

class Memory {
 public:
  Memory(const Settings& settings, L2Cache& cache);

  ActiveCopy Begin(const Transfer& copy, bool is_write, double start);
  void MovePiece(ActiveCopy& copy);

  // The cycles that memory needs for this traffic.
  double CyclesOf(const MemoryTraffic& traffic) const;

  const MemoryTraffic& traffic() const { return traffic_; }
  double memory_busy_cycles() const { return memory_.busy_cycles(); }
  double l2_busy_cycles() const { return l2_.busy_cycles(); }

 private:
  MemoryTraffic PassThroughL2(const Transfer& copy, bool is_write);

  const Settings& settings_;
  L2Cache& cache_;
  // In bytes a cycle.
  const double memory_rate_, l2_rate_, core_read_rate_, core_hit_rate_, core_write_rate_;
  SharedLink memory_, l2_;
  MemoryTraffic traffic_;
};

}  // namespace sim::timing
