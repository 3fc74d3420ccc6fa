#include "numeric.h"

#include <array>
#include <type_traits>

namespace sim {
namespace {

constexpr uint8_t kHifloat8Sign = 0x80;
constexpr uint8_t kHifloat8Nan = 0x80;
constexpr uint8_t kHifloat8Infinity = 0x6F;

// After the sign, a prefix (11, 10, 01, 001 or 0001) says that the exponent has 4, 3, 2, 1 or 0 bits: its
// sign, then its magnitude without the leading 1. The rest is the fraction. The prefix 0000 marks 2^-22 to
// 2^-16. The code of infinity decodes to 1.5 * 2^15 here, which is where rounding overflows to.
float Hifloat8Magnitude(uint32_t code) {
  if (code < 8) return code ? std::ldexp(1.0f, static_cast<int>(code) - 23) : 0.0f;
  const int exponent_bits = code >= 32 ? code / 32 + 1 : code / 16;
  const int fraction_bits = std::min(3, 5 - exponent_bits);
  int exponent = 0;
  if (exponent_bits > 0) {
    const uint32_t leading = 1u << (exponent_bits - 1), field = code >> fraction_bits;
    exponent = leading | (field & (leading - 1));
    if (field & leading) exponent = -exponent;
  }
  const uint32_t one = 1u << fraction_bits;
  return std::ldexp(static_cast<float>(one | (code & (one - 1))), exponent - fraction_bits);
}

struct Hifloat8Table {
  std::array<float, 128> magnitudes;
  std::array<uint8_t, 128> ascending;
  std::array<float, 127> midpoints;

  Hifloat8Table() {
    for (uint32_t code = 0; code < 128; ++code) {
      magnitudes[code] = Hifloat8Magnitude(code);
      ascending[code] = code;
    }
    std::sort(ascending.begin(), ascending.end(),
              [&](uint8_t a, uint8_t b) { return magnitudes[a] < magnitudes[b]; });
    for (size_t i = 0; i < midpoints.size(); ++i) {
      midpoints[i] = (magnitudes[ascending[i]] + magnitudes[ascending[i + 1]]) / 2;
    }
    magnitudes[kHifloat8Infinity] = INFINITY;
  }
};

const Hifloat8Table kHifloat8;

template <uint32_t bits>
uint64_t CodeAt(const uint8_t* codes, size_t index) {
  if (bits == 4) return codes[index / 2] >> (index % 2 * 4) & 15;
  std::conditional_t<
      bits <= 8, uint8_t,
      std::conditional_t<bits == 16, uint16_t, std::conditional_t<bits == 32, uint32_t, uint64_t>>>
      code;
  std::memcpy(&code, codes + index * sizeof code, sizeof code);
  return code;
}

template <uint32_t bits>
void SetCode(uint8_t* codes, size_t index, uint64_t code) {
  if (bits == 4) {
    codes[index / 2] = index % 2 ? codes[index / 2] | code << 4 : code & 15;
  } else {
    std::memcpy(codes + index * (bits / 8), &code, bits / 8);
  }
}

// Calls `body` with the type as a constant, so that each loop is compiled for one format.
template <Type... candidates, typename Body>
void WithType(Type type, Body body) {
  ((type == candidates ? body(std::integral_constant<Type, candidates>()) : void()), ...);
}

template <typename Body>
void WithFloatType(Type type, Body body) {
  WithType<Type::kHalf, Type::kBfloat16, Type::kFloat, Type::kFloat8E4M3, Type::kFloat8E5M2, Type::kHifloat8>(
      type, body);
}

template <typename Body>
void WithIntegerType(Type type, Body body) {
  WithType<Type::kInt4, Type::kInt8, Type::kUint8, Type::kInt16, Type::kUint16, Type::kInt32, Type::kUint32,
           Type::kInt64, Type::kUint64>(type, body);
}

// Rounding to odd first keeps a later rounding to a narrower format correct.
double ToDoubleRoundingToOdd(int64_t value) {
  constexpr int64_t kExact = int64_t{1} << 53, kLost = (1 << 11) - 1;
  if (value > -kExact && value < kExact) return static_cast<double>(value);
  return static_cast<double>((value & ~kLost) | (value & kLost ? kLost + 1 : 0));
}

// Small enough for the intermediate values to stay in the first-level cache.
constexpr size_t kChunk = 512;

void ConvertFloats(Type from, const uint8_t* source, size_t count, Type to, Round round, bool saturate,
                   uint8_t* destination) {
  float values[kChunk];
  DecodeFloats(from, source, count, values);
  if (from == to) {
    for (size_t i = 0; i < count; ++i) values[i] = RoundToWhole(values[i], round);
  }
  if (IsFloat(to)) return EncodeFloats(to, values, count, round, saturate, destination);
  WithIntegerType(to, [&](auto type) {
    for (size_t i = 0; i < count; ++i) {
      SetCode<BitsOf(type)>(destination, i, EncodeInteger(type, values[i], round, saturate));
    }
  });
}

void ConvertIntegers(Type from, const uint8_t* source, size_t count, Type to, Round round, bool saturate,
                     uint8_t* destination) {
  int64_t values[kChunk];
  DecodeIntegers(from, source, count, values);
  if (IsFloat(to)) {
    return WithFloatType(to, [&](auto type) {
      for (size_t i = 0; i < count; ++i) {
        SetCode<BitsOf(type)>(destination, i,
                              EncodeFloat(type, ToDoubleRoundingToOdd(values[i]), round, saturate));
      }
    });
  }
  for (size_t i = 0; saturate && i < count; ++i) values[i] = ClampInteger(to, values[i]);
  EncodeIntegers(to, values, count, destination);
}

}  // namespace

float DecodeHifloat8(uint8_t code) {
  if (code == kHifloat8Nan) return NAN;
  const float magnitude = kHifloat8.magnitudes[code & ~kHifloat8Sign];
  return code & kHifloat8Sign ? -magnitude : magnitude;
}

uint8_t EncodeHifloat8(double value, bool saturate) {
  if (std::isnan(value)) return saturate ? 0 : kHifloat8Nan;
  const auto& midpoints = kHifloat8.midpoints;
  const auto above = std::upper_bound(midpoints.begin(), midpoints.end() - saturate, std::fabs(value));
  const uint8_t code = kHifloat8.ascending[above - midpoints.begin()];
  return value < 0 && code != 0 ? code | kHifloat8Sign : code;
}

void DecodeFloats(Type type, const uint8_t* codes, size_t count, float* values) {
  WithFloatType(type, [=](auto known) {
    for (size_t i = 0; i < count; ++i) values[i] = DecodeFloat(known, CodeAt<BitsOf(known)>(codes, i));
  });
}

void EncodeFloats(Type type, const float* values, size_t count, Round round, bool saturate, uint8_t* codes) {
  if (type == Type::kFloat) return void(std::memcpy(codes, values, count * sizeof(float)));
  WithFloatType(type, [=](auto known) {
    for (size_t i = 0; i < count; ++i) {
      SetCode<BitsOf(known)>(codes, i, EncodeFloat(known, values[i], round, saturate));
    }
  });
}

void DecodeIntegers(Type type, const uint8_t* codes, size_t count, int64_t* values) {
  WithIntegerType(type, [=](auto known) {
    for (size_t i = 0; i < count; ++i) values[i] = DecodeInteger(known, CodeAt<BitsOf(known)>(codes, i));
  });
}

void EncodeIntegers(Type type, const int64_t* values, size_t count, uint8_t* codes) {
  WithIntegerType(type, [=](auto known) {
    for (size_t i = 0; i < count; ++i) SetCode<BitsOf(known)>(codes, i, values[i]);
  });
}

void Convert(Type from, const uint8_t* source, size_t count, Type to, Round round, bool saturate,
             uint8_t* destination) {
  for (size_t done = 0; done < count; done += kChunk) {
    (IsFloat(from) ? ConvertFloats : ConvertIntegers)(from, source + done * BitsOf(from) / 8,
                                                      std::min(kChunk, count - done), to, round, saturate,
                                                      destination + done * BitsOf(to) / 8);
  }
}

}  // namespace sim
