// Source: each call's page in CANN 9.1's API reference, without the 64-bit, 4-bit float and complex types.
#include "support.h"

#include "core/numeric.h"
#include "core/sets.h"

namespace sim::reg {
namespace {

constexpr Set kIeee = kF16 | kF32, kFloats = kIeee | kBf16;
constexpr Set kSigned = kI8 | kI16 | kI32, kUnsigned = kU8 | kU16 | kU32;
constexpr Set kIntegers = kSigned | kUnsigned, kWideIntegers = kIntegers & ~(kI8 | kU8);
constexpr Set kNumbers = kIntegers | kFloats;

// Calls, and the types that they take. The calls that are not listed take any.
constexpr std::pair<Set, Set> kTypes[] = {
    {SetOf(Opcode::kAdd, Opcode::kAdds, Opcode::kSub, Opcode::kCompare, Opcode::kCompares), kNumbers},
    {SetOf(Opcode::kMax, Opcode::kMaxs, Opcode::kMin, Opcode::kMins), kNumbers},
    {SetOf(Opcode::kGather, Opcode::kScatter), kNumbers},
    {SetOf(Opcode::kMul, Opcode::kMulAddDst), kWideIntegers | kFloats},
    {SetOf(Opcode::kMuls, Opcode::kReduce, Opcode::kReduceDataBlock), kWideIntegers | kIeee},
    {SetOf(Opcode::kDiv, Opcode::kAxpy, Opcode::kExp, Opcode::kPairReduceElem), kIeee},
    {SetOf(Opcode::kSqrt, Opcode::kLn, Opcode::kLog2, Opcode::kLog10), kIeee},
    {SetOf(Opcode::kLeakyRelu, Opcode::kPrelu, Opcode::kAbsSub), kIeee},
    {SetOf(Opcode::kExpSub), kF32},
    {SetOf(Opcode::kSqueeze), kIntegers | kIeee},
    {SetOf(Opcode::kUnsqueeze), kIntegers},
    {SetOf(Opcode::kHistograms), kU8},
    {SetOf(Opcode::kMulDstAdd, Opcode::kTruncate), kFloats},
    {SetOf(Opcode::kAbs, Opcode::kNeg, Opcode::kArange), kSigned | kIeee},
    {SetOf(Opcode::kRelu), kI32 | kIeee},
    {SetOf(Opcode::kAnd, Opcode::kOr, Opcode::kXor), kIntegers | kBool},
    {SetOf(Opcode::kNot), kIntegers | kIeee},
    {SetOf(Opcode::kShiftLeft, Opcode::kShiftRight, Opcode::kShiftLefts, Opcode::kShiftRights), kIntegers},
    {SetOf(Opcode::kMove, Opcode::kSelect, Opcode::kInterleave, Opcode::kDeInterleave), kNumbers | kBool},
    {SetOf(Opcode::kPack), kU8 | kU16 | kBool},
    {SetOf(Opcode::kUnPack), kWideIntegers | kBool},
};

Set TypesOf(Form form) {
  if (form.opcode == Opcode::kDiv && form.mode & kRoundsCorrectly) return kF32;
  const bool reduces = Has(SetOf(Opcode::kReduce, Opcode::kReduceDataBlock), form.opcode);
  if (reduces && static_cast<Reduction>(form.mode) == Reduction::SUM) return kIeee | kI32 | kU32;
  for (const auto& [calls, types] : kTypes) {
    if (Has(calls, form.opcode)) return types;
  }
  return kNumbers | kBool | kI4 | kFp8 | kHif8;
}

// For the calls that have a second type.
bool SourceFits(Form form) {
  const uint32_t bits = BitsOf(form.type), source_bits = BitsOf(form.source_type);
  const bool both_masks = form.type == Type::kBool && form.source_type == Type::kBool;
  switch (form.opcode) {
    case Opcode::kShiftLeft:
    case Opcode::kShiftRight:
      return Has(kSigned, form.source_type) && source_bits == bits;
    case Opcode::kPack:
      return both_masks ||
             (form.type != Type::kBool && Has(kIntegers, form.source_type) && source_bits == 2 * bits);
    case Opcode::kUnPack:
      return both_masks ||
             (Has(IsSigned(form.type) ? kSigned : kUnsigned, form.source_type) && 2 * source_bits == bits);
    case Opcode::kGather:
    case Opcode::kScatter:  // Mode 1 gathers from a register; an index into UB has at least 16 bits.
      return Has(kUnsigned, form.source_type) && source_bits == (form.mode ? bits : std::max(bits, 16u));
    default:
      return true;
  }
}

bool MergeFits(Form form) {
  if (form.merge == Merge::ZEROING) return form.opcode != Opcode::kMove;
  constexpr Set kMerging = SetOf(Opcode::kAdd, Opcode::kMax, Opcode::kMin, Opcode::kDuplicate, Opcode::kMove);
  return form.merge == Merge::MERGING && Has(kMerging, form.opcode);
}

struct CastRule {
  Set from, to;
  Set roundings;  // None if the result is exact or an integer's: the trait's RoundMode is then ignored.
  bool has_sat_mode;
};

constexpr CastRule kCasts[] = {
    {kF16, kI4 | kI8 | kU8 | kI16, kFive, true},
    {kF16, kI32 | kBf16, kFive, false},
    {kF16 | kF32, kHif8, kRound, true},  // CAST_HYBRID is not simulated.
    {kF16 | kBf16 | kFp8 | kHif8, kF32, 0, false},
    {kBf16, kI32 | kF16, kFive, true},
    {kF32, kI16 | kI32 | kBf16, kFive, true},
    {kF32, kF16, kFive | kOdd, true},
    {kF32, kFp8, kRint, true},
    {kHif8, kF16, 0, false},
    {kI4, kF16 | kBf16 | kI16, 0, false},
    {kI8, kF16 | kI16 | kI32, 0, false},
    {kU8, kF16 | kU16 | kU32, 0, false},
    {kI16, kF16, kFive, false},
    {kI16, kF32 | kI32 | kU32, 0, false},
    {kI16, kI4 | kU8, 0, true},
    {kU16, kU8, 0, true},
    {kU16, kU32, 0, false},
    {kI32, kF32, kFive, false},
    {kI32 | kU32, kU8 | kI16 | kU16, 0, true},
};

const CastRule* FindCast(Type from, Type to) {
  for (const CastRule& rule : kCasts) {
    if (Has(rule.from, from) && Has(rule.to, to)) return &rule;
  }
  return nullptr;
}

const char* CastObjection(Form form) {
  const CastRule* rule = FindCast(form.source_type, form.type);
  if (!rule) return "";
  if (rule->roundings && !Has(rule->roundings, form.mode)) return " with this RoundMode";
  if (rule->has_sat_mode && form.saturation == Saturation::UNKNOWN) return " without a SatMode";
  const auto [narrow, wide] = std::minmax({BitsOf(form.type), BitsOf(form.source_type)});
  const int layout = static_cast<int>(form.layout);
  return narrow != wide && (layout < 0 || layout * narrow >= wide) ? " with this RegLayout" : nullptr;
}

// Null if there is none; otherwise what to say after the call and its types.
const char* Qualification(Form form) {
  if (!Has(TypesOf(form), form.type) || !SourceFits(form)) return "";
  if (!MergeFits(form)) return " with this MaskMergeMode";
  if (form.opcode == Opcode::kTruncate && !Has(kFive, form.mode)) return " with this RoundMode";
  return form.opcode == Opcode::kCast ? CastObjection(form) : nullptr;
}

}  // namespace

const char* NameOf(Opcode opcode) {
#define SIM_REGISTER_CALL(name) #name,
  static constexpr const char* kNames[] = {SIM_REGISTER_CALLS(SIM_REGISTER_CALL)};
#undef SIM_REGISTER_CALL
  return kNames[static_cast<int>(opcode)];
}

std::string Objection(Form form) {
  const char* qualification = Qualification(form);
  if (!qualification) return "";
  const std::string source =
      form.source_type == form.type ? "" : std::string(", ") + NameOf(form.source_type);
  return std::string("the simulated 950 has no register ") + NameOf(form.opcode) + "<" + NameOf(form.type) +
         source + ">" + qualification;
}

bool HasSatMode(Type from, Type to) { return FindCast(from, to)->has_sat_mode; }

}  // namespace sim::reg
