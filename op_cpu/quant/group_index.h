// Which expert each row belongs to.
#pragma once

#include "op_cpu/simd/formats.h"

namespace ms_ops::cpu::MS_OPS_ISA {

struct GroupIndex {
  const void* ends;  // Null for one expert, who has all the rows.
  DType type;
  int64_t experts, rows;

  int64_t EndOf(int64_t expert) const { return ends == nullptr ? rows : IntegerAt(ends, type, expert); }

  // The first expert that ends after `row`.
  int64_t ExpertOf(int64_t row) const {
    int64_t first = 0;
    for (int64_t last = experts - 1; first < last;) {
      const int64_t middle = (first + last) / 2;
      if (EndOf(middle) > row) {
        last = middle;
      } else {
        first = middle + 1;
      }
    }
    return first;
  }
};

}  // namespace ms_ops::cpu::MS_OPS_ISA
