// dequantize's terms, from its ranges. affine/kernel.h does the rest.
//
// Only the ranges that a tile needs are in UB, and their terms are kept for as long as tiles share them. If
// every value has a range of its own, each costs a division or two. That is slower than memory on 950, whose
// exact division takes some 140 steps.
#pragma once

#include "../affine/grid.h"
#include "math.h"
#include "tiling.h"

namespace ms_ops {
namespace range_math {

// `base` arrives as the range's minimum, lo.
template <DequantizeRule kRule, typename Code>
MS_OPS_LANEWISE void TermsOfRange(Value& step, Value& shift, Value& base, Value& hi, Value& spare,
                                  Lanes& lanes) {
  constexpr float kMin = kIs<Code, uint8_t> ? 0.0f : kIs<Code, int8_t> ? -128.0f : -2147483648.0f;
  constexpr float kMax = kIs<Code, uint8_t> ? 255.0f : kIs<Code, int8_t> ? 127.0f : 2147483647.0f;
  Value& lo = base;
  if constexpr (kRule >= DequantizeRule::kScaledToMax) {
    Fill(step, kMax, lanes);
    Divide(step, hi, step, lanes);
  } else {
    Sub(hi, hi, lo, lanes);
    Fill(step, kMax - kMin, lanes);
    Divide(step, hi, step, lanes);
  }
  Value& extent = hi;

  if constexpr (kRule == DequantizeRule::kFromMin) {
    Fill(shift, -kMin, lanes);
  } else if constexpr (kRule == DequantizeRule::kWholeShift) {
    Muls(shift, lo, -255.0f, lanes);
    Divide(shift, shift, extent, lanes);
    RoundAway(shift, spare, lanes);
    Fill(spare, -kMin, lanes);
    Sub(shift, spare, shift, lanes);
    Fill(spare, 0.0f, lanes);
    IfZero(shift, extent, spare, shift, lanes);
    IfZero(base, extent, lo, spare, lanes);
  } else if constexpr (kRule == DequantizeRule::kWholeBase) {
    Divide(spare, lo, step, lanes);
    RoundAway(spare, shift, lanes);
    Mul(spare, spare, step, lanes);
    Muls(shift, step, -kMin, lanes);
    Add(spare, spare, shift, lanes);
    IfZero(base, extent, lo, spare, lanes);
    Fill(shift, 0.0f, lanes);
  } else if constexpr (kRule == DequantizeRule::kScaledToEither) {
    Fill(spare, kMin, lanes);
    Divide(spare, lo, spare, lanes);
    Max(step, spare, step, lanes);
  }
}

}  // namespace range_math

template <typename Code>
struct DequantizeFormula {
  static constexpr int kSlots = kDequantizeSlots;
  static constexpr int kSourceSlot = affine::kBase;

  DequantizeRule rule;

  __aicore__ inline int TermCount() const { return TermCountOf(rule); }

  __aicore__ inline void Derive(const affine::Terms& slots, uint32_t count) const {
    using Rule = DequantizeRule;
    if (rule == Rule::kFromMin) DeriveBy<Rule::kFromMin>(slots, count);
    if (rule == Rule::kWholeShift) DeriveBy<Rule::kWholeShift>(slots, count);
    if (rule == Rule::kWholeBase) DeriveBy<Rule::kWholeBase>(slots, count);
    if (rule == Rule::kScaledToMax) DeriveBy<Rule::kScaledToMax>(slots, count);
    if (rule == Rule::kScaledToEither) DeriveBy<Rule::kScaledToEither>(slots, count);
  }

 private:
  static constexpr int kHiSlot = kSourceSlot + 1, kSpareSlot = kHiSlot + 1, kBitsSlot = kSpareSlot + 1;

#if MS_OPS_HAS_REGISTERS
  template <DequantizeRule kRule>
  __aicore__ static inline void DeriveBy(const affine::Terms& slots, uint32_t count) {
    asc_vf_call<InRegisters<kRule>>(reg::Address(slots.first), slots.distance, count,
                                    reg::RegistersFor(count));
    VectorBarrier();
  }

  template <DequantizeRule kRule>
  __simd_vf__ static inline void InRegisters(__ubuf__ float* slots, uint32_t distance, uint32_t count,
                                             uint16_t registers) {
    reg::Floats step, shift, base, hi, spare;
    for (uint16_t i = 0; i < registers; ++i) {
      reg::MaskReg lanes = reg::UpdateMask<float>(count);
      __ubuf__ float* own = slots + i * kLanes;
      reg::LoadAlign(base, own + kSourceSlot * distance);
      reg::LoadAlign(hi, own + kHiSlot * distance);
      range_math::TermsOfRange<kRule, Code>(step, shift, base, hi, spare, lanes);
      reg::StoreAlign(own + affine::kStep * distance, step, lanes);
      if constexpr (kRule < DequantizeRule::kScaledToMax) {
        reg::StoreAlign(own + affine::kShift * distance, shift, lanes);
        reg::StoreAlign(own + affine::kBase * distance, base, lanes);
      }
    }
  }
#else
  template <DequantizeRule kRule>
  __aicore__ static inline void DeriveBy(const affine::Terms& slots, uint32_t count) {
    range_math::Lanes lanes = {static_cast<uint32_t>(RoundUp(count, kLanes)),
                               slots[kBitsSlot].template ReinterpretCast<uint8_t>()};
    range_math::TermsOfRange<kRule, Code>(slots[affine::kStep], slots[affine::kShift], slots[affine::kBase],
                                          slots[kHiSlot], slots[kSpareSlot], lanes);
  }
#endif
};

}  // namespace ms_ops
