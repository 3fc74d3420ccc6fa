// What anti_quant's tiling tells its kernel.
#pragma once

#include "../affine/tiling.h"

// A key is the affine::Spread, plus 10 for int4.
#define ANTI_QUANT_KEY_BYTES_ACROSS_ROWS 0
#define ANTI_QUANT_KEY_BYTES_ALONG_ROWS 1
#define ANTI_QUANT_KEY_BYTES_GATHERED 2
#define ANTI_QUANT_KEY_INT4_ACROSS_ROWS 10
#define ANTI_QUANT_KEY_INT4_ALONG_ROWS 11
#define ANTI_QUANT_KEY_INT4_GATHERED 12

namespace ms_ops {

constexpr int kAntiQuantSlots = 2;  // Arrays of floats that the terms take: the scales and the offsets.

struct AntiQuantTiling {
  affine::Tiling tiles;  // The sources are scale and, if there is one, offset.
  uint32_t subtract_offset;
};

}  // namespace ms_ops
