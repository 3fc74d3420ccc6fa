// How values widen from UB into a float32 register on 950, and narrow back. Each call moves 64 values, from
// or to an address on a block. A load reads all 64 whatever the mask, so size buffers in whole registers.
// Narrowing needs a NonSaturatingScope around the vector function.
#pragma once

#include "chip.h"
#include "split.h"

#if MS_OPS_HAS_REGISTERS

namespace ms_ops {
namespace reg {

using namespace AscendC::MicroAPI;

using Floats = RegTensor<float>;

// A narrow value sits in the low bits of its 32-bit lane.
constexpr CastTrait kWiden = {RegLayout::ZERO, SatMode::UNKNOWN, MaskMergeMode::ZEROING, RoundMode::UNKNOWN};
constexpr CastTrait kIntToFloat = {RegLayout::UNKNOWN, SatMode::UNKNOWN, MaskMergeMode::ZEROING,
                                   RoundMode::CAST_RINT};
constexpr CastTrait kNarrow = {RegLayout::ZERO, SatMode::NO_SAT, MaskMergeMode::ZEROING,
                               RoundMode::CAST_RINT};
constexpr CastTrait kSaturate = {RegLayout::ZERO, SatMode::SAT, MaskMergeMode::ZEROING, RoundMode::CAST_RINT};

template <typename T>
__aicore__ inline __ubuf__ T* Address(const LocalTensor<T>& tensor) {
  return reinterpret_cast<__ubuf__ T*>(tensor.GetPhyAddr());
}

// The trip count of a loop over `count` values.
__aicore__ inline uint16_t RegistersFor(uint32_t count) {
  return static_cast<uint16_t>((count + kLanes - 1) / kLanes);
}

// T is a float type, int8, uint8 or int32.
template <typename T>
__simd_callee__ inline void LoadWidened(Floats& floats, __ubuf__ T* address, [[maybe_unused]] MaskReg& mask) {
  if constexpr (kIs<T, float>) {
    LoadAlign(floats, address);
  } else if constexpr (kIs<T, int32_t>) {
    RegTensor<T> values;
    LoadAlign(values, address);
    Cast<float, T, kIntToFloat>(floats, values, mask);
  } else if constexpr (sizeof(T) == 2) {
    RegTensor<T> values;
    LoadAlign<T, LoadDist::DIST_UNPACK_B16>(values, address);
    Cast<float, T, kWiden>(floats, values, mask);
  } else {
    RegTensor<T> values;
    RegTensor<half> halves;
    LoadAlign<T, LoadDist::DIST_UNPACK4_B8>(values, address);
    Cast<half, T, kWiden>(halves, values, mask);
    Cast<float, half, kWiden>(floats, halves, mask);
  }
}

// One float, from any address, in every lane.
__simd_callee__ inline void LoadBroadcast(Floats& floats, __ubuf__ float* address) {
  LoadAlign<float, LoadDist::DIST_BRC_B32>(floats, address);
}

// The same for any float type.
template <typename T>
__simd_callee__ inline void LoadBroadcast(Floats& floats, __ubuf__ T* address,
                                          [[maybe_unused]] MaskReg& mask) {
  if constexpr (kIs<T, float>) {
    LoadBroadcast(floats, address);
  } else {
    RegTensor<T> values;
    LoadAlign<T, LoadDist::DIST_BRC_B16>(values, address);
    Cast<float, T, kWiden>(floats, values, mask);
  }
}

// T is a float type. Ties go to even.
template <typename T>
__simd_callee__ inline void StoreNarrowed(__ubuf__ T* address, Floats& floats, MaskReg& mask) {
  if constexpr (kIs<T, float>) {
    StoreAlign(address, floats, mask);
  } else {
    RegTensor<T> values;
    Cast<T, float, kNarrow>(values, floats, mask);
    StoreAlign<T, StoreDist::DIST_PACK_B32>(address, values, mask);
  }
}

}  // namespace reg
}  // namespace ms_ops

#endif  // MS_OPS_HAS_REGISTERS
