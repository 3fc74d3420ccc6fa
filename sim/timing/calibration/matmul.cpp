// y = a times the transpose of b, tile by tile, with two buffers in L1 and in L0. Floats leave through
// Fixpipe alone. The sums of int8 go through the workspace to the vector cores, which scale them into halves.
#include "common.h"

struct MatmulTiling {
  uint32_t rows, depth, columns;
  uint32_t element_bytes;  // 1 is int8, 2 half and 4 float.
  uint32_t result_bytes;
  uint32_t tile_rows, tile_columns;
  uint32_t slab_bytes, step_bytes;   // Along the depth, in L1 and in L0.
  uint32_t unit_rows, unit_columns;  // The blocks take such rectangles in turn,
  uint32_t band;                     // going down this many before they go right.
};

constexpr uint32_t kSide = 16, kBlock = 32, kFractal = 512, kSlots = 2;
constexpr uint16_t kSumsReady = 0, kSumsTaken = 1;

__aicore__ inline uint32_t PartsOf(uint32_t count, uint32_t size) { return (count + size - 1) / size; }

struct Tile {
  uint64_t row, column;
  uint32_t rows, columns;
};

// A block's tiles, by number.
struct Tiles {
  __aicore__ inline uint32_t UnitsDown() const { return PartsOf(plan.rows, plan.unit_rows); }
  __aicore__ inline uint32_t UnitsAcross() const { return PartsOf(plan.columns, plan.unit_columns); }

  // Returns false after the last.
  __aicore__ inline bool Next() {
    const uint32_t down = plan.unit_rows / plan.tile_rows, across = plan.unit_columns / plan.tile_columns;
    do {
      const uint32_t unit = block + number / (down * across) * GetBlockNum(),
                     within = number++ % (down * across);
      if (unit >= UnitsDown() * UnitsAcross()) return false;
      const uint32_t top = unit / (plan.band * UnitsAcross()) * plan.band,
                     height = Smaller(plan.band, UnitsDown() - top);
      const uint32_t in_band = unit % (plan.band * UnitsAcross());
      tile.row = (top + in_band % height) * plan.unit_rows + within % down * plan.tile_rows;
      tile.column = in_band / height * plan.unit_columns + within / down * plan.tile_columns;
    } while (tile.row >= plan.rows || tile.column >= plan.columns);
    tile.rows = Smaller<uint64_t>(plan.tile_rows, plan.rows - tile.row);
    tile.columns = Smaller<uint64_t>(plan.tile_columns, plan.columns - tile.column);
    return true;
  }

  const MatmulTiling& plan;
  uint32_t block, number = 0;
  Tile tile = {};
};

// One operand's way from global memory to L0.
template <typename T, TPosition kL1, TPosition kL0>
class Operand {
 public:
  __aicore__ inline Operand(TPipe& pipe, GM_ADDR address, const MatmulTiling& plan, uint32_t lines)
      : plan_(plan), global_(Global<T>(address)) {
    pipe.InitBuffer(slabs_, kSlots, lines * plan.slab_bytes);
    pipe.InitBuffer(steps, kSlots, lines * plan.step_bytes);
  }

  __aicore__ inline void Fetch(uint64_t line, uint32_t lines, uint32_t at) {
    const LocalTensor<T> slab = slabs_.template AllocTensor<T>();
    const uint32_t count = Smaller<uint32_t>(plan_.slab_bytes / sizeof(T), plan_.depth - at);
    DataCopy(slab, global_[line * plan_.depth + at],
             Nd2NzParams(1, lines, count, 0, plan_.depth, PartsOf(lines, kSide) * kSide, 1, 0));
    slabs_.EnQue(slab);
  }

  __aicore__ inline LocalTensor<T> Step(uint32_t lines, uint32_t within, uint32_t count, bool is_last) {
    if (within == 0) slab_ = slabs_.template DeQue<T>();
    const uint32_t fractals = PartsOf(lines, kSide), blocks = PartsOf(count * sizeof(T), kBlock);
    const LocalTensor<T> step = steps.template AllocTensor<T>(), from = slab_[within * fractals * kSide];
#if __NPU_ARCH__ == 3510
    LoadData(step, from, LoadData2DParamsV2{0, 0, fractals, blocks, fractals, fractals});
#else
    if (kL0 == TPosition::B2) LoadData(step, from, LoadData2DParams{0, fractals * blocks, 1});
    LoadData3DParamsV2<T> as_matrix;
    as_matrix.l1H = 1;
    as_matrix.l1W = as_matrix.mExtension = fractals * kSide;
    as_matrix.channelSize = as_matrix.kExtension = blocks * kBlock / sizeof(T);
    if (kL0 == TPosition::A2) LoadData(step, from, as_matrix);
#endif
    if (is_last) slabs_.FreeTensor(slab_);
    steps.EnQue(step);
    return steps.template DeQue<T>();
  }

  TQue<kL0, 1> steps;

 private:
  const MatmulTiling& plan_;
  GlobalTensor<T> global_;
  TQue<kL1, kSlots> slabs_;
  LocalTensor<T> slab_;
};

__aicore__ inline uint64_t SlotOf(const MatmulTiling& plan, uint32_t block, uint32_t turn) {
  return uint64_t{block * kSlots + turn % kSlots} * plan.tile_rows * plan.tile_columns;
}

template <typename T, typename Sum, typename Result>
__aicore__ inline void Multiply(TPipe& pipe, GM_ADDR a, GM_ADDR b, GM_ADDR y, const MatmulTiling& plan) {
  constexpr bool kIsHandedOver = sizeof(T) == 1;
  const uint32_t block = GetBlockIdx(), slab = plan.slab_bytes / sizeof(T),
                 step = plan.step_bytes / sizeof(T);
  Operand<T, TPosition::A1, TPosition::A2> left(pipe, a, plan, plan.tile_rows);
  Operand<T, TPosition::B1, TPosition::B2> right(pipe, b, plan, plan.tile_columns);
  TBuf<TPosition::CO1> buffer;
  pipe.InitBuffer(buffer, plan.tile_rows * plan.tile_columns * sizeof(Sum));
  uint32_t turn = 0;
  for (Tiles tiles{plan, block}; tiles.Next(); ++turn) {
    const Tile& tile = tiles.tile;
    for (uint32_t at = 0, fetched = 0; at < plan.depth; at += step) {
      for (; fetched < Smaller(plan.depth, (at / slab + kSlots) * slab); fetched += slab) {
        left.Fetch(tile.row, tile.rows, fetched);
        right.Fetch(tile.column, tile.columns, fetched);
      }
      const uint32_t count = Smaller(step, plan.depth - at);
      const bool is_last = at + count == plan.depth, ends_slab = is_last || (at + count) % slab == 0;
      LocalTensor<T> rows = left.Step(tile.rows, at % slab, count, ends_slab);
      LocalTensor<T> columns = right.Step(tile.columns, at % slab, count, ends_slab);
      Mmad(buffer.Get<Sum>(), rows, columns,
           MmadParams(tile.rows + (tile.rows == 1), tile.columns, count, is_last ? 3 : 2, false, at == 0));
      left.steps.FreeTensor(rows);
      right.steps.FreeTensor(columns);
    }
    FixpipeParamsV220 drain(tile.columns, tile.rows, PartsOf(tile.rows, kSide) * kSide,
                            kIsHandedOver ? plan.tile_columns : plan.columns, false);
    drain.quantPre = sizeof(Result) < sizeof(Sum) ? F322F16 : NoQuant;
    drain.unitFlag = 3;
    if (kIsHandedOver && turn >= kSlots) CrossCoreWaitFlag(kSumsTaken);
    Fixpipe(
        Global<Result>(y)[kIsHandedOver ? SlotOf(plan, block, turn) : tile.row * plan.columns + tile.column],
        buffer.Get<Sum>(), drain);
    if (kIsHandedOver) CrossCoreSetFlag<2, PIPE_FIX>(kSumsReady);
  }
  for (uint32_t slot = 0; kIsHandedOver && slot < Smaller(turn, kSlots); ++slot)
    CrossCoreWaitFlag(kSumsTaken);
}

// The two vector cores take strips of 16 rows by turns. The products stand for a channel's and a token's
// scale.
__aicore__ inline void Scale(TPipe& pipe, GM_ADDR sums, GM_ADDR y, const MatmulTiling& plan) {
  TQue<TPosition::VECIN, 1> in;
  TQue<TPosition::VECOUT, 1> out;
  pipe.InitBuffer(in, kSlots, kSide * plan.tile_columns * sizeof(int32_t));
  pipe.InitBuffer(out, kSlots, kSide * plan.tile_columns * sizeof(half));
  const uint32_t block = GetBlockIdx() / 2, count = kSide * plan.tile_columns;
  uint32_t turn = 0;
  for (Tiles tiles{plan, block}; tiles.Next(); ++turn) {
    const Tile& tile = tiles.tile;
    CrossCoreWaitFlag(kSumsReady);
    for (uint32_t row = GetSubBlockIdx() * kSide; row < tile.rows; row += 2 * kSide) {
      LocalTensor<int32_t> strip = in.AllocTensor<int32_t>();
      DataCopy(strip, Global<int32_t>(sums)[SlotOf(plan, block, turn) + row * plan.tile_columns], count);
      in.EnQue(strip);
      strip = in.DeQue<int32_t>();
      const LocalTensor<float> values = strip.ReinterpretCast<float>();
      Cast(values, strip, RoundMode::CAST_RINT, count);
      for (float scale = 0.25f; scale > 0.1f; scale /= 2) {
        PipeBarrier<PIPE_V>();
        Muls(values, values, scale, count);
      }
      PipeBarrier<PIPE_V>();
      LocalTensor<half> result = out.AllocTensor<half>();
      Cast(result, values, RoundMode::CAST_RINT, count);
      in.FreeTensor(strip);
      out.EnQue(result);
      result = out.DeQue<half>();
      DataCopy(Global<half>(y)[(tile.row + row) * plan.columns + tile.column], result,
               DataCopyParams(kSide, tile.columns / kSide, (plan.tile_columns - tile.columns) / kSide,
                              (plan.columns - tile.columns) / kSide));
      out.FreeTensor(result);
    }
    CrossCoreSetFlag<2, PIPE_MTE2>(kSumsTaken);
  }
}

extern "C" __global__ __aicore__ void matmul(GM_ADDR a, GM_ADDR b, GM_ADDR y, GM_ADDR workspace,
                                             GM_ADDR tiling) {
  KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIC_1_2);
  REGISTER_TILING_DEFAULT(MatmulTiling);
  GET_TILING_DATA(plan, tiling);
  TPipe pipe;
  if ASCEND_IS_AIV {
    if (plan.element_bytes == 1) Scale(pipe, GetUserWorkspace(workspace), y, plan);
  } else if (plan.element_bytes == 1) {
    Multiply<int8_t, int32_t, int32_t>(pipe, a, b, GetUserWorkspace(workspace), plan);
  } else if (plan.element_bytes == 4) {
    Multiply<float, float, float>(pipe, a, b, y, plan);
  } else if (plan.result_bytes == 4) {
    Multiply<half, float, float>(pipe, a, b, y, plan);
  } else {
    Multiply<half, float, half>(pipe, a, b, y, plan);
  }
}
