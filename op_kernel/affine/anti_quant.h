// dst = (src + offset) * scale on local tensors, for any kernel to include. It is the arithmetic of the
// anti_quant operator, in the four forms of AscendC's AscendAntiQuant: the offset and scale are tensors or
// numbers, and the offset may be left out. Unlike that call it honours every group, and rounds once, from
// float32.
//
//   src            int8_t or int4b_t; on 950 also fp8_e4m3fn_t, fp8_e5m2_t or hifloat8_t
//   dst            half, bfloat16_t or float
//   offset, scale  one of those three, independent of dst
//   scratch        AntiQuantScratchBytes() or more
//
// No two of them overlap. As with any vector call, order it against its neighbours with a queue or a barrier.
// Overflow follows the core's saturation mode: common/float_mode.h sets the one that keeps Inf and NaN.
// On 950, loads take whole registers, so UB must go on for 64 bytes past src.
#pragma once

#include "../common/cast.h"
#include "apply.h"

namespace ms_ops {

// src and dst are dense [rows, columns]. Value [r, c] takes scale[r / group_size][c], or, if `transpose`,
// scale[r][c / group_size]. The last group may be short, and one group is per channel.
//
// Rows, and transposed groups, must begin on a multiple of 8 values. On 950 they must begin on 32 bytes of
// src, unless the groups are transposed and all hold 32 values.
struct AntiQuantShape {
  uint32_t rows, columns;
  uint32_t group_size;
  bool transpose;
};

namespace anti_quant_detail {

constexpr int kMaxTerms = 2;

__aicore__ inline affine::Grid GridOf(const AntiQuantShape& shape) {
  const uint32_t term_pitch = shape.transpose ? CeilDiv(shape.columns, shape.group_size) : shape.columns;
  return {shape.transpose, shape.rows, shape.columns, shape.columns, shape.group_size, term_pitch};
}

// The scratch holds the terms, their blocks and then the values. All count floats.
struct Layout {
  uint32_t term_size, blocks_at, values_at, size;

  __aicore__ inline explicit Layout(const affine::Grid& grid) {
    term_size = RoundUp(grid.TermSpan(), kLanes) + kLanes;
    blocks_at = kMaxTerms * term_size;
    values_at = blocks_at + (grid.along_rows ? blocks_at * kBlockBytes / sizeof(float) : 0);
    size = MS_OPS_HAS_REGISTERS ? blocks_at : values_at + RoundUp(grid.Span(), kLanes);
  }
};

__aicore__ inline void WriteTerm(const LocalTensor<float>& term, float number, uint32_t count) {
  AscendC::Duplicate(term, number, RoundUp(count, kLanes));
}

template <typename T>
__aicore__ inline void WriteTerm(const LocalTensor<float>& term, const LocalTensor<T>& tensor,
                                 uint32_t count) {
  // Brcb reads on past the last.
  if constexpr (!MS_OPS_HAS_REGISTERS) {
    AscendC::Duplicate(term[RoundDown(count, kLanes)], 0.0f, kLanes);
    VectorBarrier();
  }
  CopyAsFloats(term, tensor, count);
}

// `operands` are the scale, and then the offset if there is one.
template <typename Out, typename Code, typename... Operands>
__aicore__ inline void Run(const LocalTensor<Out>& dst, const LocalTensor<Code>& src,
                           const LocalTensor<uint8_t>& scratch, const affine::Grid& grid,
                           const Operands&... operands) {
  if (grid.rows == 0 || grid.columns == 0) return;
  const Layout layout(grid);
  const LocalTensor<float> floats = scratch.ReinterpretCast<float>();
  affine::Terms terms = {floats, layout.term_size, 0};
  (WriteTerm(terms[terms.count++], operands, grid.TermSpan()), ...);
  VectorBarrier();
  affine::Scratch spare;
  if constexpr (!MS_OPS_HAS_REGISTERS) spare = {floats[layout.values_at], floats[layout.blocks_at]};
  affine::Apply(dst, src, terms, grid, spare);
}

}  // namespace anti_quant_detail

// For the forms that take tensors.
__aicore__ inline uint32_t AntiQuantScratchBytes(const AntiQuantShape& shape) {
  if (shape.rows == 0 || shape.columns == 0) return kBlockBytes;
  return anti_quant_detail::Layout(anti_quant_detail::GridOf(shape)).size * sizeof(float);
}

// For the forms that take numbers.
__aicore__ inline uint32_t AntiQuantScratchBytes(uint32_t count) {
  return AntiQuantScratchBytes({1, count, count, true});
}

template <typename Out, typename Code, typename Scale>
__aicore__ inline void AntiQuant(const LocalTensor<Out>& dst, const LocalTensor<Code>& src,
                                 const LocalTensor<Scale>& offset, const LocalTensor<Scale>& scale,
                                 const LocalTensor<uint8_t>& scratch, const AntiQuantShape& shape) {
  anti_quant_detail::Run(dst, src, scratch, anti_quant_detail::GridOf(shape), scale, offset);
}

template <typename Out, typename Code, typename Scale>
__aicore__ inline void AntiQuant(const LocalTensor<Out>& dst, const LocalTensor<Code>& src,
                                 const LocalTensor<Scale>& scale, const LocalTensor<uint8_t>& scratch,
                                 const AntiQuantShape& shape) {
  anti_quant_detail::Run(dst, src, scratch, anti_quant_detail::GridOf(shape), scale);
}

// `count` needs no alignment, though for int4 it is even.
template <typename Out, typename Code>
__aicore__ inline void AntiQuant(const LocalTensor<Out>& dst, const LocalTensor<Code>& src, float offset,
                                 float scale, const LocalTensor<uint8_t>& scratch, uint32_t count) {
  anti_quant_detail::Run(dst, src, scratch, affine::OneTermFor(count), scale, offset);
}

template <typename Out, typename Code>
__aicore__ inline void AntiQuant(const LocalTensor<Out>& dst, const LocalTensor<Code>& src, float scale,
                                 const LocalTensor<uint8_t>& scratch, uint32_t count) {
  anti_quant_detail::Run(dst, src, scratch, affine::OneTermFor(count), scale);
}

}  // namespace ms_ops
