// How long an instruction occupies the vector pipe, start-up aside.
#pragma once

#include <array>
#include <unordered_map>

#include "../core/trace.h"
#include "settings.h"

namespace sim::timing {

struct VectorCost {
  double cycles;
  double conflict_cycles;  // The part of `cycles` that is lost to bank conflicts.
};

class VectorCosts {
 public:
  explicit VectorCosts(const Settings& settings) : settings_(settings) {}

  VectorCost Of(const Instruction& instruction, const CoreTrace& core);

 private:
  using Key = std::array<uint64_t, 4>;
  struct Hash {
    size_t operator()(const Key& key) const;
  };

  VectorCost Compute(const Instruction& call) const;

  const Settings& settings_;
  std::unordered_map<Key, VectorCost, Hash> known_;  // Every tile repeats the same calls on the same buffers.
};

}  // namespace sim::timing
