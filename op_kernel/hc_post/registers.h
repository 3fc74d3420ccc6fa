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
    at.streams % kMostSums == 0 ? MixBy<kMostSums>(y, values, gates, at) : MixBy<1>(y, values, gates, at);
  }

 private:
  // Loads set the pace, so this many rows of y share each load of a value.
  static constexpr uint16_t kMostSums = 4;

  template <uint16_t kSums>
  __aicore__ static inline void MixBy(const LocalTensor<T>& y, const LocalTensor<T>& values,
                                      const LocalTensor<Gate>& gates, const HcPostLayout& at) {
    asc_vf_call<InRegisters<kSums>>(
        reg::Address(y), reg::Address(values), reg::Address(values[at.Residual(0, 0)]), reg::Address(gates),
        reg::Address(gates[at.comb_start]), static_cast<uint16_t>(at.tokens),
        static_cast<uint16_t>(at.streams), reg::RegistersFor(at.columns), at.columns, at.pitch);
  }

  template <bool kIsFirst>
  __simd_callee__ static inline void AddProduct(reg::Floats& sum, __ubuf__ Gate* gate, reg::Floats& value,
                                                reg::MaskReg& lanes) {
    reg::Floats factor;
    reg::LoadBroadcast(factor, gate, lanes);
    if constexpr (kIsFirst) {
      reg::Mul(sum, factor, value, lanes);
    } else {
      reg::MulAddDst(sum, factor, value, lanes);
    }
  }

  // Adds one register of `source`, times consecutive gates, to the first kSums sums.
  template <uint16_t kSums, bool kIsFirst>
  __simd_callee__ static inline void AddProducts(reg::Floats& sum0, reg::Floats& sum1, reg::Floats& sum2,
                                                 reg::Floats& sum3, __ubuf__ Gate* gates, __ubuf__ T* source,
                                                 reg::MaskReg& lanes) {
    reg::Floats value;
    reg::LoadWidened(value, source, lanes);
    AddProduct<kIsFirst>(sum0, gates, value, lanes);
    if constexpr (kSums == kMostSums) {
      AddProduct<kIsFirst>(sum1, gates + 1, value, lanes);
      AddProduct<kIsFirst>(sum2, gates + 2, value, lanes);
      AddProduct<kIsFirst>(sum3, gates + 3, value, lanes);
    }
  }

  template <uint16_t kSums>
  __simd_vf__ static inline void InRegisters(__ubuf__ T* y, __ubuf__ T* x, __ubuf__ T* residual,
                                             __ubuf__ Gate* post, __ubuf__ Gate* comb, uint16_t tokens,
                                             uint16_t n, uint16_t registers, uint32_t columns,
                                             uint32_t pitch) {
    const uint16_t groups = n / kSums;
    reg::Floats sum0, sum1, sum2, sum3;
    for (uint16_t t = 0; t < tokens; ++t) {
      for (uint16_t group = 0; group < groups; ++group) {
        const uint32_t j = group * kSums;
        uint32_t columns_left = columns;
        for (uint16_t r = 0; r < registers; ++r) {
          reg::MaskReg lanes = reg::UpdateMask<float>(columns_left);
          AddProducts<kSums, true>(sum0, sum1, sum2, sum3, post + t * n + j, x + t * pitch + r * kLanes,
                                   lanes);
          for (uint16_t i = 0; i < n; ++i) {
            AddProducts<kSums, false>(sum0, sum1, sum2, sum3, comb + (t * n + i) * n + j,
                                      residual + (t * n + i) * pitch + r * kLanes, lanes);
          }
          __ubuf__ T* results = y + (t * n + j) * pitch + r * kLanes;
          reg::StoreNarrowed(results, sum0, lanes);
          if constexpr (kSums == kMostSums) {
            reg::StoreNarrowed(results + pitch, sum1, lanes);
            reg::StoreNarrowed(results + 2 * pitch, sum2, lanes);
            reg::StoreNarrowed(results + 3 * pitch, sum3, lanes);
          }
        }
      }
    }
  }
};

}  // namespace ms_ops
