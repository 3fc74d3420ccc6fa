// What the elementwise calls of library/math.h and library/compound.h compute, and for which types.
#pragma once

#include <string_view>

#include "core/support.h"

namespace sim {

// Holds any integer type's values.
using Whole = __int128;

struct Formula {
  enum Trait : uint8_t {
    kInPlace = 1,
    kScratch = 2,  // It has intermediate values in UB.
    kChooses = 4,  // Its third term picks one of the other two.
  };

  std::string_view name;
  PerChip types;  // Of the first term.
  uint8_t traits;
  // The first serves floats, and integers too if there is no second. It is rounded once, to dst's type.
  double (*of_reals)(double, double, double);
  Whole (*of_wholes)(Whole, Whole, Whole, uint32_t bits) = nullptr;
  // The types that dst can have for a first term's. Without this, the two are the same.
  Set (*results)(Type) = nullptr;
};

const Formula& FormulaNamed(std::string_view name);

}  // namespace sim
