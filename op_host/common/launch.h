// The outcome of tiling, and ways to size its tiles. Free of CANN.
#pragma once

#include <cstdint>

#include "../../op_kernel/common/split.h"

namespace ms_ops {

template <typename Tiling>
struct Plan {
  Tiling tiling = {};
  uint64_t key = 0;
  int64_t blocks = 1;           // An empty tensor still takes one, which finds nothing to do.
  int64_t workspace_bytes = 0;  // Besides CANN's own.
  int64_t ub_bytes = 0;         // All that the kernel will take.
  // Such cores must all start together, or they could deadlock with those of another stream.
  bool cores_wait_for_each_other = false;
};

// The largest of 1 to `most` that fits, where 1 does and nothing past the first misfit does.
template <typename Fits>
int64_t LargestThat(int64_t most, Fits fits) {
  int64_t least = 1;
  while (least < most) {
    const int64_t middle = most - (most - least) / 2;
    if (fits(middle)) {
      least = middle;
    } else {
      most = middle - 1;
    }
  }
  return least;
}

// The smallest tile that covers `share` in as few steps as a tile of `most` does.
inline int64_t EvenTile(int64_t share, int64_t most) {
  return share > 0 ? CeilDiv(share, CeilDiv(share, most)) : 1;
}

}  // namespace ms_ops
