// What runs on the scalar unit alone: rounding up, counting bits, limits, scalar casts and type traits.
#pragma once

#include "arithmetic.h"

namespace sim {

template <bool largest, typename A, typename B>
constexpr std::common_type_t<A, B> Extreme(A a, B b) {
  const std::common_type_t<A, B> x = a, y = b;
  return (largest ? x < y : y < x) ? y : x;
}

}  // namespace sim

// The compiler's built-in functions. As packs they give way to a kernel's own, and to the C library's.
template <typename... T>
constexpr auto min(T... values) -> decltype(sim::Extreme<false>(values...)) {
  return sim::Extreme<false>(values...);
}
template <typename... T>
constexpr auto max(T... values) -> decltype(sim::Extreme<true>(values...)) {
  return sim::Extreme<true>(values...);
}
template <typename... T>
constexpr auto abs(T... value) -> decltype(sim::Extreme<true>(value..., -value...)) {
  return sim::Extreme<true>(value..., -value...) + 0;  // The sum makes -0 positive.
}
template <typename... T>
std::common_type_t<T...> sqrt(T... value) {
  return __builtin_sqrt(value...);
}

namespace AscendC {

constexpr uint32_t DivCeil(uint32_t a, uint32_t b) { return (a + b - 1) / b; }
constexpr uint32_t ConstCeil(uint32_t a, uint32_t b) { return DivCeil(a, b); }
constexpr uint32_t Ceil(uint32_t a, uint32_t b) { return DivCeil(a, b); }
constexpr uint32_t AlignUp(uint32_t a, uint32_t b) { return DivCeil(a, b) * b; }
constexpr int32_t CeilDivision(int32_t a, int32_t b) { return b ? (a + b - 1) / b : 0; }

template <int countValue>
int64_t GetBitCount(uint64_t value) {
  static_assert(countValue == 0 || countValue == 1, "a bit is 0 or 1");
  return __builtin_popcountll(countValue ? value : ~value);
}
template <int countValue>
int64_t GetSFFValue(uint64_t value) {
  static_assert(countValue == 0 || countValue == 1, "a bit is 0 or 1");
  return __builtin_ffsll(countValue ? value : ~value) - 1;
}
inline int64_t CountLeadingZero(uint64_t value) { return value ? __builtin_clzll(value) : 64; }
inline int64_t CountBitsCntSameAsSignBit(int64_t value) {
  return value == 0 || value == -1 ? -1 : __builtin_clrsbll(value);
}

template <typename T, typename U, RoundMode roundMode>
U Cast(T value) {
  static_assert(
      IsSameType<T, float>::value &&
          (IsSameType<U, half>::value ? roundMode == RoundMode::CAST_ODD
                                      : IsSameType<U, int32_t>::value && roundMode >= RoundMode::CAST_RINT &&
                                            roundMode <= RoundMode::CAST_ROUND),
      "a scalar float goes to half by CAST_ODD, and to int32_t by RINT, FLOOR, CEIL or ROUND");
  return sim::FromBits<U>(
      sim::runtime::RoundScalar(sim::kTypeOf<U>, value, static_cast<sim::Round>(roundMode)));
}
inline bfloat16_t Cast(const float& value, SIM_SITE) { return ToBfloat16(value, site); }
template <typename T, typename U = float, typename = std::enable_if_t<std::is_class_v<T>>>
U Cast(const T& value, SIM_SITE) {
  return ToFloat(value, site);
}

// Their names before CANN 8.5.
template <int countValue>
int64_t ScalarGetCountOfValue(uint64_t value) {
  return GetBitCount<countValue>(value);
}
template <int countValue>
int64_t ScalarGetSFFValue(uint64_t value) {
  return GetSFFValue<countValue>(value);
}
inline int64_t ScalarCountLeadingZero(uint64_t value) { return CountLeadingZero(value); }
template <typename T, typename U, RoundMode roundMode>
U ScalarCast(T value) {
  return Cast<T, U, roundMode>(value);
}

template <typename T, typename U = uint64_t>
U GetScalarBitcodeValue(T value) {
  return sim::FromBits<U>(sim::ToBits(value));
}

template <typename T>
class NumericLimits {
  static constexpr bool kWhole = std::is_integral_v<T>;
  static constexpr uint64_t kSign = uint64_t{1} << (8 * sizeof(T) - 1);
  // For a float: its least normal value, and all of its exponent.
  static constexpr uint64_t kNormal = IsSameType<T, half>::value ? 1 << 10 : kSign >> 8;
  static constexpr uint64_t kInfinity = kSign - kNormal;

  static constexpr uint64_t kMax = !kWhole ? kInfinity - 1 : std::is_signed_v<T> ? kSign - 1 : 2 * kSign - 1;
  static constexpr uint64_t kLowest = !kWhole ? kSign | kMax : ~kMax;

 public:
#define SIM_LIMIT(Name, suits, bits)                                           \
  static constexpr T Name() {                                                  \
    static_assert(suits, #Name " is for floats");                              \
    return __builtin_bit_cast(T, static_cast<sim::Unsigned<sizeof(T)>>(bits)); \
  }                                                                            \
  static void Name(const LocalTensor<T>& dst, uint32_t count, SIM_SITE) {      \
    Duplicate(dst, Name(), count, site);                                       \
  }
  SIM_LIMIT(Max, true, kMax)
  SIM_LIMIT(Lowest, true, kLowest)
  SIM_LIMIT(Min, true, kWhole ? kLowest : kNormal)
  SIM_LIMIT(Infinity, !kWhole, kInfinity)
  SIM_LIMIT(NegativeInfinity, !kWhole, kSign | kInfinity)
  SIM_LIMIT(QuietNaN, !kWhole, kInfinity | kNormal / 2)
  SIM_LIMIT(SignalingNaN, !kWhole, kInfinity | kNormal / 4)
  SIM_LIMIT(DeNormMin, !kWhole, 1)
#undef SIM_LIMIT
};

template <typename T>
using PrimT = T;

namespace Std {

using ::abs, ::max, ::min, ::sqrt;
using std::bool_constant, std::false_type, std::integral_constant, std::true_type;
#define SIM_TRAIT(name, suffix) using std::name, std::name##suffix;
// clang-format off
SIM_TRAIT(add_const, _t) SIM_TRAIT(add_cv, _t) SIM_TRAIT(add_lvalue_reference, _t) SIM_TRAIT(add_pointer, _t)
SIM_TRAIT(add_rvalue_reference, _t) SIM_TRAIT(add_volatile, _t) SIM_TRAIT(conditional, _t)
SIM_TRAIT(enable_if, _t) SIM_TRAIT(remove_const, _t) SIM_TRAIT(remove_cv, _t) SIM_TRAIT(remove_pointer, _t)
SIM_TRAIT(remove_reference, _t) SIM_TRAIT(remove_volatile, _t)
SIM_TRAIT(is_array, _v) SIM_TRAIT(is_base_of, _v) SIM_TRAIT(is_const, _v) SIM_TRAIT(is_convertible, _v)
SIM_TRAIT(is_integral, _v) SIM_TRAIT(is_pointer, _v) SIM_TRAIT(is_reference, _v) SIM_TRAIT(is_same, _v)
SIM_TRAIT(is_void, _v)
// clang-format on
#undef SIM_TRAIT

                            template <typename T>
                            constexpr bool is_floating_point_v =
                                std::is_floating_point_v<T> || is_same_v<remove_cv_t<T>, half>;
template <typename T>
struct is_floating_point : bool_constant<is_floating_point_v<T>> {};

}  // namespace Std
}  // namespace AscendC
