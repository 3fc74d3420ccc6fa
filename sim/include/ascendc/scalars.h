// AscendC's scalar types and type traits.
#pragma once

#include "runtime.h"

// A scalar converts without saturation, whatever the vector pipe's mode.
struct half {
  half() = default;
  template <typename T, typename = decltype(static_cast<float>(T()) * T())>
  half(T value) : bits_(sim::runtime::EncodeScalar(sim::Type::kHalf, static_cast<float>(value))) {}
  operator float() const { return sim::runtime::DecodeScalar(sim::Type::kHalf, bits_); }

 private:
  uint16_t bits_;
};

struct bfloat16_t {
  bfloat16_t() = default;
  template <typename T, typename = decltype(static_cast<float>(T()) * T())>
  bfloat16_t(T value) : bits_(sim::runtime::EncodeScalar(sim::Type::kBfloat16, static_cast<float>(value))) {}
#if __NPU_ARCH__ == 3510  // The other chips' scalar units need ToFloat.
  operator float() const { return sim::runtime::DecodeScalar(sim::Type::kBfloat16, bits_); }
#endif

 private:
  uint16_t bits_;
};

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
