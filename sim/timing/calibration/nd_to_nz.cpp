// Turns a row-major matrix of halves into strips of 16 columns, each stored whole: the NZ layout.
// Eight cores share a band of rows.
#include "common.h"

struct NdToNzTiling {
  uint32_t rows, columns;
  uint32_t
      strip_pitch;  // Blocks from one strip to the next in UB. A multiple of 16 makes the writes conflict.
};

constexpr uint32_t kColumnParts = 8;
constexpr uint32_t kTileRows = 144, kTileColumns = 128;
constexpr uint32_t kStripColumns = 16, kStrips = kTileColumns / kStripColumns;
constexpr uint32_t kTileBytes = kTileRows * kTileColumns * sizeof(half);

struct NdToNzSteps {
  __aicore__ inline uint32_t TilesAcross() const { return plan.columns / kColumnParts / kTileColumns; }
  __aicore__ inline uint64_t Row(uint32_t tile) const { return first_row + tile / TilesAcross() * kTileRows; }
  __aicore__ inline uint64_t Column(uint32_t tile) const {
    return first_column + tile % TilesAcross() * kTileColumns;
  }
  __aicore__ inline uint16_t Height(uint32_t tile) const {
    return Smaller<uint64_t>(kTileRows, plan.rows - Row(tile));
  }
  __aicore__ inline LocalTensor<half> Rows(uint32_t slot) { return ub.At<half>(slot * kTileBytes); }
  __aicore__ inline LocalTensor<half> Strips(uint32_t slot) {
    return Rows(2)[slot * plan.strip_pitch * kTileColumns];
  }

  __aicore__ inline void Load(uint32_t tile, uint32_t slot) {
    DataCopy(Rows(slot), x[Row(tile) * plan.columns + Column(tile)],
             DataCopyParams(Height(tile), kStrips, plan.columns / kStripColumns - kStrips, 0));
  }

  __aicore__ inline void Compute(uint32_t tile, uint32_t slot) {
    Copy(Strips(slot), Rows(slot), uint64_t{kTileColumns}, Height(tile),
         CopyRepeatParams(plan.strip_pitch, 1, 1, kStrips));
  }

  __aicore__ inline void Store(uint32_t tile, uint32_t slot) {
    const uint16_t height = Height(tile);
    DataCopy(y[Column(tile) * plan.rows + Row(tile) * kStripColumns], Strips(slot),
             DataCopyParams(kStrips, height, plan.strip_pitch - height, plan.rows - height));
  }

  const NdToNzTiling& plan;
  Ub& ub;
  GlobalTensor<half> x, y;
  uint64_t first_row, first_column;
};

extern "C" __global__ __aicore__ void nd_to_nz(GM_ADDR x, GM_ADDR y, GM_ADDR tiling) {
  REGISTER_TILING_DEFAULT(NdToNzTiling);
  GET_TILING_DATA(plan, tiling);
  TPipe pipe;
  Ub ub(pipe, 2 * kTileBytes + 2 * plan.strip_pitch * kTileColumns * sizeof(half));
  const Share down((plan.rows + kTileRows - 1) / kTileRows, GetBlockNum() / kColumnParts,
                   GetBlockIdx() / kColumnParts);
  const Share across(plan.columns, kColumnParts, GetBlockIdx() % kColumnParts);
  NdToNzSteps steps{plan, ub, Global<half>(x), Global<half>(y), down.begin * kTileRows, across.begin};
  RunTiles(pipe, steps, (down.end - down.begin) * steps.TilesAcross(), 2);
}
