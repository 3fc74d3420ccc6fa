// HiFloat8. Its fields change width with the exponent, so both directions are look-ups.
#ifndef MS_OPS_OP_CPU_SIMD_HIFLOAT8_H_
#define MS_OPS_OP_CPU_SIMD_HIFLOAT8_H_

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

// Ties go away from zero, and no code has over three fraction bits, so four decide the rounding.
constexpr int kSlotShift = 23 - 4;
constexpr int32_t kFirstSlot = (127 - 24) << 4;  // 2^-24 rounds to zero.
constexpr int32_t kLastSlot = (127 + 15) << 4;   // 32768, the largest value.

struct Tables {
  int32_t value_of_code[256] = {};
  int32_t code_of_slot[kLastSlot - kFirstSlot + 1] = {};

  constexpr Tables() {
    for (int code = 0; code < kNanCode; ++code) {
      value_of_code[code] = MagnitudeOf(code);
      value_of_code[code + kNanCode] = code == 0 ? kNanBits : MagnitudeOf(code) | INT32_MIN;
      if (code != 0 && code != kInfinityCode)
        code_of_slot[(MagnitudeOf(code) >> kSlotShift) - kFirstSlot] = code;
    }
    // Between two values the slots are evenly spaced, and their upper half rounds up. Between zero and the
    // smallest value that is the upper of two binades, as it should be.
    for (int below = 0, above = 1; above <= kLastSlot - kFirstSlot; ++above) {
      if (code_of_slot[above] == 0) continue;
      for (int slot = below + 1; slot < above; ++slot) {
        code_of_slot[slot] = code_of_slot[2 * slot < below + above ? below : above];
      }
      below = above;
    }
  }
};

inline constexpr Tables kTables;

MS_OPS_INLINE Floats Decode(const char* codes) {
  Ints bits = {};
  MS_OPS_UNROLL
  for (int lane = 0; lane < kLanes; ++lane) bits[lane] = kTables.value_of_code[LoadAs<uint8_t>(codes + lane)];
  return BitCast<Floats>(bits);
}

MS_OPS_INLINE Ints EncodeSaturating(Floats values) {
  const Ints slots =
      Smaller(Larger(MagnitudeBits(values) >> kSlotShift, Ints{} + kFirstSlot), Ints{} + kLastSlot);
  Ints codes = {};
  MS_OPS_UNROLL
  for (int lane = 0; lane < kLanes; ++lane) codes[lane] = kTables.code_of_slot[slots[lane] - kFirstSlot];
  return codes | ((BitCast<Ints>(values) >> 31) & (codes > 0) & -kNanCode);  // There is no negative zero.
}

}  // namespace ms_ops::cpu::MS_OPS_ISA::hifloat8

#endif  // MS_OPS_OP_CPU_SIMD_HIFLOAT8_H_
