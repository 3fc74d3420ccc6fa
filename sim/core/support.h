// Which calls, types and casts each chip has, from the tables of CANN's API reference.
#pragma once

#include "chip.h"
#include "sets.h"

namespace sim {

namespace types {
constexpr Set kFloats = kF16 | kF32;
constexpr Set kArithmetic = kFloats | kI16 | kI32;
constexpr Set kInts8 = kI8 | kU8, kInts16 = kI16 | kU16, kInts32 = kI32 | kU32, kInts64 = kI64 | kU64;
constexpr Set kMovable = kFloats | kInts16 | kInts32;
constexpr Set kBytes = kInts8 | kHif8 | kFp8;
}  // namespace types

struct PerChip {
  Set on_310p, on_910b, on_950;

  Set On(const Chip& chip) const {
    return chip.arch == Arch::k310P ? on_310p : chip.arch == Arch::k910B ? on_910b : on_950;
  }
};

constexpr PerChip Everywhere(Set set) { return {set, set, set}; }

// Each fails with the types or modes that the chip does have.
void RequireIn(Set types, const Chip& chip, Type type);
void RequireType(const Chip& chip, Op op, Type type, bool by_count);
void RequireCast(const Chip& chip, Type from, Type to, Round round);
void RequireAtomicType(const Chip& chip, Type type);

}  // namespace sim
