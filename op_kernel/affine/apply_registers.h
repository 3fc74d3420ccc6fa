// Apply() on 950: one pass over UB, with the terms held in registers for as long as they serve.
#pragma once

#include "../common/widen_codes.h"
#include "grid.h"

namespace ms_ops {
namespace affine {
namespace detail {

template <typename Out, typename Code, int kTerms>
class InRegisters {
 public:
  __aicore__ static inline void Apply(__ubuf__ Out* y, __ubuf__ uint8_t* x, const Terms& terms,
                                      const Grid& grid) {
    if constexpr (kIs<Code, int4b_t>) {
      if (grid.along_rows && grid.group == kHalf && grid.pitch == grid.term_pitch * kHalf &&
          grid.pitch == grid.columns) {
        return asc_vf_call<InPairs>(y, x, reg::Address(terms.first), terms.distance, grid.Span());
      }
    }
    for (int which = 0; which < kPatches; ++which) {
      const Patch patch = PatchOf(grid, which);
      if (patch.Empty()) continue;
      grid.along_rows ? Call<AlongRows>(y, x, terms, grid, patch)
                      : Call<AcrossRows>(y, x, terms, grid, patch);
    }
  }

 private:
  static constexpr uint32_t kWidth = kLanes, kHalf = kWidth / 2;

  // A vector function takes no structs.
  template <auto kFunction>
  __aicore__ static inline void Call(__ubuf__ Out* y, __ubuf__ uint8_t* x, const Terms& terms,
                                     const Grid& grid, const Patch& patch) {
    asc_vf_call<kFunction>(y + patch.offset, x + patch.offset * kCodeBits<Code> / 8,
                           reg::Address(terms.first) + patch.term_offset, terms.distance, grid.pitch,
                           grid.term_pitch, static_cast<uint16_t>(patch.groups),
                           static_cast<uint16_t>(patch.rows), patch.columns);
  }

  __simd_callee__ static inline void Finish(__ubuf__ Out* y, reg::Floats& values, reg::Floats& step,
                                            reg::Floats& shift, reg::Floats& base, reg::MaskReg& lanes) {
    if constexpr (kTerms > kShift) reg::Add(values, values, shift, lanes);
    reg::Mul(values, values, step, lanes);
    if constexpr (kTerms > kBase) reg::Add(values, values, base, lanes);
    reg::StoreNarrowed(y, values, lanes);
  }

  // Goes down the rows of a group with one register's worth of terms.
  __simd_vf__ static inline void AcrossRows(__ubuf__ Out* y, __ubuf__ uint8_t* x, __ubuf__ float* terms,
                                            uint32_t distance, uint32_t pitch, uint32_t term_pitch,
                                            uint16_t groups, uint16_t rows, uint32_t columns) {
    reg::Floats values, step, shift, base;
    reg::Words filler;
    reg::MaskReg all;
    reg::PrepareCodes<Code>(filler, all);
    const uint16_t registers = (columns + kWidth - 1) / kWidth;
    for (uint16_t group = 0; group < groups; ++group) {
      uint32_t left = columns;
      for (uint16_t i = 0; i < registers; ++i) {
        reg::MaskReg lanes = reg::UpdateMask<float>(left);
        __ubuf__ float* own = terms + group * term_pitch + i * kWidth;
        reg::LoadAlign(step, own);
        if constexpr (kTerms > kShift) reg::LoadAlign(shift, own + kShift * distance);
        if constexpr (kTerms > kBase) reg::LoadAlign(base, own + kBase * distance);
        for (uint16_t row = 0; row < rows; ++row) {
          const uint32_t at = (group * rows + row) * pitch + i * kWidth;
          reg::LoadCodes<Code>(values, x + at * kCodeBits<Code> / 8, filler, all);
          Finish(y + at, values, step, shift, base, lanes);
        }
      }
    }
  }

  // Goes along a group with its terms in every lane: whole registers, and then the rest, if any.
  __simd_vf__ static inline void AlongRows(__ubuf__ Out* y, __ubuf__ uint8_t* x, __ubuf__ float* terms,
                                           uint32_t distance, uint32_t pitch, uint32_t term_pitch,
                                           uint16_t groups, uint16_t rows, uint32_t columns) {
    reg::Floats values, step, shift, base;
    reg::Words filler;
    reg::MaskReg all;
    reg::PrepareCodes<Code>(filler, all);
    uint32_t left = columns % kWidth;
    const uint16_t whole = columns / kWidth, partial = (left + kWidth - 1) / kWidth;
    reg::MaskReg rest = reg::UpdateMask<float>(left);
    for (uint16_t row = 0; row < rows; ++row) {
      for (uint16_t group = 0; group < groups; ++group) {
        __ubuf__ float* own = terms + row * term_pitch + group;
        reg::LoadBroadcast(step, own);
        if constexpr (kTerms > kShift) reg::LoadBroadcast(shift, own + kShift * distance);
        if constexpr (kTerms > kBase) reg::LoadBroadcast(base, own + kBase * distance);
        for (uint16_t i = 0; i < whole; ++i) {
          const uint32_t at = row * pitch + group * columns + i * kWidth;
          reg::LoadCodes<Code>(values, x + at * kCodeBits<Code> / 8, filler, all);
          Finish(y + at, values, step, shift, base, all);
        }
        for (uint16_t i = 0; i < partial; ++i) {
          const uint32_t at = row * pitch + group * columns + whole * kWidth;
          reg::LoadCodes<Code>(values, x + at * kCodeBits<Code> / 8, filler, all);
          Finish(y + at, values, step, shift, base, rest);
        }
      }
    }
  }

  __simd_callee__ static inline void LoadPair(reg::Floats& both, __ubuf__ float* pair,
                                              reg::MaskReg& low_half) {
    reg::Floats second;
    reg::LoadBroadcast(both, pair);
    reg::LoadBroadcast(second, pair + 1);
    reg::Select(both, both, second, low_half);
  }

  // Takes groups of 32 two at a time. In int4, where they are common, every other one begins off a block.
  __simd_vf__ static inline void InPairs(__ubuf__ Out* y, __ubuf__ uint8_t* x, __ubuf__ float* terms,
                                         uint32_t distance, uint32_t count) {
    reg::Floats values, step, shift, base;
    reg::Words filler;
    reg::MaskReg all, low_half = reg::CreateMask<float, reg::MaskPattern::H>();
    reg::PrepareCodes<Code>(filler, all);
    const uint16_t registers = (count + kWidth - 1) / kWidth;
    for (uint16_t i = 0; i < registers; ++i) {
      reg::MaskReg lanes = reg::UpdateMask<float>(count);
      LoadPair(step, terms + 2 * i, low_half);
      if constexpr (kTerms > kShift) LoadPair(shift, terms + kShift * distance + 2 * i, low_half);
      if constexpr (kTerms > kBase) LoadPair(base, terms + kBase * distance + 2 * i, low_half);
      reg::LoadCodes<Code>(values, x + i * kHalf, filler, all);
      Finish(y + i * kWidth, values, step, shift, base, lanes);
    }
  }
};

}  // namespace detail

// Loads take whole registers, so UB must go on for 256 bytes past x and each term.
template <typename Out, typename Code>
__aicore__ inline void Apply(const LocalTensor<Out>& y, const LocalTensor<Code>& x, const Terms& terms,
                             const Grid& grid, const Scratch&) {
  __ubuf__ uint8_t* codes = reg::Address(x.template ReinterpretCast<uint8_t>());
  if (terms.count == 1) detail::InRegisters<Out, Code, 1>::Apply(reg::Address(y), codes, terms, grid);
  if (terms.count == 2) detail::InRegisters<Out, Code, 2>::Apply(reg::Address(y), codes, terms, grid);
  if (terms.count == 3) detail::InRegisters<Out, Code, 3>::Apply(reg::Address(y), codes, terms, grid);
}

}  // namespace affine
}  // namespace ms_ops
