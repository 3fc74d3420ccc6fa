// Source: each call's page in CANN 9.1's API reference.
#include "formulas.h"

#include <unordered_map>

#include "core/numeric.h"
#include "core/rules.h"

namespace sim {
namespace {

using namespace types;

constexpr uint8_t kInPlace = Formula::kInPlace, kScratch = Formula::kScratch, kChooses = Formula::kChooses;

constexpr Set kIntegers = kInts8 | kInts16 | kInts32 | kInts64, kNumbers = kIntegers | kFloats | kBf16;
constexpr PerChip kOfFloats = Everywhere(kFloats), kWithInt16 = Everywhere(kFloats | kI16);
constexpr PerChip Only950(Set types) { return {0, 0, types}; }

double Sigmoid(double x) { return 1 / (1 + std::exp(-x)); }
double Gelu(double x) { return x * Sigmoid(1.5957691216057308 * (x + 0.044715 * x * x * x)); }
double Relu(double x) { return x < 0 ? 0 : x; }

double FasterGeluV2(double x) {
  const double clipped = std::min(std::fabs(0.7071 * x), 1.769) - 1.769;
  return x * (std::copysign(0.5 - 0.1444 * clipped * clipped, x) + 0.5);
}

// NaN stays, and `most` wins over `least`.
template <typename T>
T Clamp(T x, T least, T most) {
  const T raised = x < least ? least : x;
  return raised > most ? most : raised;
}

// It wraps. A negative exponent leaves something only of 1 and -1.
Whole Power(Whole base, Whole exponent) {
  if (exponent < 0) return base == 1 || base == -1 ? (exponent % 2 ? base : 1) : 0;
  uint64_t power = 1;
  for (uint64_t square = base; exponent; exponent /= 2, square *= square) power *= exponent % 2 ? square : 1;
  return power;
}

Set Truth(Type) { return kBool; }
Set TruthOrFloat(Type) { return kBool | kFloats; }
Set Narrower(Type from) { return from == Type::kFloat ? kF16 : kI8; }

#define REAL(...)                                                                                 \
  []([[maybe_unused]] double x, [[maybe_unused]] double y, [[maybe_unused]] double z) -> double { \
    return __VA_ARGS__;                                                                           \
  }
#define WHOLE(...)                                                                 \
  []([[maybe_unused]] Whole x, [[maybe_unused]] Whole y, [[maybe_unused]] Whole z, \
     [[maybe_unused]] uint32_t bits) -> Whole { return __VA_ARGS__; }
#define BOTH(...) REAL(__VA_ARGS__), WHOLE(__VA_ARGS__)

// clang-format off
constexpr Formula kFormulas[] = {
    {"Acos", kOfFloats, kScratch, REAL(std::acos(x))},
    {"Acosh", kOfFloats, kScratch, REAL(std::acosh(x))},
    {"Asin", kOfFloats, kScratch, REAL(std::asin(x))},
    {"Asinh", kOfFloats, kScratch, REAL(std::asinh(x))},
    {"Atan", kOfFloats, kScratch, REAL(std::atan(x))},
    {"Atanh", kOfFloats, kScratch, REAL(std::atanh(x))},
    {"Cos", kOfFloats, kScratch, REAL(std::cos(x))},
    {"Cosh", kOfFloats, kScratch, REAL(std::cosh(x))},
    {"Sin", kOfFloats, kScratch, REAL(std::sin(x))},
    {"Sinh", kOfFloats, kScratch, REAL(std::sinh(x))},
    {"Tan", kOfFloats, kScratch, REAL(std::tan(x))},
    {"Tanh", kOfFloats, kScratch, REAL(std::tanh(x))},
    {"Erf", kOfFloats, kScratch, REAL(std::erf(x))},
    {"Erfc", kOfFloats, kScratch, REAL(std::erfc(x))},
    {"Lgamma", kOfFloats, kScratch, REAL(std::lgamma(x))},
    {"Exp", {0, kFloats, kFloats}, kScratch, REAL(std::exp(x))},
    {"Log", kOfFloats, 0, REAL(std::log(x))},
    {"Log2", kOfFloats, kScratch, REAL(std::log2(x))},
    {"Log10", kOfFloats, 0, REAL(std::log10(x))},
    {"Hypot", Only950(kFloats | kBf16), kScratch, REAL(std::hypot(x, y))},
    {"Power", {kFloats | kI32, kFloats | kI32, kNumbers & ~kInts64}, kScratch, REAL(std::pow(x, y)), WHOLE(Power(x, y))},

    {"Ceil", kOfFloats, kScratch, REAL(std::ceil(x))},
    {"Floor", kOfFloats, kScratch, REAL(std::floor(x))},
    {"Round", kOfFloats, kScratch | kInPlace, REAL(std::nearbyint(x))},
    {"Rint", Only950(kFloats), kScratch, REAL(std::nearbyint(x))},
    {"Trunc", kOfFloats, kScratch | kInPlace, REAL(std::trunc(x))},
    {"Frac", kOfFloats, kScratch, REAL(x - std::trunc(x))},
    {"Fmod", kOfFloats, kScratch, REAL(std::fmod(x, y))},
    {"Sign", {kFloats, kFloats, kFloats | kI64}, kScratch, BOTH((x > 0) - (x < 0))},
    {"ClampMin", kOfFloats, kScratch, REAL(x < y ? y : x)},
    {"ClampMax", kOfFloats, kScratch, REAL(x > y ? y : x)},
    {"Clamp", Only950(kNumbers), 0, BOTH(Clamp(x, y, z))},
    {"Fma", Only950(kFloats), kScratch, REAL(x * y + z)},
    {"Axpy", kOfFloats, kScratch | kInPlace, REAL(x * y + z), nullptr, [](Type from) { return kF32 | SetOf(from); }},

    {"Sigmoid", kOfFloats, kScratch, REAL(Sigmoid(x))},
    {"Silu", kOfFloats, 0, REAL(x * Sigmoid(x))},
    {"Swish", kOfFloats, 0, REAL(x * Sigmoid(y * x))},
    {"Gelu", kOfFloats, kScratch | kInPlace, REAL(Gelu(x))},
    {"FasterGelu", kOfFloats, kScratch | kInPlace, REAL(x * Sigmoid(1.702 * x))},
    {"FasterGeluV2", kOfFloats, kScratch | kInPlace, REAL(FasterGeluV2(x))},
    {"GeGLU", kOfFloats, kScratch, REAL(x * Gelu(y))},
    {"ReGlu", {kFloats, kFloats | kBf16, kFloats | kBf16}, kScratch, REAL(x * Relu(y))},

    {"Xor", Everywhere(kInts16), kScratch, nullptr, WHOLE(x ^ y)},
    {"BitwiseAnd", Only950(kIntegers), 0, nullptr, WHOLE(x & y)},
    {"BitwiseOr", Only950(kIntegers), 0, nullptr, WHOLE(x | y)},
    {"BitwiseXor", Only950(kIntegers), 0, nullptr, WHOLE(x ^ y)},
    {"BitwiseNot", Only950(kIntegers), 0, nullptr, WHOLE(~x)},
    {"LogicalAnd", Only950(kNumbers | kBool), 0, REAL(x && y), nullptr, Truth},
    {"LogicalAnds", Only950(kNumbers | kBool), 0, REAL(x && y), nullptr, Truth},
    {"LogicalOr", Only950(kNumbers | kBool), 0, REAL(x || y), nullptr, Truth},
    {"LogicalOrs", Only950(kNumbers | kBool), 0, REAL(x || y), nullptr, Truth},
    {"LogicalXor", Only950(kNumbers | kBool), 0, REAL(!x != !y), nullptr, Truth},
    {"LogicalNot", Only950(kNumbers | kBool), 0, REAL(!x), nullptr, Truth},
    {"IsNan", Only950(kFloats), kScratch, REAL(std::isnan(x)), nullptr, TruthOrFloat},
    {"IsInf", Only950(kFloats), kScratch, REAL(std::isinf(x)), nullptr, TruthOrFloat},
    {"IsFinite", Only950(kFloats | kBf16), 0, REAL(std::isfinite(x)), nullptr, [](Type from) { return kBool | SetOf(from); }},
    {"Where", Only950(kNumbers | kBool), kChooses, BOTH(z ? x : y)},

    {"AddRelu", kWithInt16, kInPlace, REAL(Relu(x + y))},
    {"SubRelu", kWithInt16, kInPlace, REAL(Relu(x - y))},
    {"MulAddRelu", kOfFloats, kInPlace, REAL(Relu(x * z + y))},
    {"FusedMulAddRelu", kOfFloats, kInPlace, REAL(Relu(x * z + y))},
    {"AddReluCast", kWithInt16, kInPlace, REAL(Relu(x + y)), nullptr, Narrower},
    {"SubReluCast", kWithInt16, kInPlace, REAL(Relu(x - y)), nullptr, Narrower},
    {"MulCast", Everywhere(kF16), kInPlace, REAL(x * y), nullptr, [](Type) { return kInts8; }},

    {"Adds", Only950(kNumbers & ~kU16 & ~kU32), kInPlace, BOTH(x + y)},
    {"Subs", Only950(kArithmetic | kBf16 | kInts64), kInPlace, BOTH(x - y)},
    {"Muls", Only950(kArithmetic | kBf16 | kInts64), kInPlace, REAL(x * y), WHOLE(uint64_t(x) * uint64_t(y))},
    {"Divs", Only950(kFloats), kInPlace, REAL(x / y)},
    {"Maxs", Only950(kNumbers & ~kU16 & ~kU32), kInPlace, REAL(Maximum(float(x), float(y))), WHOLE(std::max(x, y))},
    {"Mins", Only950(kNumbers & ~kU16 & ~kU32), kInPlace, REAL(Minimum(float(x), float(y))), WHOLE(std::min(x, y))},
    {"Ands", Only950(kInts16 | kInts64), kInPlace, nullptr, WHOLE(x & y)},
    {"Ors", Only950(kInts16 | kInts64), kInPlace, nullptr, WHOLE(x | y)},
    {"Neg", Only950(kArithmetic | kI8 | kI64), kInPlace, BOTH(-x)},
    {"AbsSub", Only950(kFloats), kInPlace, REAL(std::fabs(x - y))},
    {"ExpSub", Only950(kFloats), kInPlace, REAL(std::exp(x - y)), nullptr, [](Type) { return kF32; }},
    {"Prelu", Only950(kFloats), kInPlace, REAL(x < 0 ? x * y : x)},
    {"Truncate", Only950(kFloats | kBf16), kInPlace, REAL(RoundToWhole(x, static_cast<Round>(static_cast<int>(y))))},
    {"ShiftLeft", Only950(kIntegers), kInPlace, nullptr, WHOLE(y < 0 || y >= bits ? 0 : uint64_t(x) << y)},
    {"ShiftRight", Only950(kIntegers), kInPlace, nullptr, WHOLE(x >> (y < 0 || y > bits ? bits : y))},
};
// clang-format on

}  // namespace

const Formula& FormulaNamed(std::string_view name) {
  static const auto by_name = [] {
    std::unordered_map<std::string_view, const Formula*> all;
    for (const Formula& formula : kFormulas) all[formula.name] = &formula;
    return all;
  }();
  return *by_name.at(name);
}

}  // namespace sim
