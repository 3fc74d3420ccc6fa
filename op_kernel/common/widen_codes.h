// How quantized codes widen to float32: the types of cast.h and registers.h, and also int4 and the 8-bit
// floats.
#pragma once

#include "cast.h"
#include "registers.h"

namespace ms_ops {

using AscendC::int4b_t;

template <typename Code>
constexpr uint32_t kCodeBits = kIs<Code, int4b_t> ? 4 : 8 * sizeof(Code);

#if MS_OPS_HAS_REGISTERS

namespace reg {

using Words = RegTensor<uint32_t>;

// A byte in the low bits of 2^23 adds itself to that number, and flipping its top bit adds 128 to an int8.
// That widens it in two quick steps, where the casts take three.
template <typename Code>
constexpr uint32_t kBiasedBits = kIs<Code, int8_t> ? 0x4B000080 : 0x4B000000;
template <typename Code>
constexpr float kBias = kIs<Code, int8_t> ? 8388736.0f : 8388608.0f;

// Sets what LoadCodes() needs, once for a whole vector function. `all` is also the mask of 64 floats.
template <typename Code>
__simd_callee__ inline void PrepareCodes(Words& filler, MaskReg& all) {
  Duplicate(filler, kIs<Code, int4b_t> ? 0 : kBiasedBits<Code>);
  all = CreateMask<uint8_t, MaskPattern::ALL>();
}

// 64 codes, from an address on a block. Those of int4 take 32 bytes, but 64 are read.
template <typename Code>
__simd_callee__ inline void LoadCodes(Floats& floats, __ubuf__ uint8_t* address, Words& filler,
                                      MaskReg& all) {
  using Bytes = RegTensor<uint8_t>;
  using Shorts = RegTensor<uint16_t>;
  if constexpr (kIs<Code, int32_t>) {
    LoadWidened(floats, reinterpret_cast<__ubuf__ Code*>(address), all);
  } else if constexpr (kIs<Code, int4b_t>) {
    // A bfloat16 above 16 zeros is the same number as a float.
    RegTensor<int4x2_t> pairs;
    RegTensor<bfloat16_t> values;
    Shorts unused;
    LoadAlign<uint8_t, LoadDist::DIST_UNPACK4_B8>(reinterpret_cast<Bytes&>(pairs), address);
    Cast<bfloat16_t, int4x2_t, kWiden>(values, pairs, all);
    Interleave(reinterpret_cast<Shorts&>(floats), unused, reinterpret_cast<Shorts&>(filler),
               reinterpret_cast<Shorts&>(values));
  } else if constexpr (kIs<Code, int8_t> || kIs<Code, uint8_t>) {
    LoadAlign<uint8_t, LoadDist::DIST_UNPACK4_B8>(reinterpret_cast<Bytes&>(floats), address);
    Xor(reinterpret_cast<Words&>(floats), reinterpret_cast<Words&>(floats), filler, all);
    Adds(floats, floats, -kBias<Code>, all);
  } else {
    RegTensor<Code> codes;
    LoadAlign<uint8_t, LoadDist::DIST_UNPACK4_B8>(reinterpret_cast<Bytes&>(codes), address);
    Cast<float, Code, kWiden>(floats, codes, all);
  }
}

}  // namespace reg

#endif  // MS_OPS_HAS_REGISTERS

#if MS_OPS_IS_310P

// 310P has neither a cast from int4 nor shifts. Multiplying a byte by 0x1001 leaves its nibbles at the foot
// of two int16, in order. A nibble n then stands for ((n + 8) & 15) - 8.
__aicore__ inline void NibblesToHalves(const LocalTensor<half>& halves, const LocalTensor<int4b_t>& codes,
                                       const LocalTensor<float>& spare, uint32_t count) {
  const LocalTensor<int32_t> pairs = spare.ReinterpretCast<int32_t>();
  const LocalTensor<int16_t> nibbles = spare.ReinterpretCast<int16_t>();
  const LocalTensor<int16_t> low_bits = halves.ReinterpretCast<int16_t>();
  AscendC::Cast(halves, codes.ReinterpretCast<uint8_t>(), RoundMode::CAST_NONE, count / 2);
  VectorBarrier();
  AscendC::Cast(pairs, halves, RoundMode::CAST_RINT, count / 2);
  VectorBarrier();
  AscendC::Muls(pairs, pairs, int32_t{0x1001}, count / 2);
  AscendC::Duplicate(low_bits, int16_t{15}, count);
  VectorBarrier();
  AscendC::Adds(pairs, pairs, int32_t{0x00080008}, count / 2);
  VectorBarrier();
  AscendC::And(nibbles, nibbles, low_bits, count);
  VectorBarrier();
  AscendC::Cast(halves, nibbles, RoundMode::CAST_NONE, count);
  VectorBarrier();
  AscendC::Adds(halves, halves, static_cast<half>(-8.0f), count);
}

#else

__aicore__ inline void NibblesToHalves(const LocalTensor<half>& halves, const LocalTensor<int4b_t>& codes,
                                       const LocalTensor<float>& /*spare*/, uint32_t count) {
  AscendC::Cast(halves, codes, RoundMode::CAST_NONE, count);
}

#endif  // MS_OPS_IS_310P

#if !MS_OPS_HAS_REGISTERS

// For int4, `count` is even. As in cast.h, the barriers before and after are the caller's.
template <typename Code>
__aicore__ inline void WidenCodes(const LocalTensor<float>& floats, const LocalTensor<Code>& codes,
                                  const LocalTensor<half>& spare_halves, uint32_t count) {
  if constexpr (kIs<Code, int4b_t>) {
    NibblesToHalves(spare_halves, codes, floats, count);
    VectorBarrier();
    Widened(spare_halves, floats, count);
  } else {
    Widened(codes, floats, spare_halves, count);
  }
}

#endif  // !MS_OPS_HAS_REGISTERS

}  // namespace ms_ops
