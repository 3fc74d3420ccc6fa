// HiFloat8, whose fields change width with the exponent.
#ifndef MS_OPS_OP_CPU_SIMD_HIFLOAT8_H_
#define MS_OPS_OP_CPU_SIMD_HIFLOAT8_H_

#include MS_OPS_ISA_HEADER
#include "op_cpu/simd/small_floats.h"

namespace ms_ops::cpu::MS_OPS_ISA::hifloat8 {

constexpr int kInfinityCode = 0x6F;
constexpr int kNanCode = 0x80;

// The float32 bits of a code without its sign.
constexpr int32_t MagnitudeOf(int code) {
  if (code == kInfinityCode) return kInfinityBits;
  if (code < 0x08) return code == 0 ? 0 : (127 - 23 + code) << 23;
  const int width = code >= 0x60 ? 4 : code >= 0x40 ? 3 : code >= 0x20 ? 2 : code >= 0x10 ? 1 : 0;
  const int fraction_bits = width > 2 ? 5 - width : 3;
  int exponent = 0;
  if (width > 0) {
    const int field = code >> fraction_bits, lead = 1 << (width - 1);
    exponent = (lead + field % lead) * (field & lead ? -1 : 1);
  }
  return (127 + exponent) << 23 | code % (1 << fraction_bits) << (23 - fraction_bits);
}

inline constexpr auto kValueOfCode = [] {
  std::array<int32_t, 2 * kNanCode> bits = {};
  for (int code = 0; code < kNanCode; ++code) {
    bits[code] = MagnitudeOf(code);
    bits[code + kNanCode] = code == 0 ? kNanBits : MagnitudeOf(code) | INT32_MIN;
  }
  return bits;
}();

MS_OPS_INLINE Floats Decode(const char* codes) {
  Ints bits = {};
  MS_OPS_UNROLL
  for (int lane = 0; lane < kLanes; ++lane) bits[lane] = kValueOfCode[LoadAs<uint8_t>(codes + lane)];
  return BitCast<Floats>(bits);
}

// A magnitude's rank among all values differs from its code in bits that hold for eight ranks in a row.
inline constexpr ByteTable kRankToCodeFlips = [] {
  ByteTable flips = {};
  for (int code = 0; code < kNanCode; ++code) {
    int rank = 0;
    for (int other = 0; other < kNanCode; ++other) rank += kValueOfCode[other] < kValueOfCode[code];
    flips[rank / 8] = static_cast<uint8_t>(rank ^ code);
  }
  return flips;
}();

// Ties go away from zero, so the upper halves of the floats decide, and twice as many fit a vector.
MS_OPS_INLINE Shorts EncodeUpperHalves(Shorts upper) {
  // Sixteenths of a binade: one fraction bit more than any code has.
  const Shorts exact = (upper & 0x7FFF) >> 3;
  const auto at = [](int exponent)
                      MS_OPS_INLINE_LAMBDA { return Shorts{} + static_cast<int16_t>((127 + exponent) * 16); };
  const auto climbed = [&](int from, int to) MS_OPS_INLINE_LAMBDA {
    return Smaller(Larger(exact, at(from)), at(to)) - at(from);
  };
  // A binade holds one value from 2^-22 on, and twice as many within each narrower band.
  const Shorts sixteenths = climbed(-22, 15) + climbed(-15, 15) + 2 * (climbed(-7, 8) + 2 * climbed(-3, 4));
  const Shorts rank = (sixteenths + 16 + 8) >> 4;
  const Shorts code = rank ^ LookUp(kRankToCodeFlips, rank >> 3);
  return (code | ((upper < 0) & -kNanCode)) & (exact >= at(-23));  // There is no negative zero.
}

// Saturates.
MS_OPS_INLINE void Encode(Floats first, Floats second, Ints* codes) {
  const Words upper = BitCast<Words>(first) >> 16 | (BitCast<Words>(second) & 0xFFFF0000);
  const Words both = BitCast<Words>(EncodeUpperHalves(BitCast<Shorts>(upper)));
  codes[0] = BitCast<Ints>(both << 16) >> 16;
  codes[1] = BitCast<Ints>(both) >> 16;
}

}  // namespace ms_ops::cpu::MS_OPS_ISA::hifloat8

#endif  // MS_OPS_OP_CPU_SIMD_HIFLOAT8_H_
