// The vector functions of 950's Quantizer.
//
// One pass over a tile of x measures it and one encodes it. Widening x and applying its factors cost less
// to do twice than to store, so nothing but extremes and scales goes back to UB in between.
#pragma once

#include "codes.h"
#include "operands.h"

namespace ms_ops {
namespace quant {
namespace vf {

using namespace reg;

// The default division is an ulp off, and flushes subnormals.
constexpr DivSpecificMode kExact = {MaskMergeMode::ZEROING, true, AscendC::DivAlgo::PRECISION_0ULP_FTZ_FALSE};

// Loads the values of `vector` that apply to kLanes columns of a row. It has one per row, column or region.
template <Per kPer>
__simd_callee__ inline void LoadFor(Floats& values, __ubuf__ float* vector, [[maybe_unused]] uint32_t row,
                                    [[maybe_unused]] uint32_t column) {
  if constexpr (kPer == Per::kColumn) {
    LoadAlign(values, vector + column);
  } else {
    LoadBroadcast(values, vector + (kPer == Per::kRow ? row : 0));
  }
}

// Reads x as floats, times its factors if it has any.
template <typename Element, Per kFactorsPer, bool kHasFactors>
struct Source {
  using X = Element;

  __simd_callee__ inline static void Load(Floats& values, __ubuf__ X* x,
                                          [[maybe_unused]] __ubuf__ float* factors, uint32_t row,
                                          uint32_t column, uint32_t pitch, MaskReg& mask) {
    LoadWidened(values, x + row * pitch + column, mask);
    if constexpr (kHasFactors) {
      Floats factor;
      LoadFor<kFactorsPer>(factor, factors, row, column);
      Mul(values, values, factor, mask);
    }
  }
};

__simd_callee__ inline void Extend(Floats& high, Floats& low, Floats& values, MaskReg& mask) {
  Max<float, MaskMergeMode::MERGING>(high, high, values, mask);
  Min<float, MaskMergeMode::MERGING>(low, low, values, mask);
}

// A row is some whole registers and a last one, which may be full too.
__simd_callee__ inline uint16_t WholeRegisters(uint32_t width) { return (width - 1) / kLanes; }

__simd_callee__ inline MaskReg LastMask(uint32_t width) {
  uint32_t lanes = width - WholeRegisters(width) * kLanes;
  return UpdateMask<float>(lanes);
}

template <typename From>
__simd_callee__ inline void ExtendByWhole(Floats& high, Floats& low, __ubuf__ typename From::X* x,
                                          __ubuf__ float* factors, uint32_t row, uint16_t whole,
                                          uint32_t pitch, MaskReg& all) {
  Floats values;
  for (uint16_t i = 0; i < whole; ++i) {
    From::Load(values, x, factors, row, i * kLanes, pitch, all);
    Extend(high, low, values, all);
  }
}

// Stores the largest lane of `high` and the smallest of `low`.
__simd_callee__ inline void StoreExtremes(__ubuf__ float* highs, __ubuf__ float* lows, Floats& high,
                                          Floats& low, MaskReg& all) {
  Reduce<ReduceType::MAX>(high, high, all);
  Reduce<ReduceType::MIN>(low, low, all);
  StoreAlign<float, StoreDist::DIST_FIRST_ELEMENT_B32>(highs, high, all);
  StoreAlign<float, StoreDist::DIST_FIRST_ELEMENT_B32>(lows, low, all);
}

template <typename From>
__simd_vf__ inline void MeasureRows(__ubuf__ float* highs, __ubuf__ float* lows, __ubuf__ typename From::X* x,
                                    __ubuf__ float* factors, uint16_t rows, uint32_t width, uint32_t pitch) {
  const uint16_t whole = WholeRegisters(width);
  MaskReg all = CreateMask<float>();
  MaskReg last = LastMask(width);
  Floats values, high, low, lowest, highest;
  Duplicate(lowest, -kLargestFloat);
  Duplicate(highest, kLargestFloat);
  for (uint16_t row = 0; row < rows; ++row) {
    From::Load(values, x, factors, row, whole * kLanes, pitch, last);
    Select(high, values, lowest, last);
    Select(low, values, highest, last);
    ExtendByWhole<From>(high, low, x, factors, row, whole, pitch, all);
    StoreExtremes(highs + row, lows + row, high, low, all);
  }
}

// Extends one pair of extremes by the whole tile.
template <typename From>
__simd_vf__ inline void MeasureRegion(__ubuf__ float* highs, __ubuf__ float* lows,
                                      __ubuf__ typename From::X* x, __ubuf__ float* factors, uint16_t rows,
                                      uint32_t width, uint32_t pitch) {
  const uint16_t whole = WholeRegisters(width);
  MaskReg all = CreateMask<float>();
  MaskReg last = LastMask(width);
  Floats values, high, low;
  LoadBroadcast(high, highs);
  LoadBroadcast(low, lows);
  for (uint16_t row = 0; row < rows; ++row) {
    ExtendByWhole<From>(high, low, x, factors, row, whole, pitch, all);
    From::Load(values, x, factors, row, whole * kLanes, pitch, last);
    Extend(high, low, values, last);
  }
  StoreExtremes(highs, lows, high, low, all);
}

// Extends each column's extremes.
template <typename From>
__simd_vf__ inline void MeasureColumns(__ubuf__ float* highs, __ubuf__ float* lows,
                                       __ubuf__ typename From::X* x, __ubuf__ float* factors, uint16_t rows,
                                       uint32_t width, uint32_t pitch) {
  const uint16_t registers = WholeRegisters(width) + 1;
  Floats values, high, low;
  for (uint16_t i = 0; i < registers; ++i) {
    const uint32_t column = i * kLanes;
    MaskReg mask = UpdateMask<float>(width);
    LoadAlign(high, highs + column);
    LoadAlign(low, lows + column);
    for (uint16_t row = 0; row < rows; ++row) {
      From::Load(values, x, factors, row, column, pitch, mask);
      Extend(high, low, values, mask);
    }
    StoreAlign(highs + column, high, mask);
    StoreAlign(lows + column, low, mask);
  }
}

// Writes the offsets twice: for the output, and with the inverse scales for Encode.
template <bool kSymmetric>
__simd_vf__ inline void Solve(__ubuf__ float* scales, __ubuf__ float* offsets, __ubuf__ float* kept_inverses,
                              __ubuf__ float* kept_offsets, __ubuf__ float* highs, __ubuf__ float* lows,
                              uint32_t count, float code_max, float code_span, float least_scale) {
  const uint16_t registers = WholeRegisters(count) + 1;
  Floats one, top_code, span_of_codes, high, low, span, scale, inverse, offset;
  Duplicate(one, 1.0f);
  Duplicate(top_code, code_max);
  Duplicate(span_of_codes, code_span);
  for (uint16_t i = 0; i < registers; ++i) {
    const uint32_t at = i * kLanes;
    MaskReg mask = UpdateMask<float>(count);
    LoadAlign(high, highs + at);
    LoadAlign(low, lows + at);
    if constexpr (kSymmetric) {
      Abs(low, low, mask);
      Max(span, high, low, mask);
    } else {
      Sub(span, high, low, mask);
    }
    Div<float, &kExact>(scale, span, span_of_codes, mask);
    Maxs(scale, scale, least_scale, mask);
    Div<float, &kExact>(inverse, one, scale, mask);
    if constexpr (kSymmetric) {
      Duplicate(offset, 0.0f);
    } else {
      Div<float, &kExact>(offset, high, scale, mask);
      Sub(offset, top_code, offset, mask);
    }
    StoreAlign(scales + at, scale, mask);
    StoreAlign(offsets + at, offset, mask);
    StoreAlign(kept_inverses + at, inverse, mask);
    StoreAlign(kept_offsets + at, offset, mask);
  }
}

template <typename From, typename Code, Per kScalesPer, bool kSymmetric>
__simd_callee__ inline void EncodeRegister(__ubuf__ uint8_t* codes, __ubuf__ typename From::X* x,
                                           __ubuf__ float* factors, __ubuf__ float* inverses,
                                           [[maybe_unused]] __ubuf__ float* offsets, uint32_t row,
                                           uint32_t column, uint32_t pitch, MaskReg& mask) {
  Floats values, inverse;
  From::Load(values, x, factors, row, column, pitch, mask);
  LoadFor<kScalesPer>(inverse, inverses, row, column);
  Mul(values, values, inverse, mask);
  if constexpr (!kSymmetric) {
    Floats offset;
    LoadFor<kScalesPer>(offset, offsets, row, column);
    Add(values, values, offset, mask);
  }
  StoreCodes<Code>(codes, row * pitch + column, values, mask);
}

template <typename From, typename Code, Per kScalesPer, bool kSymmetric>
__simd_vf__ inline void Encode(__ubuf__ uint8_t* codes, __ubuf__ typename From::X* x, __ubuf__ float* factors,
                               __ubuf__ float* inverses, __ubuf__ float* offsets, uint16_t rows,
                               uint32_t width, uint32_t pitch) {
  const uint16_t whole = WholeRegisters(width);
  MaskReg all = CreateMask<float>();
  MaskReg last = LastMask(width);
  for (uint16_t row = 0; row < rows; ++row) {
    for (uint16_t i = 0; i < whole; ++i) {
      EncodeRegister<From, Code, kScalesPer, kSymmetric>(codes, x, factors, inverses, offsets, row,
                                                         i * kLanes, pitch, all);
    }
    EncodeRegister<From, Code, kScalesPer, kSymmetric>(codes, x, factors, inverses, offsets, row,
                                                       whole * kLanes, pitch, last);
  }
}

}  // namespace vf
}  // namespace quant
}  // namespace ms_ops
