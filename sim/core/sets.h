// Sets of types, calls or rounding modes, for the tables of what each chip has and what it costs.
#pragma once

#include "../include/ascendc/machine.h"

namespace sim {

using Set = uint64_t;

template <typename... Enums>
constexpr Set SetOf(Enums... members) {
  return ((static_cast<unsigned>(members) < 64 ? Set{1} << static_cast<int>(members) : 0) | ...);
}

template <typename Enum>
constexpr bool Has(Set set, Enum member) {
  return set & SetOf(member);
}

constexpr Set kI4 = SetOf(Type::kInt4), kI8 = SetOf(Type::kInt8), kI16 = SetOf(Type::kInt16),
              kI32 = SetOf(Type::kInt32), kI64 = SetOf(Type::kInt64);
constexpr Set kU8 = SetOf(Type::kUint8), kU16 = SetOf(Type::kUint16), kU32 = SetOf(Type::kUint32),
              kU64 = SetOf(Type::kUint64), kBool = SetOf(Type::kBool);
constexpr Set kF16 = SetOf(Type::kHalf), kBf16 = SetOf(Type::kBfloat16), kF32 = SetOf(Type::kFloat);
constexpr Set kHif8 = SetOf(Type::kHifloat8), kFp8 = SetOf(Type::kFloat8E4M3, Type::kFloat8E5M2);

constexpr Set kNone = SetOf(Round::kNone), kRint = SetOf(Round::kNearestEven),
              kRound = SetOf(Round::kNearestAway), kOdd = SetOf(Round::kOdd);
constexpr Set kDirected = kRound | SetOf(Round::kFloor, Round::kCeil, Round::kTruncate);
constexpr Set kFive = kRint | kDirected;

}  // namespace sim
