// Conversions between the chips' number formats, in every rounding mode. A double holds any of them exactly.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>

#include "../include/ascendc/machine.h"

namespace sim {

template <typename To, typename From>
To BitCast(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  std::memcpy(&to, &from, sizeof to);
  return to;
}

constexpr bool IsFloat(Type type) { return type >= Type::kHalf; }
constexpr bool IsSigned(Type type) {
  return type == Type::kInt4 || type == Type::kInt8 || type == Type::kInt16 || type == Type::kInt32 ||
         type == Type::kInt64;
}

// A binary format of the IEEE kind.
struct FloatFormat {
  int exponent_bits, fraction_bits;
  uint32_t largest;   // The code of the largest finite value.
  uint32_t overflow;  // Infinity, or NaN in a format that has none.
  uint32_t nan;

  constexpr int bias() const { return (1 << (exponent_bits - 1)) - 1; }
  constexpr uint32_t sign() const { return 1u << (exponent_bits + fraction_bits); }
};

constexpr FloatFormat FormatOf(Type type) {
  switch (type) {
    case Type::kHalf:
      return {5, 10, 0x7BFF, 0x7C00, 0x7FFF};
    case Type::kBfloat16:
      return {8, 7, 0x7F7F, 0x7F80, 0x7FFF};
    case Type::kFloat8E4M3:
      return {4, 3, 0x7E, 0x7F, 0x7F};
    case Type::kFloat8E5M2:
      return {5, 2, 0x7B, 0x7C, 0x7F};
    default:
      return {8, 23, 0x7F7FFFFF, 0x7F800000, 0x7FFFFFFF};
  }
}

// Shifts a magnitude right by 1 to 63 bits.
inline uint64_t ShiftRounding(uint64_t magnitude, int shift, bool negative, Round round) {
  const uint64_t lost = (uint64_t{1} << shift) - 1;
  switch (round) {
    case Round::kFloor:
      return (magnitude + (negative ? lost : 0)) >> shift;
    case Round::kCeil:
      return (magnitude + (negative ? 0 : lost)) >> shift;
    case Round::kNearestAway:
      return (magnitude + lost / 2 + 1) >> shift;
    case Round::kTruncate:
      return magnitude >> shift;
    case Round::kOdd:
      return magnitude >> shift | ((magnitude & lost) != 0);
    default:
      return (magnitude + lost / 2 + (magnitude >> shift & 1)) >> shift;
  }
}

float DecodeHifloat8(uint8_t code);
// Ties go away from zero, the only deterministic mode that the chip has for this format.
uint8_t EncodeHifloat8(double value, bool saturate);

inline float DecodeFloat(Type type, uint32_t code) {
  if (type == Type::kFloat) return BitCast<float>(code);
  if (type == Type::kBfloat16) return BitCast<float>(code << 16);
  if (type == Type::kHifloat8) return DecodeHifloat8(code);
  const FloatFormat format = FormatOf(type);
  const uint32_t magnitude = code & (format.sign() - 1);
  const bool normal = magnitude >> format.fraction_bits;
  const uint32_t rebased = (magnitude << (23 - format.fraction_bits)) + ((127 - format.bias()) << 23);
  const float least = BitCast<float>((128 - format.bias() - format.fraction_bits) << 23);
  float value = normal ? BitCast<float>(rebased) : static_cast<int32_t>(magnitude) * least;
  if (magnitude > format.largest) {
    value = magnitude == format.overflow && magnitude != format.nan ? INFINITY : NAN;
  }
  return code & format.sign() ? -value : value;
}

// Saturation gives the largest finite value for an infinity or an overflow, and 0 for NaN.
inline uint32_t EncodeFloat(Type type, double value, Round round, bool saturate) {
  if (type == Type::kHifloat8) return EncodeHifloat8(value, saturate);
  const FloatFormat format = FormatOf(type);
  if (std::isnan(value)) return saturate ? 0 : format.nan;
  const uint64_t bits = BitCast<uint64_t>(value);
  const bool negative = bits >> 63;
  const int exponent = static_cast<int>(bits >> 52 & 0x7FF) - 1023;
  const uint64_t significand = (bits & ((uint64_t{1} << 52) - 1)) | uint64_t{value != 0} << 52;
  const int least_exponent = 1 - format.bias();
  const int shift = std::min(52 - format.fraction_bits + std::max(least_exponent - exponent, 0), 62);
  // The leading bit of the rounded significand carries into the exponent field.
  uint64_t code = (static_cast<uint64_t>(std::max(exponent - least_exponent, 0)) << format.fraction_bits) +
                  ShiftRounding(significand, shift, negative, round);
  if (code > format.largest) {
    const bool inward = round == Round::kTruncate || round == Round::kOdd ||
                        round == (negative ? Round::kCeil : Round::kFloor);
    code = saturate || (inward && !std::isinf(value)) ? format.largest : format.overflow;
  }
  return code | (negative ? format.sign() : 0);
}

inline double RoundToWhole(double value, Round round) {
  switch (round) {
    case Round::kFloor:
      return std::floor(value);
    case Round::kCeil:
      return std::ceil(value);
    case Round::kNearestAway:
      return std::round(value);
    case Round::kTruncate:
      return std::trunc(value);
    default:
      return std::rint(value);
  }
}

// The value of an integer type's bits. uint64_t keeps its bits.
inline int64_t DecodeInteger(Type type, uint64_t bits) {
  const int unused = 64 - BitsOf(type);
  return IsSigned(type) ? static_cast<int64_t>(bits << unused) >> unused : bits << unused >> unused;
}

inline int64_t ClampInteger(Type type, int64_t value) {
  const int64_t largest = ~uint64_t{0} >> std::max<int>(64 - BitsOf(type) + IsSigned(type), 1);
  return std::clamp(value, IsSigned(type) ? -largest - 1 : 0, largest);
}

// NaN gives 0. Without saturation the result wraps, and only its low BitsOf(type) bits count.
inline int64_t EncodeInteger(Type type, double value, Round round, bool saturate) {
  if (std::isnan(value)) return 0;
  const double whole = RoundToWhole(value, round);
  if (std::fabs(whole) >= 0x1p63) {
    return saturate || std::isinf(whole) ? ClampInteger(type, whole < 0 ? INT64_MIN : INT64_MAX) : 0;
  }
  return saturate ? ClampInteger(type, static_cast<int64_t>(whole)) : static_cast<int64_t>(whole);
}

// 950's fast division is within 1 ulp, and its bits are not published. So that no kernel comes to rely on
// them, this gives the worse neighbour of any quotient that needs rounding.
inline float DivideWithinOneUlp(float a, float b) {
  const double exact = static_cast<double>(a) / b;
  const float nearest = static_cast<float>(exact);
  if (!std::isfinite(nearest) || nearest == exact) return nearest;
  return std::nextafter(nearest, exact > nearest ? INFINITY : -INFINITY);
}

inline float FlushSubnormal(Type type, float value) {
  return std::fabs(value) < (type == Type::kHalf ? 0x1p-14f : 0x1p-126f) ? std::copysign(0.0f, value) : value;
}

// `mode` is a CMPMODE.
template <typename T>
bool Holds(uint8_t mode, T a, T b) {
  const bool outcomes[] = {(a < b), (a > b), a == b, a <= b, a >= b, a != b};
  return outcomes[mode];
}

// Both propagate NaN, and order -0 below 0.
inline float Maximum(float a, float b) {
  return a > b || std::isnan(a) || (a == b && std::signbit(b)) ? a : b;
}
inline float Minimum(float a, float b) {
  return a < b || std::isnan(a) || (a == b && std::signbit(a)) ? a : b;
}
inline int64_t Maximum(int64_t a, int64_t b) { return std::max(a, b); }
inline int64_t Minimum(int64_t a, int64_t b) { return std::min(a, b); }

// The same for arrays, in which int4 is packed two to a byte.
void DecodeFloats(Type type, const uint8_t* codes, size_t count, float* values);
void EncodeFloats(Type type, const float* values, size_t count, Round round, bool saturate, uint8_t* codes);
void DecodeIntegers(Type type, const uint8_t* codes, size_t count, int64_t* values);
void EncodeIntegers(Type type, const int64_t* values, size_t count, uint8_t* codes);

// Any type to any other. Float to float of the same type rounds to a whole number, as Cast does.
void Convert(Type from, const uint8_t* source, size_t count, Type to, Round round, bool saturate,
             uint8_t* destination);

}  // namespace sim
