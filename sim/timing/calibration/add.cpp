// z = x + y in half precision. Each core takes whole rows, and walks them in tiles.
#include "common.h"

struct AddTiling {
  uint32_t rows, columns, tile, slots, bypass_l2, on_scalar_pipe;
  uint32_t x[2], y[2], z[2];  // UB addresses, by slot.
};

struct AddSteps {
  __aicore__ inline uint64_t Offset(uint32_t tile) const { return begin + uint64_t{tile} * plan.tile; }
  __aicore__ inline uint32_t Length(uint32_t tile) const {
    return Smaller<uint64_t>(plan.tile, end - Offset(tile));
  }

  __aicore__ inline void Load(uint32_t tile, uint32_t slot) {
    DataCopy(ub.At<half>(plan.x[slot]), x[Offset(tile)], Length(tile));
    DataCopy(ub.At<half>(plan.y[slot]), y[Offset(tile)], Length(tile));
  }

  __aicore__ inline void Compute(uint32_t tile, uint32_t slot) {
    const LocalTensor<half> left = ub.At<half>(plan.x[slot]), right = ub.At<half>(plan.y[slot]);
    LocalTensor<half> sum = ub.At<half>(plan.z[slot]);
    const uint32_t length = Length(tile);
    if (!plan.on_scalar_pipe) return Add(sum, left, right, static_cast<int32_t>(length));
    for (uint32_t i = 0; i < length; ++i) {
      sum.SetValue(
          i, static_cast<half>(static_cast<float>(left.GetValue(i)) + static_cast<float>(right.GetValue(i))));
    }
  }

  __aicore__ inline void Store(uint32_t tile, uint32_t slot) {
    DataCopy(z[Offset(tile)], ub.At<half>(plan.z[slot]), Length(tile));
  }

  const AddTiling& plan;
  Ub& ub;
  GlobalTensor<half> x, y, z;
  uint64_t begin, end;
};

extern "C" __global__ __aicore__ void add(GM_ADDR x, GM_ADDR y, GM_ADDR z, GM_ADDR tiling) {
  REGISTER_TILING_DEFAULT(AddTiling);
  GET_TILING_DATA(plan, tiling);
  TPipe pipe;
  Ub ub(pipe, plan.z[plan.slots - 1] + plan.tile * sizeof(half));
  const Share rows(plan.rows, GetBlockNum(), GetBlockIdx());
  AddSteps steps{plan,
                 ub,
                 Global<half>(x, plan.bypass_l2),
                 Global<half>(y, plan.bypass_l2),
                 Global<half>(z),
                 rows.begin * plan.columns,
                 rows.end * plan.columns};
  const uint32_t tiles = (steps.end - steps.begin + plan.tile - 1) / plan.tile;
  if (plan.on_scalar_pipe) {
    RunTiles<OnScalarPipe>(pipe, steps, tiles, plan.slots);
  } else {
    RunTiles(pipe, steps, tiles, plan.slots);
  }
}
