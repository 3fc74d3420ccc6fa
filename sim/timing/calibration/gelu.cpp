// y = x / (1 + exp(kOuter * (x + kCubic * x^3))) in float on 950, by tensor calls or in registers.
// Two cores share a band of rows, and take half of the columns each.
#include "common.h"

struct GeluTiling {
  uint32_t rows, columns, tile, in_registers;
};

constexpr float kCubic = 0.044715f;
constexpr float kOuter = -1.595769f;

__aicore__ inline void GeluByTensors(const LocalTensor<float>& y, const LocalTensor<float>& x,
                                     int32_t count) {
  Mul(y, x, x, count);
  PipeBarrier<PIPE_V>();
  Mul(y, y, x, count);
  PipeBarrier<PIPE_V>();
  Muls(y, y, kCubic, count);
  PipeBarrier<PIPE_V>();
  Add(y, x, y, count);
  PipeBarrier<PIPE_V>();
  Muls(y, y, kOuter, count);
  PipeBarrier<PIPE_V>();
  Exp(y, y, count);
  PipeBarrier<PIPE_V>();
  Adds(y, y, 1.0f, count);
  PipeBarrier<PIPE_V>();
  Div(y, x, y, count);
}

// `count` is a whole number of registers.
__aicore__ inline void GeluInRegisters(__ubuf__ float* y, __ubuf__ float* x, uint32_t count) {
  constexpr uint32_t kLanes = 64;
  const uint16_t registers = count / kLanes;
  __VEC_SCOPE__ {
    Reg::RegTensor<float> value, term;
    Reg::MaskReg all = Reg::CreateMask<float, Reg::MaskPattern::ALL>();
    for (uint16_t i = 0; i < registers; ++i) {
      Reg::LoadAlign(value, x + i * kLanes);
      Reg::Mul(term, value, value, all);
      Reg::Mul(term, term, value, all);
      Reg::Muls(term, term, kCubic, all);
      Reg::Add(term, value, term, all);
      Reg::Muls(term, term, kOuter, all);
      Reg::Exp(term, term, all);
      Reg::Adds(term, term, 1.0f, all);
      Reg::Div(term, value, term, all);
      Reg::StoreAlign(y + i * kLanes, term, all);
    }
  }
}

// A tile is a few rows of the core's half.
struct GeluSteps {
  __aicore__ inline uint32_t TileRows() const { return plan.tile / (plan.columns / 2); }
  __aicore__ inline uint16_t HalfRowBlocks() const { return plan.columns / 2 * sizeof(float) / 32; }
  __aicore__ inline uint64_t Offset(uint32_t tile) const {
    return origin + uint64_t{tile} * TileRows() * plan.columns;
  }
  __aicore__ inline LocalTensor<float> Input(uint32_t slot) { return ub.At<float>(0)[slot * plan.tile]; }
  __aicore__ inline LocalTensor<float> Output(uint32_t slot) { return Input(2 + slot); }

  __aicore__ inline void Load(uint32_t tile, uint32_t slot) {
    DataCopy(Input(slot), x[Offset(tile)], DataCopyParams(TileRows(), HalfRowBlocks(), HalfRowBlocks(), 0));
  }

  __aicore__ inline void Compute(uint32_t, uint32_t slot) {
    if (!plan.in_registers) return GeluByTensors(Output(slot), Input(slot), plan.tile);
    GeluInRegisters(reinterpret_cast<__ubuf__ float*>(Output(slot).GetPhyAddr()),
                    reinterpret_cast<__ubuf__ float*>(Input(slot).GetPhyAddr()), plan.tile);
  }

  __aicore__ inline void Store(uint32_t tile, uint32_t slot) {
    DataCopy(y[Offset(tile)], Output(slot), DataCopyParams(TileRows(), HalfRowBlocks(), 0, HalfRowBlocks()));
  }

  const GeluTiling& plan;
  Ub& ub;
  GlobalTensor<float> x, y;
  uint64_t origin;
};

extern "C" __global__ __aicore__ void gelu(GM_ADDR x, GM_ADDR y, GM_ADDR tiling) {
  REGISTER_TILING_DEFAULT(GeluTiling);
  GET_TILING_DATA(plan, tiling);
  TPipe pipe;
  Ub ub(pipe, 4 * plan.tile * sizeof(float));
  const Share rows(plan.rows, GetBlockNum() / 2, GetBlockIdx() / 2);
  const uint64_t origin = rows.begin * plan.columns + GetBlockIdx() % 2 * (plan.columns / 2);
  GeluSteps steps{plan, ub, Global<float>(x), Global<float>(y), origin};
  RunTiles(pipe, steps, (rows.end - rows.begin) / steps.TileRows(), 2);
}
