// How floats in UB become the cube unit's operands. The barriers before and after are the caller's.
#pragma once

#include "../common/cast.h"
#include "tiling.h"

namespace ms_ops {
namespace quant_matmul {

// The second term of a product of halves holds what rounding left of the weights, times this, so that it
// keeps its bits. There x is divided by it.
constexpr float kRemainderGain = 2048;
constexpr float kLeastNormal = 1.17549435e-38f;

// Leaves in `values` what `rounded` lacks.
__aicore__ inline void KeepRemainder(const LocalTensor<float>& values, const LocalTensor<half>& rounded,
                                     const LocalTensor<float>& spare, uint32_t count) {
  Widened(rounded, spare, count);
  VectorBarrier();
  AscendC::Sub(values, values, spare, count);
}

// In place, ties to even, for magnitudes under 2^22.
__aicore__ inline void RoundToWhole(const LocalTensor<float>& values, uint32_t count) {
  constexpr float kAnchor = 12582912;  // No float of this size has a fraction.
  AscendC::Adds(values, values, kAnchor, count);
  VectorBarrier();
  AscendC::Adds(values, values, -kAnchor, count);
}

// The halves are whole numbers that the codes can hold.
__aicore__ inline void HalvesToCodes(const LocalTensor<uint8_t>& codes, const LocalTensor<half>& halves,
                                     Operand operand, uint32_t count) {
  constexpr RoundMode kMode = MS_OPS_IS_310P ? RoundMode::CAST_NONE : RoundMode::CAST_RINT;
  if (operand == Operand::kInt8) AscendC::Cast(codes.ReinterpretCast<int8_t>(), halves, kMode, count);
#if MS_OPS_HAS_INT4_MMAD
  if (operand == Operand::kInt4)
    AscendC::Cast(codes.ReinterpretCast<AscendC::int4b_t>(), halves, kMode, count);
#endif
}

// Whole blocks, which every chip stores quickly. The workspace's lines have room for the excess.
__aicore__ inline uint32_t StoredBytes(Operand operand, uint32_t count) {
  return RoundUp(operand == Operand::kHalf   ? 2 * count
                 : operand == Operand::kInt8 ? count
                                             : count / 2,
                 kBlockBytes);
}

}  // namespace quant_matmul
}  // namespace ms_ops
