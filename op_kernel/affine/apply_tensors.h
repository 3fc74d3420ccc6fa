// Apply() on the chips without registers: widen, one pass for each term, narrow.
//
// Terms are never expanded to the size of x. Across rows, a repeat stride of 0 reads the same terms again.
// Along rows, Brcb makes a block of each term, and a block stride of 0 gives it to all lanes.
#pragma once

#include "../common/rows.h"
#include "../common/widen_codes.h"
#include "grid.h"

namespace ms_ops {
namespace affine {
namespace detail {

constexpr uint32_t kBlock = kPerBlock<float>;
constexpr uint32_t kBlocksPerRepeat = kLanes / kBlock;

// One level of a loop nest over values and their terms. Steps count floats.
struct Loop {
  uint32_t count, step, term_step;

  // Whether its steps fit the repeat strides of a call.
  __aicore__ inline bool Repeatable() const {
    constexpr uint32_t kMaxStep = 255 * kBlock;
    return step <= kMaxStep && term_step <= kMaxStep;
  }
};

// Swaps the two if `other` is longer and could run as a call's repeats, so that fewer calls are needed.
__aicore__ inline void PreferForRepeats(Loop& repeats, Loop& other) {
  if (other.count <= repeats.count || !other.Repeatable()) return;
  const Loop shorter = repeats;
  repeats = other;
  other = shorter;
}

// Multiplies by the terms if they are steps, and otherwise adds them, `lanes` values at a time.
__aicore__ inline void Sweep(Term term, const LocalTensor<float>& values, const LocalTensor<float>& terms,
                             bool broadcast, uint64_t lanes, Loop outer, Loop inner, Loop repeats) {
  if (lanes == 0 || repeats.count == 0) return;
  PreferForRepeats(repeats, inner);
  PreferForRepeats(repeats, outer);
  const auto stride = static_cast<uint8_t>(repeats.step / kBlock);
  const auto term_stride = static_cast<uint8_t>(repeats.term_step / kBlock);
  const AscendC::BinaryRepeatParams strides(1, 1, broadcast ? 0 : 1, stride, stride, term_stride);
  for (uint32_t i = 0; i < outer.count; ++i) {
    for (uint32_t j = 0; j < inner.count; ++j) {
      for (uint32_t k = 0; k < repeats.count; k += kMaxRepeats) {
        const LocalTensor<float> part = values[i * outer.step + j * inner.step + k * repeats.step];
        const LocalTensor<float> with =
            terms[i * outer.term_step + j * inner.term_step + k * repeats.term_step];
        const auto count = static_cast<uint8_t>(Smaller(kMaxRepeats, repeats.count - k));
        if (term == kStep) {
          AscendC::Mul(part, part, with, lanes, count, strides);
        } else {
          AscendC::Add(part, part, with, lanes, count, strides);
        }
      }
    }
  }
}

// Applies one term to all values, after a barrier. Along rows, `terms` comes from InBlocks().
__aicore__ inline void Combine(Term term, const LocalTensor<float>& values, const LocalTensor<float>& terms,
                               const Grid& grid) {
  VectorBarrier();
  const bool along = grid.along_rows;
  for (int which = 0; which < kPatches; ++which) {
    const Patch patch = PatchOf(grid, which);
    if (patch.Empty()) continue;
    const Loop rows = {patch.rows, grid.pitch, along ? grid.term_pitch * kBlock : 0};
    const Loop groups = along ? Loop{patch.groups, patch.columns, kBlock}
                              : Loop{patch.groups, patch.rows * grid.pitch, grid.term_pitch};
    const Loop whole = {static_cast<uint32_t>(patch.columns / kLanes), kLanes, along ? 0 : uint32_t{kLanes}};
    const uint32_t at = patch.offset, term_at = patch.term_offset * (along ? kBlock : 1);
    Sweep(term, values[at], terms[term_at], along, kLanes, groups, rows, whole);
    if (patch.columns % kLanes == 0) continue;
    Sweep(term, values[at + whole.count * whole.step], terms[term_at + whole.count * whole.term_step], along,
          patch.columns % kLanes, groups, rows, {1, 0, 0});
  }
}

// Fills a block with each term. It reads them up to a multiple of 8, so that many must have been written.
__aicore__ inline Terms InBlocks(const Terms& terms, uint32_t count, const LocalTensor<float>& blocks) {
  const uint32_t repeats = CeilDiv(count, kBlocksPerRepeat);
  const Terms widened = {blocks, static_cast<uint32_t>(repeats * kLanes), terms.count};
  for (int term = 0; term < terms.count; ++term) {
    for (uint32_t done = 0; done < repeats; done += kMaxRepeats) {
      AscendC::Brcb(widened[term][done * kLanes], terms[term][done * kBlocksPerRepeat],
                    static_cast<uint8_t>(Smaller(kMaxRepeats, repeats - done)), {1, kBlocksPerRepeat});
    }
  }
  return widened;
}

}  // namespace detail

// Any padding between rows is widened and narrowed too, so that of x must have been written.
template <typename Out, typename Code>
__aicore__ inline void Apply(const LocalTensor<Out>& y, const LocalTensor<Code>& x, const Terms& terms,
                             const Grid& grid, const Scratch& scratch) {
  const LocalTensor<float> values = FloatsFor(y, scratch.values);
  const LocalTensor<half> halves =
      kIs<Out, float> ? scratch.values.ReinterpretCast<half>() : y.template ReinterpretCast<half>();
  const Terms spread = grid.along_rows ? detail::InBlocks(terms, grid.TermSpan(), scratch.blocks) : terms;
  WidenCodes(values, x, halves, grid.Span());
  if (terms.count > kShift) detail::Combine(kShift, values, spread[kShift], grid);
  detail::Combine(kStep, values, spread[kStep], grid);
  if (terms.count > kBase) detail::Combine(kBase, values, spread[kBase], grid);
  if constexpr (!kIs<Out, float>) VectorBarrier();
  Narrow(y, values, grid.Span());
}

}  // namespace affine
}  // namespace ms_ops
