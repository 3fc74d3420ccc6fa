// Copies rows from `source` to the same places in `target`, through Input and Output, in several tiles.
#include "common/copy.h"
#include "common/sync.h"

struct CopyRowsTiling {
  int64_t size, offset, tiles, count, length, stride, pitch;
};

extern "C" __global__ __aicore__ void copy_rows(GM_ADDR source, GM_ADDR target, GM_ADDR tiling) {
  using namespace ms_ops;
  REGISTER_TILING_DEFAULT(CopyRowsTiling);
  GET_TILING_DATA(data, tiling);
  const Rows rows = {static_cast<uint32_t>(data.count), static_cast<uint32_t>(data.length), data.stride,
                     static_cast<uint32_t>(data.pitch)};
  TPipe pipe;
  TBuf<TPosition::VECCALC> buffer;
  pipe.InitBuffer(buffer, rows.count * rows.pitch * sizeof(ELEMENT));
  const LocalTensor<ELEMENT> tile = buffer.Get<ELEMENT>();
  Input<ELEMENT> input;
  Output<ELEMENT> output;
  input.Init(source, data.size);
  output.Init(pipe, target);
  for (int64_t i = 0; i < data.tiles; ++i) {
    const int64_t offset = data.offset + i * rows.count * rows.stride;
    input.Load(tile, offset, rows);
    Sync<HardEvent::MTE2_MTE3>();
    output.Store(offset, tile, rows);
    Sync<HardEvent::MTE3_MTE2>();
  }
}
