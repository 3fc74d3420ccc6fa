// Two steps of the norm. Each is one pass in 950's registers, and ends with a barrier.
//
//   AddRounded   totals += addends, rounded to the output's type, in which they also fill its next tile
//   Normalise    values = totals * factor of the row * gamma + beta; it may overwrite the totals
#pragma once

#include "../common/float_mode.h"
#include "../common/float_output.h"
#include "../common/registers.h"
#include "tiles.h"

namespace ms_ops {
namespace rowwise {

// A row's factor fills a block of `factors`.
struct Normalising {
  Floats values, totals, factors, gamma, beta;
};

#if MS_OPS_HAS_REGISTERS

template <typename T>
__simd_vf__ inline void AddAndRound(__ubuf__ T* rounded, __ubuf__ float* totals, __ubuf__ float* addends,
                                    uint16_t registers) {
  reg::MaskReg all = reg::CreateMask<float>();
  reg::Floats total, addend;
  for (uint16_t i = 0; i < registers; ++i) {
    reg::LoadAlign(total, totals + i * kLanes);
    reg::LoadAlign(addend, addends + i * kLanes);
    reg::Add(total, total, addend, all);
    if constexpr (kIs<T, float>) {
      reg::StoreAlign(rounded + i * kLanes, total, all);
    } else {
      reg::RegTensor<T> narrow;
      reg::Cast<T, float, reg::kNarrow>(narrow, total, all);
      reg::StoreAlign<T, reg::StoreDist::DIST_PACK_B32>(rounded + i * kLanes, narrow, all);
      reg::Cast<float, T, reg::kWiden>(total, narrow, all);
    }
    reg::StoreAlign(totals + i * kLanes, total, all);
  }
}

__aicore__ inline void AddRounded(FloatOutput& output, const Floats& totals, const Floats& addends,
                                  uint32_t count) {
  const NonSaturatingScope keep_infinities;
  const LocalTensor<uint8_t> tile = output.Blank();
  const uint16_t registers = reg::RegistersFor(count);
  __ubuf__ float* sums = reg::Address(totals);
  __ubuf__ float* terms = reg::Address(addends);
  if (output.Type() == ValueType::kFloat32) {
    asc_vf_call<AddAndRound<float>>(reg::Address(tile.ReinterpretCast<float>()), sums, terms, registers);
  } else if (output.Type() == ValueType::kFloat16) {
    asc_vf_call<AddAndRound<half>>(reg::Address(tile.ReinterpretCast<half>()), sums, terms, registers);
  } else {
    asc_vf_call<AddAndRound<bfloat16_t>>(reg::Address(tile.ReinterpretCast<bfloat16_t>()), sums, terms,
                                         registers);
  }
  VectorBarrier();
}

template <bool kHasBeta>
__simd_vf__ inline void NormaliseRows(__ubuf__ float* values, __ubuf__ float* totals, __ubuf__ float* factors,
                                      __ubuf__ float* gamma, [[maybe_unused]] __ubuf__ float* beta,
                                      uint16_t rows, uint16_t registers) {
  reg::MaskReg all = reg::CreateMask<float>();
  reg::Floats value, factor, of_column;
  for (uint16_t row = 0; row < rows; ++row) {
    reg::LoadBroadcast(factor, factors + row * kBlockFloats);
    for (uint16_t i = 0; i < registers; ++i) {
      const uint32_t at = (row * registers + i) * kLanes;
      reg::LoadAlign(value, totals + at);
      reg::Mul(value, value, factor, all);
      reg::LoadAlign(of_column, gamma + i * kLanes);
      reg::Mul(value, value, of_column, all);
      if constexpr (kHasBeta) {
        reg::LoadAlign(of_column, beta + i * kLanes);
        reg::Add(value, value, of_column, all);
      }
      reg::StoreAlign(values + at, value, all);
    }
  }
}

template <bool kHasBeta>
__aicore__ inline void Normalise(const Normalising& on, const Extent& extent) {
  asc_vf_call<NormaliseRows<kHasBeta>>(reg::Address(on.values), reg::Address(on.totals),
                                       reg::Address(on.factors), reg::Address(on.gamma),
                                       kHasBeta ? reg::Address(on.beta) : nullptr,
                                       static_cast<uint16_t>(extent.rows), reg::RegistersFor(extent.pitch));
  VectorBarrier();
}

#else

__aicore__ inline void AddRounded(FloatOutput& output, const Floats& totals, const Floats& addends,
                                  uint32_t count) {
  AscendC::Add(totals, totals, addends, count);
  VectorBarrier();
  output.Round(totals, count);
  output.ReadBack(totals, count);
}

template <bool kHasBeta>
__aicore__ inline void Normalise(const Normalising& on, const Extent& extent) {
  quant::Combine<Step::kMultiply, Per::kRow>(on.totals, on.totals, on.factors, quant::Padded(extent));
  VectorBarrier();
  quant::Combine<Step::kMultiply, Per::kColumn>(on.values, on.totals, on.gamma, quant::Padded(extent));
  VectorBarrier();
  if constexpr (kHasBeta) {
    quant::Combine<Step::kAdd, Per::kColumn>(on.values, on.values, on.beta, quant::Padded(extent));
    VectorBarrier();
  }
}

#endif

}  // namespace rowwise
}  // namespace ms_ops
