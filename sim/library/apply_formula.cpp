// The way of a formula's terms through UB.
#include <cstring>

#include "core/numeric.h"
#include "core/overlap.h"
#include "formulas.h"
#include "step.h"

namespace sim::runtime {
namespace {

constexpr const char* kTermNames[] = {"src0", "src1", "src2"};

// As many elements as there are lanes, or one that stands for all.
Elements LoadTerm(Core& core, const Term& term, const Lanes& lanes) {
  Elements elements(term.kind == Term::kAbsent ? Type::kUint8 : term.operand.type,
                    term.kind == Term::kTensor ? lanes.size() : 1);
  std::vector<uint8_t> scratch;
  const void* data = &term.bits;
  if (term.kind == Term::kTensor) data = LoadPacked(core, term.operand, lanes, scratch, elements.shadows);
  if (term.kind == Term::kFirstElement)
    data = core.Read(term.operand.ref, 0, elements.width, elements.shadows);
  std::memcpy(elements.bytes.data(), data, elements.bytes.size());
  return elements;
}

void Evaluate(const Formula& formula, const Elements (&terms)[3], Result& result) {
  const bool exact = formula.of_wholes && !IsFloat(terms[0].type);
  for (size_t i = 0; i < result.size(); ++i) {
    const auto at = [&](int term) { return terms[term].size() > 1 ? i : 0; };
    const auto real = [&](int term) { return terms[term].Number(at(term)); };
    const auto whole = [&](int term) -> Whole {
      const uint64_t bits = terms[term].Bits(at(term));
      return IsSigned(terms[term].type) ? Whole{DecodeInteger(terms[term].type, bits)} : Whole{bits};
    };
    const int unused = formula.traits & Formula::kChooses ? real(2) != 0 : -1;
    Cause cause = kDefined;
    for (int term = 0; term < 3 && !cause; ++term) {
      if (term != unused) cause = terms[term].CauseOf(at(term));
    }
    if (exact) {
      result.SetBits(i, formula.of_wholes(whole(0), whole(1), whole(2), BitsOf(result.type)), cause);
    } else {
      result.SetNumber(i, formula.of_reals(real(0), real(1), real(2)), cause);
    }
  }
}

}  // namespace

void ApplyFormula(const FormulaCall& given) {
  FormulaCall call = given;
  const Formula& formula = FormulaNamed(call.name);
  const Type type = call.terms[0].operand.type;
  LibraryStep step(call.name, call.site, formula.types, type);
  Core& core = step.core;
  if (!Has(formula.results ? formula.results(type) : SetOf(type), call.dst.type)) {
    Fail(rule::kUnsupported, "its source cannot be %s when dst is %s", NameOf(type), NameOf(call.dst.type));
  }
  const auto tensor = [&](int i) {
    return call.terms[i].kind == Term::kTensor ? call.terms[i].operand : Operand{};
  };
  const bool first_is_tensor = call.terms[0].kind == Term::kTensor;
  const VectorCall pass = WithDenseStrides({Op::kLibrary, call.site, call.extent, call.dst,
                                            tensor(!first_is_tensor), tensor(1 + !first_is_tensor)});
  RequireStrided(core, pass.dst, "dst", kMax8Bits, kMax8Bits);
  const Lanes lanes(core, pass);
  for (int i = 0; i < 3; ++i) {
    Operand& operand = call.terms[i].operand;
    if (call.extent.form == Extent::kCount)
      operand.repeat_stride = lanes.per_repeat() * BitsOf(operand.type) / 8 / kBlockBytes;
    RequireStrided(core, tensor(i), kTermNames[i], kMax8Bits, kMax8Bits);
    if (call.terms[i].kind == Term::kFirstElement)
      core.RequireOperand(operand.ref, kTermNames[i], BitsOf(type) / 8);
  }
  if (!IssueVector(core, pass, lanes)) return;

  const Elements terms[] = {LoadTerm(core, call.terms[0], lanes), LoadTerm(core, call.terms[1], lanes),
                            LoadTerm(core, call.terms[2], lanes)};
  step.Touches(pass.dst.ref, lanes.Reach(pass.dst), "dst", true);
  for (int i = 0; i < 3; ++i) {
    if (call.terms[i].kind != Term::kTensor) continue;
    const Operand source = tensor(i);
    const bool in_place = formula.traits & Formula::kInPlace && BitsOf(pass.dst.type) <= BitsOf(source.type);
    CheckOverlap(core, pass.dst, lanes, source, lanes, kTermNames[i],
                 in_place ? Overlap::kInPlace : Overlap::kNever);
    step.Touches(source.ref, lanes.Reach(source), kTermNames[i], false);
  }
  if (formula.traits & Formula::kScratch) step.UseScratch(call.scratch, lanes.size() * BitsOf(type) / 8);
  Result result(core, pass.dst, lanes.size());
  Evaluate(formula, terms, result);
  StorePacked(core, pass.dst, lanes, result.bytes.data(), result.shadows);
}

void ApplyWithScalar(const FormulaCall& call, Op primitive) {
  const bool scalar_first = call.terms[0].kind == Term::kScalar;
  const Term &tensor = call.terms[scalar_first], &scalar = call.terms[!scalar_first];
  if (primitive == Op::kLibrary || scalar.kind != Term::kScalar) return ApplyFormula(call);
  Elementwise({primitive, call.site, call.extent, call.dst, tensor.operand, {}, scalar.bits});
}

}  // namespace sim::runtime
