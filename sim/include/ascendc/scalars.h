// AscendC's scalar types and type traits.
#pragma once

#include <type_traits>

#include "runtime.h"

namespace sim {

// A 16-bit float's code. The runtime cannot be called for a constant, so the compiler rounds that itself.
constexpr uint16_t EncodeShort(Type type, float value) {
  if (!__builtin_is_constant_evaluated()) return runtime::EncodeScalar(type, value);
  const int fraction_bits = type == Type::kHalf ? 10 : 7, bias = type == Type::kHalf ? 15 : 127;
  const uint32_t bits = __builtin_bit_cast(uint32_t, value), infinity = (2 * bias + 1) << fraction_bits;
  if (value != value) return 0x7FFF;
  const int stored = bits >> 23 & 0xFF, exponent = (stored ? stored : 1) - 127 + bias;
  const int shift = 23 - fraction_bits + (exponent > 0 ? 0 : exponent > -20 ? 1 - exponent : 21);
  const uint64_t digits = (bits & 0x7FFFFF) | (stored ? 0x800000 : 0);
  const uint64_t rounded = (digits + (uint64_t{1} << (shift - 1)) - 1 + (digits >> shift & 1)) >> shift;
  const uint64_t code = rounded + (exponent > 0 ? (exponent - 1) << fraction_bits : 0);
  return (bits >> 31 << 15) | (code < infinity ? code : infinity);
}

template <int bytes>
using Unsigned = std::conditional_t<bytes <= 2, std::conditional_t<bytes == 1, uint8_t, uint16_t>,
                                    std::conditional_t<bytes == 4, uint32_t, uint64_t>>;

}  // namespace sim

// `x += y` and its kin, for a class that converts to and from the number `Value`.
#define SIM_COMPOUND_ASSIGNMENT(Value, symbol)      \
  template <typename U>                             \
  auto& operator symbol## = (const U& other) {      \
    *this = static_cast<Value>(*this) symbol other; \
    return *this;                                   \
  }
#define SIM_COMPOUND_ASSIGNMENTS(Value) \
  SIM_COMPOUND_ASSIGNMENT(Value, +)     \
  SIM_COMPOUND_ASSIGNMENT(Value, -) SIM_COMPOUND_ASSIGNMENT(Value, *) SIM_COMPOUND_ASSIGNMENT(Value, /)

// A scalar converts without saturation, whatever the vector pipe's mode.
struct half {
  half() = default;
  template <typename T, typename = decltype(static_cast<float>(T()) * T())>
  constexpr half(const T& value) : bits_(sim::EncodeShort(sim::Type::kHalf, static_cast<float>(value))) {}
  operator float() const { return sim::runtime::DecodeScalar(sim::Type::kHalf, bits_); }
  SIM_COMPOUND_ASSIGNMENTS(float)

 private:
  uint16_t bits_;
};

struct bfloat16_t {
  bfloat16_t() = default;
  template <typename T, typename = decltype(static_cast<float>(T()) * T())>
  constexpr bfloat16_t(const T& value)
      : bits_(sim::EncodeShort(sim::Type::kBfloat16, static_cast<float>(value))) {}
  // The other chips' scalar units need ToFloat, but shipped kernels have this in branches that never run.
  operator float() const {
    sim::runtime::Require(__NPU_ARCH__ == 3510, "a scalar cast of bfloat16_t", sim::Site());
    return sim::runtime::DecodeScalar(sim::Type::kBfloat16, bits_);
  }

 private:
  uint16_t bits_;
};

using float16_t = half;
using float32_t = float;

#if __NPU_ARCH__ == 3510
struct fp8_e4m3fn_t {
  uint8_t bits;
};
struct fp8_e5m2_t {
  uint8_t bits;
};
struct hifloat8_t {
  uint8_t bits;
};
struct int4x2_t {
  uint8_t bits;
};
using float8_e4m3_t = fp8_e4m3fn_t;
using float8_e5m2_t = fp8_e5m2_t;
#endif

namespace AscendC {

// A tensor of these holds two to a byte, the first in the low half.
struct int4b_t {
  uint8_t bits;
};

template <typename T, typename U>
struct IsSameType {
  static constexpr bool value = false;
};
template <typename T>
struct IsSameType<T, T> {
  static constexpr bool value = true;
};

template <bool condition, typename T, typename U>
struct Conditional {
  using type = T;
};
template <typename T, typename U>
struct Conditional<false, T, U> {
  using type = U;
};

template <typename T, typename... Candidates>
constexpr bool SupportType() {
  return (IsSameType<T, Candidates>::value || ...);
}

}  // namespace AscendC

using AscendC::int4b_t;

namespace sim {

template <typename T>
constexpr Type kListedType = Type::kNone;
#define SIM_LIST_TYPE(enumerator, name, bits) \
  template <>                                 \
  inline constexpr Type kListedType<name> = Type::enumerator;
SIM_TYPES_OF_EVERY_CHIP(SIM_LIST_TYPE)
SIM_LIST_TYPE(kUint64, double, 64)  // Only for copies.
#if __NPU_ARCH__ == 3510
SIM_TYPES_OF_950(SIM_LIST_TYPE)
SIM_LIST_TYPE(kUint8, int4x2_t, 8)
#endif

template <typename T>
constexpr Type TypeOf() {
  static_assert(kListedType<T> != Type::kNone, "a tensor cannot hold this type");
  return kListedType<T>;
}

template <typename T>
constexpr Type kTypeOf = TypeOf<T>();

template <typename T>
constexpr uint32_t kBitsOf = BitsOf(kTypeOf<T>);

template <typename T>
uint64_t ToBits(const T& value) {
  uint64_t bits = 0;
  __builtin_memcpy(&bits, &value, sizeof value);
  return bits;
}

template <typename T>
T FromBits(uint64_t bits) {
  T value;
  __builtin_memcpy(static_cast<void*>(&value), &bits, sizeof value);
  return value;
}

}  // namespace sim

namespace AscendC {

template <typename T>
float ToFloat(const T& value, SIM_SITE) {
  static_assert(sizeof(T) <= 2 && sim::kTypeOf<T> >= sim::Type::kBfloat16,
                "ToFloat widens bfloat16 and 8-bit floats");
  sim::runtime::Require(__NPU_ARCH__ != 2002, "ToFloat", site);
  return sim::runtime::DecodeScalar(sim::kTypeOf<T>, sim::ToBits(value));
}

inline bfloat16_t ToBfloat16(const float& value, SIM_SITE) {
  sim::runtime::Require(__NPU_ARCH__ != 2002, "ToBfloat16", site);
  return value;
}

}  // namespace AscendC
