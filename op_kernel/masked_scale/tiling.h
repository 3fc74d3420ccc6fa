// What masked_scale's tiling tells its kernel.
#pragma once

#include "../common/split.h"

namespace ms_ops {

struct MaskedScaleTiling {
  Split elements;  // Over the cores.
  uint32_t tile;   // Elements in a full tile.
  float scale;
  uint32_t bypass_l2;
};

}  // namespace ms_ops
