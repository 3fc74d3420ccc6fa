// The sizes of a Quantizer's buffers. Plain C++11: tiling on the host and the kernels both use it.
#pragma once

#include "../common/split.h"
#include "coding.h"

namespace ms_ops {
namespace quant {

// With a scale per row and without registers, rows may lie less than kLanes apart. A repeat then takes one
// block from each of eight such short rows.
constexpr int64_t kMostShortRows = kMaxRepeats * kBlockFloats;

// What has a scale, or a factor, of its own. A region is all the tiles since StartRegion().
enum class Per : uint32_t { kRow, kRegion, kColumn };

// In elements.
struct Buffers {
  uint32_t tile_rows;   // At most kMaxRepeats, or kMostShortRows.
  uint32_t tile_pitch;  // A multiple of kLanes, or for short rows a smaller number of whole blocks.
  uint32_t scales;      // Of one tile or region. A multiple of kLanes.
  uint32_t levels[2];   // Partial extremes of a tile's rows: each step of the reduction fills the other. Not
                        // on 950.
};

// For tiles of up to `rows` by `pitch`.
MS_OPS_SHARED Buffers BuffersFor(Per scales_per, int64_t rows, int64_t pitch) {
  const bool per_row = scales_per == Per::kRow;
  const int64_t block_per_row = RoundUp(rows, kBlockFloats) * kBlockFloats;
  Buffers buffers = {};
  buffers.tile_rows = rows;
  buffers.tile_pitch = pitch;
  buffers.scales = scales_per == Per::kColumn ? pitch : per_row ? RoundUp(rows, kLanes) : kLanes;
  if (pitch < kLanes) {
    buffers.tile_rows = RoundUp(rows, kBlockFloats);
    buffers.levels[0] = RoundUp(buffers.tile_rows * pitch / kBlockFloats, kLanes);
    buffers.levels[1] = block_per_row;
    return buffers;
  }
  for (int level = 0; level < 2; ++level) {
    pitch = RoundUp(pitch / kBlockFloats, kBlockFloats);
    buffers.levels[level] = RoundUp(Larger(block_per_row, per_row ? rows * pitch : 0), kLanes);
  }
  return buffers;
}

// The floats that a Quantizer keeps in UB: both extremes, inverse scales and offsets. Without registers it
// also has the tile as floats, the levels of maxima and of minima, three vectors of constants and a gap.
MS_OPS_SHARED int64_t RegisterFloats(const Buffers& sizes) { return 4 * sizes.scales; }
MS_OPS_SHARED int64_t TensorFloats(const Buffers& sizes) {
  const int64_t floats = sizes.tile_rows * sizes.tile_pitch + 2 * (sizes.levels[0] + sizes.levels[1]) +
                         7 * sizes.scales + kLanes;
  // After an odd number of repeats, the buffer reserved next starts in other memory banks than the tile.
  return floats / kLanes % 2 == 1 ? floats : floats + kLanes;
}

// The UB that a ScaleWriter takes.
MS_OPS_SHARED int64_t ScaleWriterBytes(const Buffers& sizes) {
  return 2 * (kDoubleBuffer * sizes.scales * int64_t{sizeof(float)} + kStoreScratchBytes);
}

}  // namespace quant
}  // namespace ms_ops
