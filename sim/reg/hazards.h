// Inside a vector function, loads and stores overtake each other unless a LocalMemBar or a register's
// value orders them. This finds the pairs that touch the same byte and that nothing orders.
#pragma once

#include <algorithm>
#include <vector>

#include "core/rules.h"
#include "runtime.h"

namespace sim::reg {

// The ancestry of a value computed from both.
inline Ancestry operator|(Ancestry a, Ancestry b) {
  if (a.newest_load < b.newest_load) std::swap(a, b);
  const uint32_t gap = a.newest_load - b.newest_load;
  return {a.recent_loads | (gap < 64 ? b.recent_loads << gap : 0), a.newest_load,
          std::max(a.finished_stores, b.finished_stores)};
}

// A load too old for the window counts as an ancestor of any value that descends from a later one.
inline bool DescendsFrom(Ancestry value, uint32_t load) {
  if (load > value.newest_load) return false;
  return value.newest_load - load >= 64 || value.recent_loads >> (value.newest_load - load) & 1;
}

inline uint32_t Newest(const uint32_t* accesses, uint32_t count) {
  uint32_t newest = 0;
  for (uint32_t i = 0; i < count; ++i) newest = std::max(newest, accesses[i]);
  return newest;
}

inline void ComplainUnordered(const char* access, uint32_t address, const char* earlier,
                              const char* barrier) {
  Complain(
      rule::kMissingSync,
      "its %s of UB 0x%x may overtake an earlier %s in the same vector function; they need LocalMemBar<%s> "
      "between them",
      access, address, earlier, barrier);
}

// Accesses are numbered in program order.
class Hazards {
 public:
  // The pipe's own checks order a function against those before it.
  void Restart(uint32_t ub_bytes) {
    if (last_load_.size() < ub_bytes || now_ > UINT32_MAX / 2) {
      last_load_.assign(ub_bytes, 0);
      last_store_.assign(ub_bytes, 0);
      now_ = 0;
    }
    Barrier(Memory::VEC_ALL, Memory::VEC_ALL);
  }

  void Barrier(Memory earlier, Memory later) {
    const auto covers = [&](Memory first, Memory second) {
      return (earlier == first || earlier == Memory::VEC_ALL) &&
             (later == second || later == Memory::VEC_ALL);
    };
    if (covers(Memory::VEC_STORE, Memory::VEC_LOAD)) store_load_ = now_;
    if (covers(Memory::VEC_LOAD, Memory::VEC_STORE)) load_store_ = now_;
    if (covers(Memory::VEC_STORE, Memory::VEC_STORE)) store_store_ = now_;
  }

  // Starts a load or a store, which may touch several ranges. For a load, returns the ancestry of its value.
  Ancestry NextAccess() { return {1, ++now_, store_load_}; }

  void Load(uint32_t address, uint32_t count) {
    if (Newest(&last_store_[address], count) > store_load_) {
      while (last_store_[address] <= store_load_) ++address;
      ComplainUnordered("load", address, "store", "VEC_STORE, VEC_LOAD");
    }
    std::fill_n(&last_load_[address], count, now_);
  }

  void Store(uint32_t address, uint32_t count, Ancestry value) {
    const uint32_t finished = std::max(store_store_, value.finished_stores);
    if (Newest(&last_store_[address], count) > finished ||
        Newest(&last_load_[address], count) > load_store_) {
      for (uint32_t at = address; at < address + count; ++at) {
        if (last_store_[at] > finished) ComplainUnordered("store", at, "store", "VEC_STORE, VEC_STORE");
        if (last_load_[at] > load_store_ && !DescendsFrom(value, last_load_[at])) {
          ComplainUnordered("store", at, "load", "VEC_LOAD, VEC_STORE");
        }
      }
    }
    std::fill_n(&last_store_[address], count, now_);
  }

 private:
  uint32_t now_ = 0;
  // The accesses up to these numbers are ordered before later ones of the second kind.
  uint32_t store_load_ = 0, load_store_ = 0, store_store_ = 0;
  std::vector<uint32_t> last_load_, last_store_;  // For each byte of UB.
};

inline Hazards hazards;  // Of the running function.

}  // namespace sim::reg
