// Makes each synchronisation step of a kernel removable as it runs, so that one build serves every mutant.
#pragma once

#include <cstdint>
#include <cstdlib>

namespace mutation {

// The driver owns a table with one of these for each step, and puts its address in the environment.
struct Switch {
  bool removed, reached;
};

inline bool Keeps(uint32_t step) {
  static auto* const table =
      reinterpret_cast<Switch*>(std::strtoull(std::getenv("MUTATION_TABLE"), nullptr, 10));
  table[step].reached = true;
  return !table[step].removed;
}

}  // namespace mutation

// A removed call is not evaluated, as if it were not in the source. One with a result gives an empty one.
#define MUTATION_STEP(step, ...) (::mutation::Keeps(step) ? (__VA_ARGS__) : decltype(__VA_ARGS__)())
