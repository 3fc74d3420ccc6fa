// Narrows floats to quantized codes, saturating: int8, int4, and on 950 the 8-bit floats.
//
// No chip casts float to int8, and two ordinary roundings mis-round values just off a tie. So the first cast,
// to half, rounds to odd: a half has three bits or more below the unit across int8's range, and an odd last
// bit tells the second cast that the value was no tie.
#pragma once

#include "../common/chip.h"
#include "../common/registers.h"
#include "../common/sync.h"

namespace ms_ops {

// Stands for int4 where a code type is needed. Two go to a byte, the even one in the low nibble.
struct Int4 {};

#if MS_OPS_HAS_REGISTERS

namespace reg {

constexpr CastTrait kToOdd = {RegLayout::ZERO, SatMode::SAT, MaskMergeMode::ZEROING, RoundMode::CAST_ODD};
constexpr CastTrait kTiesAway = {RegLayout::ZERO, SatMode::SAT, MaskMergeMode::ZEROING,
                                 RoundMode::CAST_ROUND};

// Stores the codes of the first `mask` lanes as elements `index` and up of `codes`. `index` is a multiple
// of kLanes. Needs a NonSaturatingScope, which lets each cast choose its own saturation.
template <typename Code>
__simd_callee__ inline void StoreCodes(__ubuf__ uint8_t* codes, uint32_t index, Floats& values,
                                       MaskReg& mask) {
  if constexpr (kIs<Code, Int4>) {
    // The cast takes neighbouring halves in pairs, so they and their mask are packed first.
    RegTensor<half> halves, packed;
    RegTensor<int4x2_t> pairs;
    MaskReg packed_mask;
    Cast<half, float, kToOdd>(halves, values, mask);
    Pack(reinterpret_cast<RegTensor<uint16_t>&>(packed), reinterpret_cast<RegTensor<uint32_t>&>(halves));
    Pack(packed_mask, mask);
    Cast<int4x2_t, half, kSaturate>(pairs, packed, packed_mask);
    StoreAlign<uint8_t, StoreDist::DIST_PACK4_B32>(codes + index / 2,
                                                   reinterpret_cast<RegTensor<uint8_t>&>(pairs), packed_mask);
  } else {
    RegTensor<Code> narrow;
    if constexpr (kIs<Code, int8_t>) {
      RegTensor<half> halves;
      Cast<half, float, kToOdd>(halves, values, mask);
      Cast<int8_t, half, kSaturate>(narrow, halves, mask);
    } else if constexpr (kIs<Code, hifloat8_t>) {
      Cast<Code, float, kTiesAway>(narrow, values, mask);
    } else {
      Cast<Code, float, kSaturate>(narrow, values, mask);
    }
    StoreAlign<uint8_t, StoreDist::DIST_PACK4_B32>(codes + index,
                                                   reinterpret_cast<RegTensor<uint8_t>&>(narrow), mask);
  }
}

}  // namespace reg

#else

// Overwrites `values`. Has no barrier before or after.
template <typename Code>
__aicore__ inline void NarrowToCodes(const LocalTensor<int8_t>& codes, const LocalTensor<float>& values,
                                     uint32_t count) {
  const LocalTensor<half> halves = values.ReinterpretCast<half>();
  AscendC::Cast(halves, values, RoundMode::CAST_ODD, count);
  VectorBarrier();
  // CAST_NONE rounds ties to even, and is the one such mode on 310P.
  if constexpr (kIs<Code, Int4>) {
    AscendC::Cast(codes.ReinterpretCast<AscendC::int4b_t>(), halves, RoundMode::CAST_NONE, count);
  } else {
    AscendC::Cast(codes, halves, RoundMode::CAST_NONE, count);
  }
}

#endif

}  // namespace ms_ops
