// Inside a vector function, loads and stores overtake each other unless a LocalMemBar or a register's
// value orders them. This finds the pairs that touch the same byte and that nothing orders.
#pragma once

#include <algorithm>
#include <vector>

#include "runtime.h"

namespace sim::reg {

// The ancestry of a value computed from both.
inline Ancestry operator|(Ancestry a, Ancestry b) {
  if (a.newest_load < b.newest_load) std::swap(a, b);
  const uint32_t gap = a.newest_load - b.newest_load;
  return {a.recent_loads | (gap < 64 ? b.recent_loads << gap : 0), a.newest_load,
          std::max(a.finished_stores, b.finished_stores)};
}

// Accesses are numbered in program order.
class Hazards {
 public:
  // The pipe's own checks order a function against those before it.
  void Restart(uint32_t ub_bytes);
  void Barrier(Memory earlier, Memory later);

  // Starts a load or a store, which may touch several ranges. For a load, returns the ancestry of its value.
  Ancestry NextAccess();
  void Load(uint32_t address, uint32_t count);
  void Store(uint32_t address, uint32_t count, Ancestry value);

 private:
  uint32_t now_ = 0;
  // The accesses up to these numbers are ordered before later ones of the second kind.
  uint32_t store_load_ = 0, load_store_ = 0, store_store_ = 0;
  std::vector<uint32_t> last_load_, last_store_;  // For each byte of UB.
};

inline Hazards hazards;  // Of the running function.

}  // namespace sim::reg
