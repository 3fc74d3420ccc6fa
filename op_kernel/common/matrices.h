// Arithmetic on sets of matrices in UB, any of whose operands may repeat along an axis.
#pragma once

#include "split.h"
#include "sync.h"

namespace ms_ops {

// The steps count floats, in whole blocks. With a step of 0, it repeats.
struct Matrices {
  LocalTensor<float> data;
  uint32_t set_step, row_step;
  bool is_spread;  // Whether one block of equal floats stands for a whole row.

  __aicore__ inline LocalTensor<float> At(uint32_t set, uint32_t row, uint32_t column) const {
    return data[set * set_step + row * row_step + (is_spread ? 0 : column)];
  }
  __aicore__ inline Matrices Swapped() const { return {data, row_step, set_step, is_spread}; }
  __aicore__ inline uint8_t Stride() const { return row_step / kBlockFloats; }
};

struct Extents {
  uint32_t sets, rows, columns;
};

enum class Step { kMultiply, kAdd, kSubtract, kDivide, kLargest };

// One call of a step.
template <Step kStep, typename Mask>
__aicore__ inline void Call(const LocalTensor<float>& to, const LocalTensor<float>& a,
                            const LocalTensor<float>& b, Mask mask, uint8_t repeats,
                            const AscendC::BinaryRepeatParams& strides) {
  if constexpr (kStep == Step::kMultiply) AscendC::Mul(to, a, b, mask, repeats, strides);
  if constexpr (kStep == Step::kAdd) AscendC::Add(to, a, b, mask, repeats, strides);
  if constexpr (kStep == Step::kSubtract) AscendC::Sub(to, a, b, mask, repeats, strides);
  if constexpr (kStep == Step::kDivide) AscendC::Div(to, a, b, mask, repeats, strides);
  if constexpr (kStep == Step::kLargest) AscendC::Max(to, a, b, mask, repeats, strides);
}

// to = a op b, with a call for each set and each 64 columns. Only b may be spread.
template <Step kStep>
__aicore__ inline void Apply(Matrices to, Matrices a, Matrices b, Extents extents) {
  constexpr int64_t kLongestStep = 255 * kBlockFloats;
  if (extents.sets > extents.rows && Larger(Larger(to.set_step, a.set_step), b.set_step) <= kLongestStep) {
    to = to.Swapped(), a = a.Swapped(), b = b.Swapped();
    extents = {extents.rows, extents.sets, extents.columns};
  }
  const AscendC::BinaryRepeatParams strides(1, 1, b.is_spread ? 0 : 1, to.Stride(), a.Stride(), b.Stride());
  for (uint32_t set = 0; set < extents.sets; ++set) {
    for (uint32_t row = 0; row < extents.rows; row += kMaxRepeats) {
      const uint8_t repeats = Smaller(kMaxRepeats, extents.rows - row);
      for (uint32_t at = 0; at < extents.columns; at += kLanes) {
        const uint64_t lanes = Smaller(kLanes, extents.columns - at);
        Call<kStep>(to.At(set, row, at), a.At(set, row, at), b.At(set, row, at), lanes, repeats, strides);
      }
    }
  }
  VectorBarrier();
}

// Leaves the sum, or the largest, of `count` consecutive vectors in the first.
template <bool kTakesLargest>
__aicore__ inline void Fold(const LocalTensor<float>& vectors, uint32_t count, uint32_t length) {
  for (; count > 1; count -= count / 2) {
    const LocalTensor<float> last = vectors[(count - count / 2) * length];
    if constexpr (kTakesLargest) {
      AscendC::Max(vectors, vectors, last, count / 2 * length);
    } else {
      AscendC::Add(vectors, vectors, last, count / 2 * length);
    }
    VectorBarrier();
  }
}

// Gives each of `count` floats a block of its own. It reads and writes them in eights.
__aicore__ inline void Spread(const LocalTensor<float>& blocks, const LocalTensor<float>& values,
                              uint32_t count) {
  AscendC::Brcb(blocks, values, CeilDiv(count, kBlockFloats), {1, kBlockFloats});
  VectorBarrier();
}

}  // namespace ms_ops
