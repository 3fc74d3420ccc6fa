// The Quantizer of 950, in registers. A vector function cannot branch, so each step here picks
// the variant that suits the launch's options.
#pragma once

#include "functions.h"
#include "operands.h"

namespace ms_ops {
namespace quant {

template <typename X, typename Code, Per kScalesPer>
class Quantizer {
 public:
  static constexpr bool kCopiesValues = false;

  __aicore__ inline void Init(TPipe& pipe, const Buffers& sizes, const Coding& coding,
                              bool has_factors = false) {
    coding_ = &coding;
    scale_count_ = sizes.scales;
    has_factors_ = has_factors;
    high_ = Reserve<float>(pipe, sizes.scales);
    low_ = Reserve<float>(pipe, sizes.scales);
    inverses_ = reg::Address(Reserve<float>(pipe, sizes.scales));
    offsets_ = reg::Address(Reserve<float>(pipe, sizes.scales));
  }

  __aicore__ inline const LocalTensor<float>& High() const { return high_; }
  __aicore__ inline const LocalTensor<float>& Low() const { return low_; }

  __aicore__ inline void Take(const LocalTensor<X>& x, const Extent& extent,
                              const LocalTensor<float>& factors = LocalTensor<float>()) {
    x_ = reg::Address(x);
    if (has_factors_) factors_ = reg::Address(factors);
    extent_ = extent;
  }

  __aicore__ inline void StartRegion() {
    AscendC::Duplicate(high_, -kLargestFloat, scale_count_);
    AscendC::Duplicate(low_, kLargestFloat, scale_count_);
    VectorBarrier();
  }

  __aicore__ inline void Measure() {
    has_factors_ ? MeasureFrom<TimesFactors, kScalesPer>(x_, extent_)
                 : MeasureFrom<Plain<X>, kScalesPer>(x_, extent_);
  }

  __aicore__ inline void MeasureColumns(const LocalTensor<float>& matrix, const Extent& extent) {
    MeasureFrom<Plain<float>, Per::kColumn>(reg::Address(matrix), extent);
  }

  __aicore__ inline void Solve(const Scales& scales, uint32_t count) {
    coding_->symmetric ? SolveAs<true>(scales, count) : SolveAs<false>(scales, count);
    VectorBarrier();
  }

  __aicore__ inline void Encode(const LocalTensor<int8_t>& codes) {
    __ubuf__ uint8_t* bytes = reg::Address(codes.ReinterpretCast<uint8_t>());
    if constexpr (kIs<Code, int8_t>) {
      coding_->int4 ? EncodeTo<Int4>(bytes) : EncodeTo<Code>(bytes);
    } else {
      EncodeTo<Code>(bytes);
    }
    VectorBarrier();
  }

 private:
  template <typename T>
  using Plain = vf::Source<T, Per::kColumn, false>;
  using TimesFactors = vf::Source<X, kFactorsPer<kScalesPer>, true>;

  template <typename From, Per kPer>
  __aicore__ inline void MeasureFrom(__ubuf__ typename From::X* x, const Extent& extent) {
    __ubuf__ float* highs = reg::Address(high_);
    __ubuf__ float* lows = reg::Address(low_);
    const uint16_t rows = extent.rows;
    if constexpr (kPer == Per::kRow) {
      asc_vf_call<vf::MeasureRows<From>>(highs, lows, x, factors_, rows, extent.width, extent.pitch);
    } else if constexpr (kPer == Per::kRegion) {
      asc_vf_call<vf::MeasureRegion<From>>(highs, lows, x, factors_, rows, extent.width, extent.pitch);
    } else {
      asc_vf_call<vf::MeasureColumns<From>>(highs, lows, x, factors_, rows, extent.width, extent.pitch);
    }
    VectorBarrier();
  }

  template <bool kSymmetric>
  __aicore__ inline void SolveAs(const Scales& scales, uint32_t count) {
    asc_vf_call<vf::Solve<kSymmetric>>(reg::Address(scales.scale), reg::Address(scales.offset), inverses_,
                                       offsets_, reg::Address(high_), reg::Address(low_), count,
                                       coding_->code_max, coding_->code_span, coding_->least_scale);
  }

  template <typename To>
  __aicore__ inline void EncodeTo(__ubuf__ uint8_t* codes) {
    if (has_factors_) {
      coding_->symmetric ? EncodeAs<TimesFactors, To, true>(codes) : EncodeAs<TimesFactors, To, false>(codes);
    } else {
      coding_->symmetric ? EncodeAs<Plain<X>, To, true>(codes) : EncodeAs<Plain<X>, To, false>(codes);
    }
  }

  template <typename From, typename To, bool kSymmetric>
  __aicore__ inline void EncodeAs(__ubuf__ uint8_t* codes) {
    asc_vf_call<vf::Encode<From, To, kScalesPer, kSymmetric>>(codes, x_, factors_, inverses_, offsets_,
                                                              static_cast<uint16_t>(extent_.rows),
                                                              extent_.width, extent_.pitch);
  }

  const Coding* coding_;
  uint32_t scale_count_;
  bool has_factors_;
  LocalTensor<float> high_, low_;
  __ubuf__ float* inverses_;
  __ubuf__ float* offsets_;
  __ubuf__ float* factors_ = nullptr;
  __ubuf__ X* x_;
  Extent extent_;
};

}  // namespace quant
}  // namespace ms_ops
