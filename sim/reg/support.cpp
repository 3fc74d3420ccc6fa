// Source: each call's page in CANN 9.1's API reference, without the 64-bit, 4-bit float and complex types.
#include "support.h"

#include "core/numeric.h"

namespace sim::reg {
namespace {

template <typename... Enums>
constexpr uint32_t SetOf(Enums... members) {
  return (0u | ... | (1u << static_cast<int>(members)));
}

template <typename Enum>
constexpr bool Has(uint32_t set, Enum member) {
  return static_cast<unsigned>(member) < 32 && set >> static_cast<int>(member) & 1;
}

constexpr Type kI4 = Type::kInt4, kI8 = Type::kInt8, kU8 = Type::kUint8, kI16 = Type::kInt16,
               kU16 = Type::kUint16, kI32 = Type::kInt32, kU32 = Type::kUint32, kF16 = Type::kHalf,
               kBF16 = Type::kBfloat16, kF32 = Type::kFloat, kE4M3 = Type::kFloat8E4M3,
               kE5M2 = Type::kFloat8E5M2, kHiF8 = Type::kHifloat8;

constexpr uint32_t kIeee = SetOf(kF16, kF32);
constexpr uint32_t kFloats = kIeee | SetOf(kBF16);
constexpr uint32_t kSigned = SetOf(kI8, kI16, kI32), kUnsigned = SetOf(kU8, kU16, kU32);
constexpr uint32_t kIntegers = kSigned | kUnsigned;
constexpr uint32_t kWideIntegers = kIntegers & ~SetOf(kI8, kU8);
constexpr uint32_t kNumbers = kIntegers | kFloats;
constexpr uint32_t kBool = SetOf(Type::kBool);
constexpr uint32_t kAny = kNumbers | kBool | SetOf(kI4, kE4M3, kE5M2, kHiF8);

uint32_t TypesOf(Form form) {
  switch (form.opcode) {
    case Opcode::kAdd:
    case Opcode::kAdds:
    case Opcode::kSub:
    case Opcode::kMax:
    case Opcode::kMaxs:
    case Opcode::kMin:
    case Opcode::kMins:
    case Opcode::kCompare:
    case Opcode::kCompares:
    case Opcode::kScatter:
      return kNumbers;
    case Opcode::kMul:
    case Opcode::kMulAddDst:
      return kWideIntegers | kFloats;
    case Opcode::kMuls:
      return kWideIntegers | kIeee;
    case Opcode::kDiv:
      return form.mode & kRoundsCorrectly ? SetOf(kF32) : kIeee;
    case Opcode::kAxpy:
    case Opcode::kExp:
    case Opcode::kPairReduceElem:
      return kIeee;
    case Opcode::kMulDstAdd:
    case Opcode::kTruncate:
      return kFloats;
    case Opcode::kAbs:
    case Opcode::kNeg:
    case Opcode::kArange:
      return kSigned | kIeee;
    case Opcode::kRelu:
      return SetOf(kI32) | kIeee;
    case Opcode::kAnd:
    case Opcode::kOr:
    case Opcode::kXor:
      return kIntegers | kBool;
    case Opcode::kNot:
      return kIntegers | kIeee;
    case Opcode::kShiftLeft:
    case Opcode::kShiftRight:
    case Opcode::kShiftLefts:
    case Opcode::kShiftRights:
      return kIntegers;
    case Opcode::kReduce:
    case Opcode::kReduceDataBlock:
      return kIeee |
             (static_cast<Reduction>(form.mode) == Reduction::SUM ? SetOf(kI32, kU32) : kWideIntegers);
    case Opcode::kMove:
    case Opcode::kSelect:
    case Opcode::kInterleave:
    case Opcode::kDeInterleave:
      return kNumbers | kBool;
    case Opcode::kPack:
      return SetOf(kU8, kU16) | kBool;
    case Opcode::kUnPack:
      return kWideIntegers | kBool;
    case Opcode::kGather:
      return kNumbers;
    default:
      return kAny;
  }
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
  const Opcode opcode = form.opcode;
  return form.merge == Merge::MERGING &&
         (opcode == Opcode::kAdd || opcode == Opcode::kMax || opcode == Opcode::kMin ||
          opcode == Opcode::kDuplicate || opcode == Opcode::kMove);
}

constexpr uint32_t kFiveRoundings =
    SetOf(Round::kNearestEven, Round::kFloor, Round::kCeil, Round::kNearestAway, Round::kTruncate);

struct CastRule {
  Type from;
  uint32_t to;
  uint32_t roundings;  // None if the result is exact or an integer's: the trait's RoundMode is then ignored.
  bool has_sat_mode;
};

constexpr CastRule kCasts[] = {
    {kF16, SetOf(kI4, kI8, kU8, kI16), kFiveRoundings, true},
    {kF16, SetOf(kI32, kBF16), kFiveRoundings, false},
    {kF16, SetOf(kHiF8), SetOf(Round::kNearestAway), true},  // CAST_HYBRID is not simulated.
    {kF16, SetOf(kF32), 0, false},
    {kBF16, SetOf(kI32, kF16), kFiveRoundings, true},
    {kBF16, SetOf(kF32), 0, false},
    {kF32, SetOf(kI16, kI32, kBF16), kFiveRoundings, true},
    {kF32, SetOf(kF16), kFiveRoundings | SetOf(Round::kOdd), true},
    {kF32, SetOf(kE4M3, kE5M2), SetOf(Round::kNearestEven), true},
    {kF32, SetOf(kHiF8), SetOf(Round::kNearestAway), true},
    {kHiF8, SetOf(kF16, kF32), 0, false},
    {kE4M3, SetOf(kF32), 0, false},
    {kE5M2, SetOf(kF32), 0, false},
    {kI4, SetOf(kF16, kBF16, kI16), 0, false},
    {kI8, SetOf(kF16, kI16, kI32), 0, false},
    {kU8, SetOf(kF16, kU16, kU32), 0, false},
    {kI16, SetOf(kF16), kFiveRoundings, false},
    {kI16, SetOf(kF32, kI32, kU32), 0, false},
    {kI16, SetOf(kI4, kU8), 0, true},
    {kU16, SetOf(kU8), 0, true},
    {kU16, SetOf(kU32), 0, false},
    {kI32, SetOf(kF32), kFiveRoundings, false},
    {kI32, SetOf(kU8, kI16, kU16), 0, true},
    {kU32, SetOf(kU8, kI16, kU16), 0, true},
};

const CastRule* FindCast(Type from, Type to) {
  for (const CastRule& rule : kCasts) {
    if (rule.from == from && Has(rule.to, to)) return &rule;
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
  if (form.opcode == Opcode::kTruncate && !Has(kFiveRoundings, form.mode)) return " with this RoundMode";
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
