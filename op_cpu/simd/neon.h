// NEON, as every aarch64 processor has it. portable.h says what each function must do.
#pragma once

#include <arm_neon.h>

#include "op_cpu/simd/small_floats.h"

#define MS_OPS_NEON  // Unlike __ARM_NEON, it is not set in the portable build.

namespace ms_ops::cpu::MS_OPS_ISA {

MS_OPS_INLINE uint32x2_t Load4Bytes(const char* from) { return vdup_n_u32(LoadAs<uint32_t>(from)); }

MS_OPS_INLINE Ints LoadInt8(const char* from) {
  return vmovl_s16(vget_low_s16(vmovl_s8(vreinterpret_s8_u32(Load4Bytes(from)))));
}
MS_OPS_INLINE Ints LoadUInt8(const char* from) {
  return BitCast<Ints>(vmovl_u16(vget_low_u16(vmovl_u8(vreinterpret_u8_u32(Load4Bytes(from))))));
}
MS_OPS_INLINE Floats LoadFloat16(const char* from) { return vcvt_f32_f16(LoadAs<float16x4_t>(from)); }
MS_OPS_INLINE Floats LoadBFloat16(const char* from) {
  return BitCast<Floats>(vshll_n_u16(LoadAs<uint16x4_t>(from), 16));
}
MS_OPS_INLINE Ints LoadInt4(const char* from) {
  return BitCast<Ints>(BitCast<Words>(vdupq_n_u16(LoadAs<uint16_t>(from))) << Words{28, 24, 20, 16}) >> 28;
}

MS_OPS_INLINE Floats MultiplyAdd(Floats a, Floats b, Floats c) { return vfmaq_f32(c, a, b); }
MS_OPS_INLINE Floats AtMost(Floats values, float limit) { return vminnmq_f32(values, vdupq_n_f32(limit)); }
MS_OPS_INLINE Ints RoundToCode(Floats values) { return vcvtnq_s32_f32(values); }
MS_OPS_INLINE Floats RoundTiesAway(Floats values) { return vrndaq_f32(values); }
MS_OPS_INLINE TwoInts LargestLanes(Ints a, Ints b) { return {vmaxvq_s32(a), vmaxvq_s32(b)}; }

MS_OPS_INLINE WideByteBlock UpperHalves(const Block& block) {
  const auto pack = [&](int k) MS_OPS_INLINE_LAMBDA {
    return BitCast<Shorts>(vuzp2q_s16(BitCast<int16x8_t>(block[k]), BitCast<int16x8_t>(block[k + 1])));
  };
  return {WideBytes{pack(0), pack(2)}, WideBytes{pack(4), pack(6)}};
}
MS_OPS_INLINE Bytes Narrow(const WideBytes& wide) { return vqmovn_high_s16(vqmovn_s16(wide[0]), wide[1]); }
MS_OPS_INLINE Bytes AddSaturating(Bytes values, int8_t addend) {
  return vqaddq_s8(values, vdupq_n_s8(addend));
}
MS_OPS_INLINE UnsignedBytes LookUp(const ByteTable& table, UnsignedBytes indices) {
  return vqtbl1q_u8(LoadAs<uint8x16_t>(&table), indices);
}

MS_OPS_INLINE auto PackInt16(const IntBlock& block) {
  const auto pack = [&](int k) MS_OPS_INLINE_LAMBDA {
    return BitCast<Shorts>(vqmovn_high_s32(vqmovn_s32(block[k]), block[k + 1]));
  };
  return std::array{pack(0), pack(2), pack(4), pack(6)};
}
MS_OPS_INLINE auto PackBFloat16(const Block& block) { return PackInt16(ToIntBlock<EncodeBFloat16>(block)); }
MS_OPS_INLINE auto PackInt8(const IntBlock& block) {
  const auto shorts = PackInt16(block);
  return std::array{BitCast<Ints>(Narrow({shorts[0], shorts[1]})),
                    BitCast<Ints>(Narrow({shorts[2], shorts[3]}))};
}
MS_OPS_INLINE auto PackInt4(const IntBlock& block) {
  const auto codes = PackInt8(block);
  const int8x16_t first = vmaxq_s8(BitCast<int8x16_t>(codes[0]), vdupq_n_s8(-8));
  const int8x16_t second = vmaxq_s8(BitCast<int8x16_t>(codes[1]), vdupq_n_s8(-8));
  return std::array{BitCast<Ints>(vsliq_n_s8(vuzp1q_s8(first, second), vuzp2q_s8(first, second), 4))};
}
MS_OPS_INLINE auto PackFloat16(const Block& block) {
  const auto pack = [&](int k) MS_OPS_INLINE_LAMBDA {
    return BitCast<Shorts>(vcvt_high_f16_f32(vcvt_f16_f32(block[k]), block[k + 1]));
  };
  return std::array{pack(0), pack(2), pack(4), pack(6)};
}

constexpr size_t kWidestStreamingStore = 16;

}  // namespace ms_ops::cpu::MS_OPS_ISA
