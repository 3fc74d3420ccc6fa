// How tensors in UB widen to float32 and narrow from it. The caller puts a VectorBarrier() before and after,
// so that independent calls can share one. On 950, use registers.h: there, narrowing a tensor may saturate.
#pragma once

#include "chip.h"
#include "sync.h"

namespace ms_ops {

// A float type or int32 as floats: in `spare`, unless they are floats already.
template <typename T>
__aicore__ inline LocalTensor<float> Widened(const LocalTensor<T>& values,
                                             [[maybe_unused]] const LocalTensor<float>& spare,
                                             [[maybe_unused]] uint32_t count) {
  if constexpr (kIs<T, float>) {
    return values;
  } else {
    constexpr bool kRounds = kIs<T, int32_t> && !MS_OPS_IS_310P;  // On 310P, NONE ties to even.
    AscendC::Cast(spare, values, kRounds ? RoundMode::CAST_RINT : RoundMode::CAST_NONE, count);
    return spare;
  }
}

// The same, and also for int8 and uint8, which go by way of `spare_halves`.
template <typename T>
__aicore__ inline LocalTensor<float> Widened(const LocalTensor<T>& values, const LocalTensor<float>& spare,
                                             [[maybe_unused]] const LocalTensor<half>& spare_halves,
                                             uint32_t count) {
  if constexpr (sizeof(T) == 1) {
    AscendC::Cast(spare_halves, values, RoundMode::CAST_NONE, count);
    VectorBarrier();
    return Widened(spare_halves, spare, count);
  } else {
    return Widened(values, spare, count);
  }
}

// A float type as floats in `copy`, even if they are floats already.
template <typename T>
__aicore__ inline void CopyAsFloats(const LocalTensor<float>& copy, const LocalTensor<T>& values,
                                    uint32_t count) {
  if constexpr (kIs<T, float>) {
    AscendC::Muls(copy, values, 1.0f, count);
  } else {
    Widened(values, copy, count);
  }
}

// Where to compute the floats that Narrow() is to turn into `result`.
template <typename T>
__aicore__ inline LocalTensor<float> FloatsFor([[maybe_unused]] const LocalTensor<T>& result,
                                               [[maybe_unused]] const LocalTensor<float>& spare) {
  if constexpr (kIs<T, float>) {
    return result;
  } else {
    return spare;
  }
}

// Rounds FloatsFor(result) into `result`, ties to even.
template <typename T>
__aicore__ inline void Narrow([[maybe_unused]] const LocalTensor<T>& result,
                              [[maybe_unused]] const LocalTensor<float>& floats,
                              [[maybe_unused]] uint32_t count) {
  if constexpr (!kIs<T, float>) {
    AscendC::Cast(result, floats, MS_OPS_IS_310P ? RoundMode::CAST_NONE : RoundMode::CAST_RINT, count);
  }
}

}  // namespace ms_ops
