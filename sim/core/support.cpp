#include "support.h"

#include <iterator>

#include "rules.h"
#include "sets.h"

namespace sim {
namespace {

using namespace types;

struct Types {
  PerChip always;
  Set by_count_on_950 = 0;
};

// 950's arithmetic on 64-bit and complex numbers, and its integer Div and reductions, are left out.
Types TypesOf(Op op) {
  switch (op) {
      // clang-format off
    case Op::kCopyIn: case Op::kCopyOut: case Op::kCopyUb:
      return {{kMovable | kInts8 | kInts64, kMovable | kInts8 | kInts64 | kBf16,
               kMovable | kBytes | kInts64 | kBf16 | kBool}};
    case Op::kAdd: case Op::kSub: case Op::kMax: case Op::kMin:
      return {{kArithmetic, kArithmetic, kMovable | kBf16}, kInts8};
    case Op::kMul:
      return {{kArithmetic, kArithmetic, kMovable | kBf16}};
    case Op::kAdds: case Op::kMaxs: case Op::kMins:
      return {{kArithmetic, kArithmetic, kArithmetic | kBf16}, kInts8};
    case Op::kMuls:
      return {{kArithmetic, kArithmetic, kArithmetic | kBf16}};
    case Op::kAxpy: case Op::kFusedMulAdd:
      return {{kFloats, kFloats, kFloats | kBf16}};
    case Op::kAbs:
      return {{kFloats, kFloats, kArithmetic}, kI8};
    case Op::kRelu:
      return {{kFloats | kI32, kFloats | kI32, kFloats | kI32}};
    case Op::kAnd: case Op::kOr: case Op::kNot:
      return {{kInts16, kInts16, kInts16 | kInts32}, kInts8};
    case Op::kShiftLeft: case Op::kShiftRight:
      return {{0, kInts16 | kInts32, kInts16 | kInts32}, kInts8};
    case Op::kDuplicate:
      return {{kMovable | kBf16, kMovable | kBf16, kMovable | kBf16}, kBytes | kInts64 | kBool};
    case Op::kCopy:
      return {{0, kMovable | kBf16, kMovable | kBf16 | kInts64}, kBytes};
    case Op::kBrcb:
      return {{kMovable, kMovable | kBf16, kMovable | kBf16 | kInts8 | kInts64}};
    case Op::kCreateVecIndex:
      return {{kArithmetic, kArithmetic, kArithmetic}, kI8};
    case Op::kCompare: case Op::kCompareScalar:
      return {{kFloats, kFloats | kI32, kMovable | kBf16}, kInts8};
    case Op::kSelect:
      return {{kFloats, kFloats, kMovable | kBf16}, kInts8 | kInts64};
    case Op::kGather:
      return {{kMovable, kMovable | kBf16, kMovable | kBf16 | kInts64}, kInts8};
    case Op::kGatherb:
      return {{0, kU16 | kU32, kMovable | kBf16 | kInts8 | kInts64}};
    case Op::kGatherMask:
      return {{kMovable, kMovable | kBf16, kMovable | kBf16 | kInts8}};
    case Op::kTranspose:
      return {{kInts16 | kF16, kInts16 | kF16, kInts16 | kF16}};
    case Op::kTransDataTo5HD:
      return {{kMovable | kInts8, kMovable | kInts8, kMovable | kInts8 | kBf16}};
    default:
      return {{kFloats, kFloats, kFloats}};
      // clang-format on
  }
}

// int32_t to half ignores the mode.
constexpr Set kAny = kFive | kNone | kOdd;

struct CastRow {
  Set from, to;
  PerChip modes;
};

// clang-format off
constexpr CastRow kCasts[] = {
    // from         to                  310P               910B                  950
    {kF32,          kF32,              {0,                 kFive,                kFive}},
    {kF32,          kF16,              {kNone | kOdd,      kFive | kNone | kOdd, kFive | kNone | kOdd}},
    {kF32,          kBf16,             {0,                 kFive,                kFive}},
    {kF32,          kFp8,              {0,                 0,                    kRint}},
    {kF32 | kF16,   kHif8,             {0,                 0,                    kRound}},
    {kF32,          kI16 | kI64,       {0,                 kFive,                kFive}},
    {kF32 | kF16,   kI32,              {kFive,             kFive,                kFive}},
    {kF16,          kF32,              {kNone,             kNone,                kNone}},
    {kF16,          kBf16,             {0,                 0,                    kFive}},
    {kF16,          kI16,              {kRint,             kFive,                kFive}},
    {kF16,          kInts8,            {kDirected | kNone, kFive | kNone,        kFive}},
    {kF16,          kI4,               {kNone,             kFive | kNone,        kFive}},
    {kBf16,         kF32,              {0,                 kNone,                kNone}},
    {kBf16,         kF16,              {0,                 0,                    kFive}},
    {kBf16,         kI32,              {0,                 kFive,                kFive}},
    {kFp8 | kHif8,  kF32,              {0,                 0,                    kNone}},
    {kHif8,         kF16,              {0,                 0,                    kNone}},
    {kI4,           kF16,              {0,                 kNone,                kNone}},
    {kI4,           kI16 | kBf16,      {0,                 0,                    kNone}},
    {kInts8,        kF16,              {kNone,             kNone,                kNone}},
    {kI8,           kI16 | kI32,       {0,                 0,                    kNone}},
    {kU8,           kU16 | kU32,       {0,                 0,                    kNone}},
    {kI16,          kF16,              {kNone,             kFive | kNone,        kFive}},
    {kI16,          kF32,              {0,                 kNone,                kNone}},
    {kI16,          kI4 | kI32,        {0,                 0,                    kNone}},
    {kInts16,       kU8 | kU32,        {0,                 0,                    kNone}},
    {kI32,          kF32,              {kNone,             kFive | kNone,        kFive}},
    {kI32,          kF16,              {kAny,              kAny,                 kAny}},
    {kI32,          kI16,              {kNone,             kNone,                kNone}},
    {kI32,          kI64,              {0,                 kNone,                kNone}},
    {kInts32,       kU8 | kU16,        {0,                 0,                    kNone}},
    {kU32,          kI16,              {0,                 0,                    kNone}},
    {kI64,          kI32,              {0,                 kNone,                kNone}},
    {kI64,          kF32,              {0,                 kFive,                kFive}},
};
// clang-format on

const char* NameOf(Round round) {
  constexpr const char* kNames[] = {"CAST_NONE",  "CAST_RINT",  "CAST_FLOOR", "CAST_CEIL",
                                    "CAST_ROUND", "CAST_TRUNC", "CAST_ODD",   "CAST_HYBRID"};
  return static_cast<size_t>(round) < std::size(kNames) ? kNames[static_cast<int>(round)] : "an unknown mode";
}

template <typename Enum>
std::string List(Set set) {
  std::string names;
  for (; set; set &= set - 1) {
    names += (names.empty() ? "" : ", ") + std::string(NameOf(static_cast<Enum>(__builtin_ctzll(set))));
  }
  return names;
}

}  // namespace

void RequireIn(Set types, const Chip& chip, Type type) {
  if (!types) Fail(rule::kUnsupported, "%s lacks it", chip.family);
  if (!Has(types, type)) {
    Fail(rule::kUnsupported, "on %s it takes %s, not %s", chip.family, List<Type>(types).c_str(),
         NameOf(type));
  }
}

void RequireType(const Chip& chip, Op op, Type type, bool by_count) {
  const Types types = TypesOf(op);
  RequireIn(types.always.On(chip) | (by_count && chip.arch == Arch::k950 ? types.by_count_on_950 : 0), chip,
            type);
}

void RequireAtomicType(const Chip& chip, Type type) {
  RequireIn(PerChip{kFloats | kI16, kArithmetic | kI8 | kBf16, kArithmetic | kI8 | kBf16}.On(chip), chip,
            type);
}

void RequireCast(const Chip& chip, Type from, Type to, Round round) {
  Set modes = 0;
  for (const CastRow& row : kCasts) {
    if (Has(row.from, from) && Has(row.to, to)) modes = row.modes.On(chip);
  }
  if (!modes) Fail(rule::kUnsupported, "%s has no cast from %s to %s", chip.family, NameOf(from), NameOf(to));
  if (!Has(modes, round)) {
    Fail(rule::kUnsupported, "on %s, %s to %s takes %s, not %s", chip.family, NameOf(from), NameOf(to),
         List<Round>(modes).c_str(), NameOf(round));
  }
}

}  // namespace sim
