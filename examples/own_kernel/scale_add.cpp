// z = factor * x + y, on float32. Each block takes `tiles` tiles of 4096 values.
#include "kernel_operator.h"

using namespace AscendC;

struct ScaleAddTiling {
  uint32_t tiles;
  float factor;
};

constexpr uint32_t kTile = 4096;

extern "C" __global__ __aicore__ void scale_add(GM_ADDR x, GM_ADDR y, GM_ADDR z, GM_ADDR /*workspace*/,
                                                GM_ADDR tiling) {
  REGISTER_TILING_DEFAULT(ScaleAddTiling);
  GET_TILING_DATA(plan, tiling);
  GlobalTensor<float> x_global, y_global, z_global;
  x_global.SetGlobalBuffer(reinterpret_cast<__gm__ float*>(x));
  y_global.SetGlobalBuffer(reinterpret_cast<__gm__ float*>(y));
  z_global.SetGlobalBuffer(reinterpret_cast<__gm__ float*>(z));

  TPipe pipe;
  TQue<TPosition::VECIN, 2> inputs;
  TQue<TPosition::VECOUT, 2> results;
  pipe.InitBuffer(inputs, 2, 2 * kTile * sizeof(float));
  pipe.InitBuffer(results, 2, kTile * sizeof(float));

  for (uint32_t tile = 0; tile < plan.tiles; ++tile) {
    const uint64_t start = (static_cast<uint64_t>(GetBlockIdx()) * plan.tiles + tile) * kTile;
    LocalTensor<float> x_and_y = inputs.AllocTensor<float>();
    DataCopy(x_and_y, x_global[start], kTile);
    DataCopy(x_and_y[kTile], y_global[start], kTile);
    inputs.EnQue(x_and_y);

    x_and_y = inputs.DeQue<float>();
    LocalTensor<float> sum = results.AllocTensor<float>();
    Muls(sum, x_and_y, plan.factor, kTile);
#ifndef FORGET_BARRIER
    PipeBarrier<PIPE_V>();
#endif
    Add(sum, sum, x_and_y[kTile], kTile);
    inputs.FreeTensor(x_and_y);
    results.EnQue(sum);

    sum = results.DeQue<float>();
    DataCopy(z_global[start], sum, kTile);
    results.FreeTensor(sum);
  }
}
