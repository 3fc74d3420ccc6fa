// dynamic_quant's arithmetic on 950, in registers.
//
// One pass over a tile of x measures it and one encodes it. Widening and smoothing are cheaper to do in both
// than to store, so nothing but extremes and scales goes back to UB in between.
#ifndef MS_OPS_OP_KERNEL_DYNAMIC_QUANT_REGISTERS_H_
#define MS_OPS_OP_KERNEL_DYNAMIC_QUANT_REGISTERS_H_

#include "common/codes.h"
#include "dynamic_quant_io.h"

namespace ms_ops {
namespace dynamic_quant {
namespace vf {

using namespace reg;

// The default is an ulp off, and flushes subnormals.
constexpr DivSpecificMode kExact = {MaskMergeMode::ZEROING, true, AscendC::DivAlgo::PRECISION_0ULP_FTZ_FALSE};

// What a vector with a value per row, per column or per region holds for kLanes columns of a row.
template <Per kPer>
__simd_callee__ inline void LoadFor(Floats& values, __ubuf__ float* vector, [[maybe_unused]] uint32_t row,
                                    [[maybe_unused]] uint32_t column) {
  if constexpr (kPer == Per::kColumn) {
    LoadAlign(values, vector + column);
  } else {
    LoadBroadcast(values, vector + (kPer == Per::kRow ? row : 0));
  }
}

// Reads x * smooth_scales.
template <typename Element, Per kFactorsPer, bool kSmooths>
struct Source {
  using X = Element;

  __simd_callee__ inline static void Load(Floats& values, __ubuf__ X* x,
                                          [[maybe_unused]] __ubuf__ float* factors, uint32_t row,
                                          uint32_t column, uint32_t pitch, MaskReg& mask) {
    LoadWidened(values, x + row * pitch + column, mask);
    if constexpr (kSmooths) {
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

template <typename From>
__simd_callee__ inline void ExtendByRow(Floats& high, Floats& low, __ubuf__ typename From::X* x,
                                        __ubuf__ float* factors, uint32_t row, uint32_t width,
                                        uint32_t pitch) {
  const uint16_t registers = pitch / kLanes;
  Floats values;
  for (uint16_t i = 0; i < registers; ++i) {
    MaskReg mask = UpdateMask<float>(width);
    From::Load(values, x, factors, row, i * kLanes, pitch, mask);
    Extend(high, low, values, mask);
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

// Finds the extremes of each row, or extends those of the region or of its columns.
template <typename From, Per kScalesPer>
__simd_vf__ inline void Measure(__ubuf__ float* highs, __ubuf__ float* lows, __ubuf__ typename From::X* x,
                                __ubuf__ float* factors, uint16_t rows, uint32_t width, uint32_t pitch) {
  Floats high, low;
  if constexpr (kScalesPer == Per::kRow) {
    MaskReg all = CreateMask<float>();
    for (uint16_t row = 0; row < rows; ++row) {
      Duplicate(high, -kLargestFloat);
      Duplicate(low, kLargestFloat);
      ExtendByRow<From>(high, low, x, factors, row, width, pitch);
      StoreExtremes(highs + row, lows + row, high, low, all);
    }
  } else if constexpr (kScalesPer == Per::kRegion) {
    MaskReg all = CreateMask<float>();
    LoadBroadcast(high, highs);
    LoadBroadcast(low, lows);
    for (uint16_t row = 0; row < rows; ++row) ExtendByRow<From>(high, low, x, factors, row, width, pitch);
    StoreExtremes(highs, lows, high, low, all);
  } else {
    const uint16_t registers = (width + kLanes - 1) / kLanes;
    Floats values;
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
}

// Writes the offsets twice: for the output, and with the inverse scales for Encode.
template <bool kSymmetric>
__simd_vf__ inline void Solve(__ubuf__ float* scales, __ubuf__ float* offsets, __ubuf__ float* kept_inverses,
                              __ubuf__ float* kept_offsets, __ubuf__ float* highs, __ubuf__ float* lows,
                              uint32_t count, float code_max, float code_span, float least_scale) {
  const uint16_t registers = (count + kLanes - 1) / kLanes;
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
__simd_vf__ inline void Encode(__ubuf__ uint8_t* codes, __ubuf__ typename From::X* x, __ubuf__ float* factors,
                               __ubuf__ float* inverses, [[maybe_unused]] __ubuf__ float* offsets,
                               uint16_t rows, uint32_t width, uint32_t pitch) {
  const uint16_t registers = pitch / kLanes;
  Floats values, inverse;
  [[maybe_unused]] Floats offset;
  for (uint16_t row = 0; row < rows; ++row) {
    uint32_t left = width;
    for (uint16_t i = 0; i < registers; ++i) {
      const uint32_t column = i * kLanes;
      MaskReg mask = UpdateMask<float>(left);
      From::Load(values, x, factors, row, column, pitch, mask);
      LoadFor<kScalesPer>(inverse, inverses, row, column);
      Mul(values, values, inverse, mask);
      if constexpr (!kSymmetric) {
        LoadFor<kScalesPer>(offset, offsets, row, column);
        Add(values, values, offset, mask);
      }
      StoreCodes<Code>(codes, row * pitch + column, values, mask);
    }
  }
}

}  // namespace vf

// Has the steps of its namesake in dynamic_quant_tensors.h. A vector function cannot branch, so each step
// picks the variant for the launch's options.
template <typename X, typename Code, Per kScalesPer>
class Arithmetic {
 public:
  static constexpr bool kCopiesValues = false;

  __aicore__ inline void Init(TPipe& pipe, const Tiling& tiling) {
    tiling_ = &tiling;
    high_ = Reserve<float>(pipe, tiling.buffers.scales);
    low_ = Reserve<float>(pipe, tiling.buffers.scales);
    inverses_ = reg::Address(Reserve<float>(pipe, tiling.buffers.scales));
    offsets_ = reg::Address(Reserve<float>(pipe, tiling.buffers.scales));
  }

  __aicore__ inline const LocalTensor<float>& High() const { return high_; }
  __aicore__ inline const LocalTensor<float>& Low() const { return low_; }

  __aicore__ inline void Take(const LocalTensor<X>& x, const LocalTensor<float>& factors,
                              const Extent& extent) {
    x_ = reg::Address(x);
    if (Smooths()) factors_ = reg::Address(factors);
    extent_ = extent;
  }

  __aicore__ inline void StartRegion() {
    AscendC::Duplicate(high_, -kLargestFloat, tiling_->buffers.scales);
    AscendC::Duplicate(low_, kLargestFloat, tiling_->buffers.scales);
    VectorBarrier();
  }

  __aicore__ inline void Measure() {
    Smooths() ? MeasureFrom<Smoothed, kScalesPer>(x_, extent_)
              : MeasureFrom<Plain<X>, kScalesPer>(x_, extent_);
  }

  __aicore__ inline void MeasureColumns(const LocalTensor<float>& matrix, const Extent& extent) {
    MeasureFrom<Plain<float>, Per::kColumn>(reg::Address(matrix), extent);
  }

  __aicore__ inline void Solve(const Scales& scales, uint32_t count) {
    tiling_->symmetric ? SolveAs<true>(scales, count) : SolveAs<false>(scales, count);
    VectorBarrier();
  }

  __aicore__ inline void Encode(const LocalTensor<int8_t>& codes) {
    __ubuf__ uint8_t* bytes = reg::Address(codes.ReinterpretCast<uint8_t>());
    if constexpr (kIs<Code, int8_t>) {
      tiling_->int4 ? EncodeTo<Int4>(bytes) : EncodeTo<Code>(bytes);
    } else {
      EncodeTo<Code>(bytes);
    }
    VectorBarrier();
  }

 private:
  template <typename T>
  using Plain = vf::Source<T, Per::kColumn, false>;
  using Smoothed = vf::Source<X, kFactorsPer<kScalesPer>, true>;

  __aicore__ inline bool Smooths() const { return tiling_->smooth_type != SmoothType::kNone; }

  template <typename From, Per kPer>
  __aicore__ inline void MeasureFrom(__ubuf__ typename From::X* x, const Extent& extent) {
    asc_vf_call<vf::Measure<From, kPer>>(reg::Address(high_), reg::Address(low_), x, factors_,
                                         static_cast<uint16_t>(extent.rows), extent.width, extent.pitch);
    VectorBarrier();
  }

  template <bool kSymmetric>
  __aicore__ inline void SolveAs(const Scales& scales, uint32_t count) {
    asc_vf_call<vf::Solve<kSymmetric>>(reg::Address(scales.scale), reg::Address(scales.offset), inverses_,
                                       offsets_, reg::Address(high_), reg::Address(low_), count,
                                       tiling_->code_max, tiling_->code_span, tiling_->least_scale);
  }

  template <typename To>
  __aicore__ inline void EncodeTo(__ubuf__ uint8_t* codes) {
    if (Smooths()) {
      tiling_->symmetric ? EncodeAs<Smoothed, To, true>(codes) : EncodeAs<Smoothed, To, false>(codes);
    } else {
      tiling_->symmetric ? EncodeAs<Plain<X>, To, true>(codes) : EncodeAs<Plain<X>, To, false>(codes);
    }
  }

  template <typename From, typename To, bool kSymmetric>
  __aicore__ inline void EncodeAs(__ubuf__ uint8_t* codes) {
    asc_vf_call<vf::Encode<From, To, kScalesPer, kSymmetric>>(codes, x_, factors_, inverses_, offsets_,
                                                              static_cast<uint16_t>(extent_.rows),
                                                              extent_.width, extent_.pitch);
  }

  const Tiling* tiling_;
  LocalTensor<float> high_, low_;
  __ubuf__ float* inverses_;
  __ubuf__ float* offsets_;
  __ubuf__ float* factors_ = nullptr;
  __ubuf__ X* x_;
  Extent extent_;
};

}  // namespace dynamic_quant
}  // namespace ms_ops

#endif  // MS_OPS_OP_KERNEL_DYNAMIC_QUANT_REGISTERS_H_
