// A fused kernel that is not an operator of ours: it multiplies two matrices by element, and quantizes each
// row.
#include "common/float_mode.h"
#include "quant/quantizer.h"
#include "quant/scale_writer.h"

struct UserTiling {
  uint32_t rows, columns, tile_rows;  // `columns` is a multiple of kLanes.
  ms_ops::quant::Coding coding;
};

extern "C" __global__ __aicore__ void multiply_and_quantize(GM_ADDR a, GM_ADDR b, GM_ADDR y, GM_ADDR scale,
                                                            GM_ADDR offset, GM_ADDR tiling) {
  using namespace ms_ops;
  REGISTER_TILING_DEFAULT(UserTiling);
  GET_TILING_DATA(data, tiling);
  const quant::Buffers sizes = quant::BuffersFor(quant::Per::kRow, data.tile_rows, data.columns);
  const uint32_t tile = data.tile_rows * data.columns, codes_per_byte = data.coding.int4 ? 2 : 1;
  TPipe pipe;
  const NonSaturatingScope mode;
  InputQueue<float> a_queue, b_queue;
  OutputQueue<int8_t> y_queue;
  quant::Quantizer<float, int8_t, quant::Per::kRow> quantizer;
  quant::ScaleWriter writer;
  a_queue.Init(pipe, a, data.rows * data.columns, tile, false);
  b_queue.Init(pipe, b, data.rows * data.columns, tile, false);
  y_queue.Init(pipe, y, tile);
  quantizer.Init(pipe, sizes, data.coding);
  writer.Init(pipe, scale, offset, sizes);
  const LocalTensor<float> products = Reserve<float>(pipe, tile);

  for (uint32_t row = 0; row < data.rows; row += data.tile_rows) {
    const uint32_t rows = Smaller(data.tile_rows, data.rows - row);
    const uint32_t first = row * data.columns, count = rows * data.columns;
    a_queue.Fetch(first, count);
    b_queue.Fetch(first, count);
    LocalTensor<float> a_tile = a_queue.Take(), b_tile = b_queue.Take();
    AscendC::Mul(products, a_tile, b_tile, count);
    VectorBarrier();
    a_queue.Release(a_tile);
    b_queue.Release(b_tile);

    quantizer.Take(products, {rows, data.columns, data.columns});
    quantizer.Measure();
    const quant::Scales scales = writer.Take();
    quantizer.Solve(scales, rows);
    writer.Send(row, scales, rows);
    const LocalTensor<int8_t> codes = y_queue.Take();
    quantizer.Encode(codes);
    y_queue.Send(first / codes_per_byte, codes, count / codes_per_byte);
  }
}
