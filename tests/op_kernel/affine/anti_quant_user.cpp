// Someone else's kernel, which calls AntiQuant() on one tile.
#include "anti_quant.h"
#include "common/buffers.h"

struct UserTiling {
  uint32_t rows, columns, group_size, transpose, scales, has_offset, takes_numbers;
  float offset, scale;
};

extern "C" __global__ __aicore__ void anti_quant_user(GM_ADDR src, GM_ADDR offset, GM_ADDR scale, GM_ADDR dst,
                                                      GM_ADDR tiling) {
  using namespace ms_ops;
  REGISTER_TILING_DEFAULT(UserTiling);
  GET_TILING_DATA(data, tiling);
  const AntiQuantShape shape = {data.rows, data.columns, data.group_size, data.transpose != 0};
  const uint32_t count = data.rows * data.columns, bytes = count * kCodeBits<CODE> / 8;
  TPipe pipe;
  InputQueue<uint8_t> src_queue;
  InputQueue<half> offset_queue, scale_queue;
  OutputQueue<OUT> dst_queue;
  src_queue.Init(pipe, src, bytes, bytes, false);
  offset_queue.Init(pipe, offset, data.scales, data.scales, false);
  scale_queue.Init(pipe, scale, data.scales, data.scales, false);
  dst_queue.Init(pipe, dst, count);
  const LocalTensor<uint8_t> scratch = Reserve<uint8_t>(
      pipe, data.takes_numbers ? AntiQuantScratchBytes(count) : AntiQuantScratchBytes(shape));

  src_queue.Fetch(0, bytes);
  offset_queue.Fetch(0, data.scales);
  scale_queue.Fetch(0, data.scales);
  LocalTensor<uint8_t> packed = src_queue.Take();
  LocalTensor<half> offsets = offset_queue.Take(), scales = scale_queue.Take();
  const LocalTensor<CODE> codes = packed.ReinterpretCast<CODE>();
  const LocalTensor<OUT> values = dst_queue.Take();
  if (data.takes_numbers) {
    data.has_offset ? AntiQuant(values, codes, data.offset, data.scale, scratch, count)
                    : AntiQuant(values, codes, data.scale, scratch, count);
  } else {
    data.has_offset ? AntiQuant(values, codes, offsets, scales, scratch, shape)
                    : AntiQuant(values, codes, scales, scratch, shape);
  }
  src_queue.Release(packed);
  offset_queue.Release(offsets);
  scale_queue.Release(scales);
  dst_queue.Send(0, values, count);
}
