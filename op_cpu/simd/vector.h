// The compiler's vector types, at the width of the instruction set that this build is for.
#pragma once

#include <array>
#include <cstdint>
#include <cstring>

// A call in the middle of a loop would spill every vector register.
#define MS_OPS_INLINE inline __attribute__((always_inline))
#define MS_OPS_INLINE_LAMBDA __attribute__((always_inline))
#define MS_OPS_UNROLL _Pragma("GCC unroll 16")
// For a loop whose vectors each take a long chain of steps. GCC would issue one chain after another, which
// leaves an x86 processor too few steps to choose from.
#ifdef __clang__
#define MS_OPS_INTERLEAVED
#else
#define MS_OPS_INTERLEAVED __attribute__((optimize("schedule-insns", "sched-pressure")))
#endif

namespace ms_ops::cpu::MS_OPS_ISA {

constexpr int kVectorBytes = MS_OPS_VECTOR_BYTES;
constexpr int kLanes = kVectorBytes / 4;
constexpr int kCacheLine = 64;

using Floats = float __attribute__((vector_size(kVectorBytes)));
using Ints = int32_t __attribute__((vector_size(kVectorBytes)));
using Words = uint32_t __attribute__((vector_size(kVectorBytes)));
using Shorts = int16_t __attribute__((vector_size(kVectorBytes)));

using TwoInts = std::array<int32_t, 2>;
using ByteTable = std::array<uint8_t, 16>;

// Loops step by a block: the fewest values that fill a 16-byte store in every type, int4 included.
constexpr int kBlock = 32;
constexpr int kBlockVectors = kBlock / kLanes;
using Block = std::array<Floats, kBlockVectors>;
using IntBlock = std::array<Ints, kBlockVectors>;

// A vector of bytes holds a block at most. WideBytes has 16 bits for each of them.
constexpr int kByteLanes = kVectorBytes < kBlock ? kVectorBytes : kBlock;
using Bytes = int8_t __attribute__((vector_size(kByteLanes)));
using UnsignedBytes = uint8_t __attribute__((vector_size(kByteLanes)));
using WideBytes = std::array<Shorts, 2 * kByteLanes / kVectorBytes>;
using WideByteBlock = std::array<WideBytes, kBlock / kByteLanes>;

template <typename T>
MS_OPS_INLINE T LoadAs(const void* from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

template <typename T>
MS_OPS_INLINE void StoreAs(void* to, T value) {
  std::memcpy(to, &value, sizeof value);
}

template <typename To, typename From>
MS_OPS_INLINE To BitCast(From from) {
  static_assert(sizeof(To) == sizeof(From));
  return LoadAs<To>(&from);
}

MS_OPS_INLINE Floats Splat(float value) { return value - Floats{}; }  // Adding would lose a zero's sign.
MS_OPS_INLINE Floats ToFloats(Ints values) { return __builtin_convertvector(values, Floats); }
MS_OPS_INLINE Ints UpperHalf(Floats values) { return BitCast<Ints>(values) >> 16; }
MS_OPS_INLINE Ints MagnitudeBits(Floats values) { return BitCast<Ints>(values) & INT32_MAX; }

template <typename T>
MS_OPS_INLINE constexpr T Larger(T a, T b) {
  return a > b ? a : b;
}

template <typename T>
MS_OPS_INLINE constexpr T Smaller(T a, T b) {
  return a < b ? a : b;
}

// Adding this away from zero and truncating rounds ties away. A whole half would carry this float up to 1.
constexpr float kNearlyHalf = 0x1.fffffep-2f;

// Like NumPy's maximum: a NaN on either side wins.
MS_OPS_INLINE Floats LargerOrNan(Floats a, Floats b) { return ((a > b) | (a != a)) ? a : b; }

template <Ints (*kConvert)(Floats)>
MS_OPS_INLINE IntBlock ToIntBlock(const Block& block) {
  IntBlock result;
  MS_OPS_UNROLL
  for (int k = 0; k < kBlockVectors; ++k) result[k] = kConvert(block[k]);
  return result;
}

}  // namespace ms_ops::cpu::MS_OPS_ISA
