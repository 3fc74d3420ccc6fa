// y = (x * mask) * scale.
//
// Each core streams its share of the flattened tensors through double-buffered tiles. The arithmetic takes
// about a third of the time that the copies do, so memory sets the pace.
#pragma once

#include "../common/buffers.h"
#include "../common/cast.h"
#include "../common/registers.h"
#include "tiling.h"

namespace ms_ops {

// No vector call takes bool, whose bytes are 0 and 1.
template <typename T>
struct AsNumber {
  using Type = T;
};
template <>
struct AsNumber<bool> {
  using Type = uint8_t;
};

#if MS_OPS_HAS_REGISTERS

template <typename T, typename Mask>
class MaskedScaleFormula {
 public:
  __aicore__ inline void Init(TPipe&, uint32_t /*tile*/) {}

  __aicore__ inline void Apply(const LocalTensor<T>& y, const LocalTensor<T>& x,
                               const LocalTensor<Mask>& mask, float scale, uint32_t count) {
    asc_vf_call<InRegisters>(reg::Address(y), reg::Address(x), reg::Address(mask), scale, count,
                             reg::RegistersFor(count));
  }

 private:
  __simd_vf__ static inline void InRegisters(__ubuf__ T* y, __ubuf__ T* x, __ubuf__ Mask* mask, float scale,
                                             uint32_t count, uint16_t registers) {
    reg::Floats values, factors;
    for (uint16_t i = 0; i < registers; ++i) {
      reg::MaskReg lanes = reg::UpdateMask<float>(count);
      reg::LoadWidened(values, x + i * kLanes, lanes);
      reg::LoadWidened(factors, mask + i * kLanes, lanes);
      reg::Mul(values, values, factors, lanes);
      reg::Muls(values, values, scale, lanes);
      reg::StoreNarrowed(y + i * kLanes, values, lanes);
    }
  }
};

#else

template <typename T, typename Mask>
class MaskedScaleFormula {
 public:
  __aicore__ inline void Init(TPipe& pipe, uint32_t tile) {
    if constexpr (!kIs<T, float>) values_ = Reserve<float>(pipe, tile);
    if constexpr (!kIs<Mask, float>) factors_ = Reserve<float>(pipe, tile);
  }

  __aicore__ inline void Apply(const LocalTensor<T>& y, const LocalTensor<T>& x,
                               const LocalTensor<Mask>& mask, float scale, uint32_t count) {
    if constexpr (!kIs<T, float>) VectorBarrier();  // The previous tile's Narrow() reads values_.
    const LocalTensor<float> values = Widened(x, values_, count);
    const LocalTensor<float> factors = Widened(mask, factors_, y.template ReinterpretCast<half>(), count);
    if constexpr (!kIs<T, float> || !kIs<Mask, float>) VectorBarrier();
    const LocalTensor<float> result = FloatsFor(y, values_);
    AscendC::Mul(result, values, factors, count);
    VectorBarrier();
    AscendC::Muls(result, result, scale, count);
    if constexpr (!kIs<T, float>) VectorBarrier();
    Narrow(y, result, count);
  }

 private:
  LocalTensor<float> values_, factors_;
};

#endif

template <typename T, typename Mask>
class MaskedScaleKernel {
 public:
  __aicore__ inline MaskedScaleKernel(TPipe& pipe, const MaskedScaleTiling& tiling, GM_ADDR x, GM_ADDR mask,
                                      GM_ADDR y)
      : tiling_(tiling) {
    x_.Init(pipe, x, tiling.elements.total, tiling.tile, tiling.bypass_l2);
    mask_.Init(pipe, mask, tiling.elements.total, tiling.tile, tiling.bypass_l2);
    y_.Init(pipe, y, tiling.tile);
    formula_.Init(pipe, tiling.tile);
  }

  __aicore__ inline void Run() {
    const Range share = ShareOf(tiling_.elements, AscendC::GetBlockIdx());
    for (int64_t at = share.begin; at < share.end; at += tiling_.tile) {
      const uint32_t count = Smaller(tiling_.tile, share.end - at);
      x_.Fetch(at, count);
      mask_.Fetch(at, count);
      LocalTensor<T> x = x_.Take();
      LocalTensor<Mask> mask = mask_.Take();
      LocalTensor<T> y = y_.Take();
      formula_.Apply(y, x, mask, tiling_.scale, count);
      x_.Release(x);
      mask_.Release(mask);
      y_.Send(at, y, count);
    }
  }

 private:
  const MaskedScaleTiling& tiling_;
  InputQueue<T> x_;
  InputQueue<Mask> mask_;
  OutputQueue<T> y_;
  MaskedScaleFormula<T, Mask> formula_;
};

}  // namespace ms_ops
