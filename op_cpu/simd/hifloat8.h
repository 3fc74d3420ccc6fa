// HiFloat8, whose fields change width with the exponent.
#pragma once

#include "op_cpu/simd/isa.h"

namespace ms_ops::cpu::MS_OPS_ISA::hifloat8 {

constexpr int kInfinityCode = 0x6F;
constexpr int kNanCode = 0x80;

constexpr int32_t PowerOfTwo(int exponent) { return (127 + exponent) << 23; }

// The float32 bits of a code without its sign.
constexpr int32_t MagnitudeOf(int code) {
  if (code == kInfinityCode) return kInfinityBits;
  if (code < 0x08) return code == 0 ? 0 : PowerOfTwo(code - 23);
  const int width = code >= 0x60 ? 4 : code >= 0x40 ? 3 : code >= 0x20 ? 2 : code >= 0x10 ? 1 : 0;
  const int fraction_bits = width > 2 ? 5 - width : 3;
  int exponent = 0;
  if (width > 0) {
    const int field = code >> fraction_bits, lead = 1 << (width - 1);
    exponent = (lead + field % lead) * (field & lead ? -1 : 1);
  }
  return PowerOfTwo(exponent) | code % (1 << fraction_bits) << (23 - fraction_bits);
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
  for (int lane = 0; lane < kLanes; lane += 2) {
    const uint16_t two = LoadAs<uint16_t>(codes + lane);  // Loads limit this loop.
    bits[lane] = kValueOfCode[two & 0xFF];
    bits[lane + 1] = kValueOfCode[two >> 8];
  }
  return BitCast<Floats>(bits);
}

// How many magnitudes lie below that with these float32 bits.
constexpr int RankOf(int32_t magnitude) {
  int rank = 0;
  for (int code = 0; code < kNanCode; ++code) rank += kValueOfCode[code] < magnitude;
  return rank;
}

// A place is half a rank, in a signed byte: each value has one just below it, and one from it upwards.
constexpr int8_t FirstPlaceOf(int32_t magnitude) {
  return static_cast<int8_t>(2 * RankOf(magnitude) + INT8_MIN);
}

// The upper seven bits of a place differ from its code in bits that hold for eight ranks in a row.
inline constexpr ByteTable kPlaceToCodeFlips = [] {
  ByteTable flips = {};
  for (int code = 0; code < kNanCode; ++code) {
    const uint8_t place = FirstPlaceOf(kValueOfCode[code]);
    flips[place >> 4] = static_cast<uint8_t>(place >> 1 ^ code);
  }
  return flips;
}();

// The places that values would have if every binade had as many fraction bits as that of 2^kExponent.
template <int kExponent, int kFractionBits>
MS_OPS_INLINE Bytes PlacesOnLine(WideBytes upper) {
  constexpr int16_t kOne = PowerOfTwo(0) >> 16;
  constexpr int8_t kPlaceOfOne = FirstPlaceOf(PowerOfTwo(kExponent)) + 1 - kExponent * (2 << kFractionBits);
  MS_OPS_UNROLL
  for (Shorts& bits : upper) bits = ((bits & INT16_MAX) - kOne) >> (6 - kFractionBits);
  return AddSaturating(Narrow(upper), kPlaceOfOne);
}

// Ties go away from zero, so the upper halves of the floats decide, and the rest is done in bytes.
MS_OPS_INLINE UnsignedBytes EncodeUpperHalves(const WideBytes& upper) {
  constexpr int8_t kSmallest = FirstPlaceOf(PowerOfTwo(-22)), kLargest = FirstPlaceOf(PowerOfTwo(15));
  // Binades hold ever more values up to 1 and ever fewer after it: a convex curve, and then a concave one.
  const Bytes denormal = PlacesOnLine<-22, 0>(upper);
  const Bytes convex = Larger(Larger(Larger(denormal, Bytes{} + kSmallest), PlacesOnLine<-15, 1>(upper)),
                              Larger(PlacesOnLine<-7, 2>(upper), PlacesOnLine<-3, 3>(upper)));
  const Bytes concave =
      Smaller(Smaller(PlacesOnLine<4, 2>(upper), PlacesOnLine<8, 1>(upper)), Bytes{} + kLargest);
  const auto places = BitCast<UnsignedBytes>(Smaller(convex, concave));
  // The upper half of a quiet NaN is -64 or more, and there is no negative zero.
  const auto is_negative = BitCast<UnsignedBytes>(Narrow(upper) == INT8_MIN);
  const auto is_zero = BitCast<UnsignedBytes>(denormal == INT8_MIN);
  return ((places >> 1 ^ LookUp(kPlaceToCodeFlips, places >> 4)) | (is_negative & kNanCode)) & ~is_zero;
}

// Saturates. A quiet NaN gets the largest code.
MS_OPS_INLINE auto Pack(const Block& block) {
  using Register = int32_t __attribute__((vector_size(kByteLanes)));
  const WideByteBlock upper = UpperHalves(block);
  std::array<Register, kBlock / kByteLanes> codes;
  MS_OPS_UNROLL
  for (int k = 0; k < kBlock / kByteLanes; ++k) codes[k] = BitCast<Register>(EncodeUpperHalves(upper[k]));
  return codes;
}

}  // namespace ms_ops::cpu::MS_OPS_ISA::hifloat8
