// What tiling needs to know of a chip. Free of CANN.
#pragma once

#include <cstdint>

#include "../../op_kernel/common/split.h"
#include "types.h"

namespace ms_ops {

struct Chip {
  Family family;
  int64_t cores;     // For vector work.
  int64_t ub_bytes;  // That a kernel may use.
  int64_t l2_bytes;
};

// The bytes of one element of a shape. For int4 that is a pair of values.
constexpr int64_t BytesOf(DType type) { return (BitsOf(type) + 7) / 8; }

// The rows of a dense output that must stay together on one core. 310P stores fewer than 32 bytes through a
// cache that writes back whole lines, so there cores share no line of shorter rows.
inline int64_t RowGrain(const Chip& chip, int64_t row_bytes) {
  if (chip.family != Family::k310P || row_bytes >= kBlockBytes) return 1;
  int64_t rows = 1;
  while (rows * row_bytes % kCacheLineBytes != 0) rows *= 2;
  return rows;
}

// Whether inputs that are read once should stay out of L2. They should if they would push the
// output out of it.
inline bool ShouldBypassL2(const Chip& chip, int64_t bytes_moved) {
  return chip.family != Family::k310P && bytes_moved > chip.l2_bytes / 2;
}

}  // namespace ms_ops
