// What the host tells the kernels of the norms and of SwiGLU.
//
// A formula makes rows of floats, and an ending rounds or quantizes them. Each core takes a run of rows. Rows
// that fit a tile are read once. A longer one is read piece by piece, once for each pass that it needs.
#pragma once

#include "../common/value_types.h"
#include "../quant/tiling.h"

// Only the quantizing forms have keys.
#define ROWWISE_KEY_WHOLE_ROWS 1
#define ROWWISE_KEY_LONG_ROWS 2

namespace ms_ops {
namespace rowwise {

struct Tiling {
  Split rows;     // Over the cores.
  Split columns;  // Of y, into the pieces of a long row.
  int64_t experts;
  quant::Buffers buffers;
  quant::Coding coding;
  ValueType x_type, gamma_type, beta_type, smooth_type;
  GroupType group_type;
  uint32_t has_residual, has_limit, bypass_l2;
  float limit, epsilon, inverse_columns;
};

MS_OPS_SHARED uint32_t TileValues(const Tiling& tiling) {
  return tiling.buffers.tile_rows * tiling.buffers.tile_pitch;
}

// The room for a buffer of floats. After an odd number of repeats, the next one starts in other memory banks.
MS_OPS_SHARED uint32_t Staggered(uint32_t floats) { return (CeilDiv(floats, kLanes) | 1) * kLanes; }

}  // namespace rowwise
}  // namespace ms_ops
