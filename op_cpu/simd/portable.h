// What each instruction set must provide, here in plain vector arithmetic for any little-endian processor.
// isa.h has the functions that it may leave out.
#pragma once

#include "op_cpu/simd/small_floats.h"

namespace ms_ops::cpu::portable {

template <typename Lane>
MS_OPS_INLINE Ints LoadWidened(const char* from) {
  typedef Lane Lanes __attribute__((vector_size(kLanes * sizeof(Lane))));
  return __builtin_convertvector(LoadAs<Lanes>(from), Ints);
}

// Each load reads exactly one vector's worth of values.
MS_OPS_INLINE Ints LoadInt8(const char* from) { return LoadWidened<int8_t>(from); }
MS_OPS_INLINE Ints LoadUInt8(const char* from) { return LoadWidened<uint8_t>(from); }
MS_OPS_INLINE Floats LoadFloat16(const char* from) { return Float16::Decode(LoadWidened<int16_t>(from)); }
MS_OPS_INLINE Floats LoadBFloat16(const char* from) {
  return BitCast<Floats>(BitCast<Words>(LoadWidened<uint16_t>(from)) << 16);
}
MS_OPS_INLINE Ints LoadInt4(const char* from) {
  const Words nibbles = Words{} + LoadAs<uint16_t>(from);
  return BitCast<Ints>(nibbles * Words{1 << 28, 1 << 24, 1 << 20, 1 << 16}) >> 28;
}

// a * b + c, rounded once.
MS_OPS_INLINE Floats MultiplyAdd(Floats a, Floats b, Floats c) {
  for (int lane = 0; lane < kLanes; ++lane) c[lane] = __builtin_fmaf(a[lane], b[lane], c[lane]);
  return c;
}

// A quiet NaN becomes the limit.
MS_OPS_INLINE Floats AtMost(Floats values, float limit) { return Smaller(values, Splat(limit)); }

// For values up to 127. Ties go to even; a value below -128 gives -128 or anything less.
MS_OPS_INLINE Ints RoundToCode(Floats values) {
  constexpr float kAnchor = 0x1.8p23f;  // Its last place is worth 1, on both sides.
  return BitCast<Ints>(Larger(values, Splat(-128)) + kAnchor) - BitCast<int32_t>(kAnchor);
}

MS_OPS_INLINE Floats RoundTiesAway(Floats values) {
  constexpr float kWhole = 0x1p23f;  // From here on every float is a whole number.
  const Floats magnitude = BitCast<Floats>(MagnitudeBits(values));
  const Floats to_even = magnitude < kWhole ? magnitude + kWhole - kWhole : magnitude;
  const Floats away = magnitude - to_even == 0.5f ? to_even + 1 : to_even;
  return BitCast<Floats>(BitCast<Ints>(away) | (BitCast<Ints>(values) & INT32_MIN));
}

// The largest lane of each.
MS_OPS_INLINE TwoInts LargestLanes(Ints a, Ints b) {
  const auto largest = [](Ints v) { return Larger(Larger(v[0], v[1]), Larger(v[2], v[3])); };
  return {largest(a), largest(b)};
}

template <typename Lane>
MS_OPS_INLINE auto PackAs(const IntBlock& block) {
  typedef Lane Lanes __attribute__((vector_size(kBlock * sizeof(Lane))));
  using BlockOfInts = int32_t __attribute__((vector_size(sizeof block)));
  BlockOfInts wide;
  std::memcpy(&wide, &block, sizeof wide);
  const Lanes narrow = __builtin_convertvector(wide, Lanes);
  return LoadAs<std::array<Ints, sizeof narrow / sizeof(Ints)>>(&narrow);
}

// The upper 16 bits of each float, in any order that Narrow() puts right.
MS_OPS_INLINE WideByteBlock UpperHalves(const Block& block) {
  return BitCast<WideByteBlock>(PackAs<int16_t>(ToIntBlock<UpperHalf>(block)));
}

// Saturates.
MS_OPS_INLINE Bytes Narrow(WideBytes wide) {
  for (Shorts& values : wide) values = Smaller(Larger(values, Shorts{} + INT8_MIN), Shorts{} + INT8_MAX);
  int16_t all __attribute__((vector_size(sizeof wide)));
  std::memcpy(&all, &wide, sizeof all);
  return __builtin_convertvector(all, Bytes);
}

MS_OPS_INLINE Bytes AddSaturating(Bytes values, int8_t addend) {
  const Bytes limit = Bytes{} + static_cast<int8_t>((addend < 0 ? INT8_MIN : INT8_MAX) - addend);
  return (addend < 0 ? Larger(values, limit) : Smaller(values, limit)) + addend;
}

// Indices are 0 to 15.
MS_OPS_INLINE UnsignedBytes LookUp(const ByteTable& table, UnsignedBytes indices) {
  for (int lane = 0; lane < kByteLanes; ++lane) indices[lane] = table[indices[lane]];
  return indices;
}

// Each pack returns a block's bytes as an array of registers. Codes come from RoundToCode() or fit, and
// saturate from below. NaNs are quiet, since arithmetic made them.
MS_OPS_INLINE auto PackFloat16(const Block& block) {
  return PackAs<int16_t>(ToIntBlock<Float16::EncodeOverflowing>(block));
}
MS_OPS_INLINE auto PackBFloat16(const Block& block) {
  return PackAs<int16_t>(ToIntBlock<EncodeBFloat16>(block));
}
MS_OPS_INLINE auto PackInt8(const IntBlock& block) { return PackAs<int8_t>(block); }
MS_OPS_INLINE auto PackInt4(IntBlock block) {
  for (Ints& codes : block) codes = Larger(codes, Ints{} - 8);
  using Pairs = int16_t __attribute__((vector_size(kBlock)));
  const auto codes = PackInt8(block);
  Pairs pairs;
  std::memcpy(&pairs, &codes, sizeof pairs);
  return std::array{BitCast<Ints>(__builtin_convertvector((pairs & 0x0F) | ((pairs >> 4) & 0xF0), Bytes))};
}

// In bytes. Wider or misaligned registers are stored in pieces.
constexpr size_t kWidestStreamingStore = 16;

}  // namespace ms_ops::cpu::portable
