// hc_post's arithmetic on 950: each sum stays in a register from its first product to its rounding.
#pragma once

#include "../common/registers.h"
#include "layout.h"

namespace ms_ops {

template <typename T, typename Gate>
class RegisterMixer {
 public:
  __aicore__ inline void Init(TPipe&, const HcPostTiling&) {}

  // A register that overhangs the last row reads into the gates, and ignores them.
  __aicore__ inline void Mix(const LocalTensor<T>& y, const LocalTensor<T>& values,
                             const LocalTensor<Gate>& gates, const HcPostLayout& at) {
    asc_vf_call<InRegisters>(reg::Address(y), reg::Address(values), reg::Address(values[at.Residual(0, 0)]),
                             reg::Address(gates), reg::Address(gates[at.comb_start]),
                             static_cast<uint16_t>(at.tokens), static_cast<uint16_t>(at.streams),
                             reg::RegistersFor(at.columns), at.columns, at.pitch);
  }

 private:
  __simd_vf__ static inline void InRegisters(__ubuf__ T* y, __ubuf__ T* x, __ubuf__ T* residual,
                                             __ubuf__ Gate* post, __ubuf__ Gate* comb, uint16_t tokens,
                                             uint16_t n, uint16_t registers, uint32_t columns,
                                             uint32_t pitch) {
    reg::Floats sum, value, gate;
    for (uint16_t t = 0; t < tokens; ++t) {
      for (uint16_t j = 0; j < n; ++j) {
        uint32_t columns_left = columns;
        for (uint16_t r = 0; r < registers; ++r) {
          reg::MaskReg lanes = reg::UpdateMask<float>(columns_left);
          reg::LoadWidened(value, x + t * pitch + r * kLanes, lanes);
          reg::LoadBroadcast(gate, post + t * n + j, lanes);
          reg::Mul(sum, gate, value, lanes);
          for (uint16_t i = 0; i < n; ++i) {
            reg::LoadWidened(value, residual + (t * n + i) * pitch + r * kLanes, lanes);
            reg::LoadBroadcast(gate, comb + (t * n + i) * n + j, lanes);
            reg::MulAddDst(sum, gate, value, lanes);
          }
          reg::StoreNarrowed(y + (t * n + j) * pitch + r * kLanes, sum, lanes);
        }
      }
    }
  }
};

}  // namespace ms_ops
