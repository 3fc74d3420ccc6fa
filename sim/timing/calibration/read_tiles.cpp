// Reads a matrix of halves into one UB buffer, tile after tile, and waits for nothing. Cores split the rows.
#include "common.h"

struct ReadTiling {
  uint32_t rows, columns, tile_rows, tile_columns;
  uint32_t bands, passes;  // Each band of columns is read `passes` times before the next.
};

extern "C" __global__ __aicore__ void read_tiles(GM_ADDR x, GM_ADDR tiling) {
  REGISTER_TILING_DEFAULT(ReadTiling);
  GET_TILING_DATA(plan, tiling);
  TPipe pipe;
  Ub ub(pipe, plan.tile_rows * plan.tile_columns * sizeof(half));
  const LocalTensor<half> tile = ub.At<half>(0);
  const GlobalTensor<half> matrix = Global<half>(x);
  const Share rows(plan.rows, GetBlockNum(), GetBlockIdx());

  for (uint32_t sweep = 0; sweep < plan.bands * plan.passes; ++sweep) {
    const Share band(plan.columns, plan.bands, sweep / plan.passes);
    for (uint64_t row = rows.begin; row < rows.end; row += plan.tile_rows) {
      for (uint64_t column = band.begin; column < band.end; column += plan.tile_columns) {
        const uint16_t height = Smaller<uint64_t>(plan.tile_rows, rows.end - row);
        const uint32_t bytes = Smaller<uint64_t>(plan.tile_columns, band.end - column) * sizeof(half);
        const uint32_t gap = plan.columns * sizeof(half) - bytes;
        DataCopyPad(tile, matrix[row * plan.columns + column], DataCopyExtParams{height, bytes, gap, 0, 0},
                    DataCopyPadExtParams<half>{false, 0, 0, 0});
      }
    }
  }
}
