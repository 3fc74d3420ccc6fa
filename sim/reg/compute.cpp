// The calls that compute each lane from the same lane of their sources.
#include "core/numeric.h"
#include "lanes.h"

namespace sim::reg {
namespace {

// Sources as numbers: floats for the float types, else 64-bit integers. `c` is the destination's old value.
template <typename Number>
struct Operands {
  uint32_t count;
  Number a[kBytes], b[kBytes], c[kBytes];

  // Leaves the results in `a`.
  template <typename Formula>
  void Apply(Formula formula) {
    for (uint32_t i = 0; i < count; ++i) a[i] = formula(a[i], b[i]);
  }
};

bool ReadsDestination(Opcode opcode) {
  return opcode == Opcode::kMulAddDst || opcode == Opcode::kMulDstAdd || opcode == Opcode::kAxpy;
}

bool IsComparison(Opcode opcode) { return opcode == Opcode::kCompare || opcode == Opcode::kCompares; }

// Each lane's verdict goes to its lowest mask bit.
template <typename Number>
void Compare(Form form, const Operands<Number>& x, uint8_t* bits) {
  std::memset(bits, 0, kBytes);
  for (uint32_t i = 0; i < x.count; ++i) bits[i * WidthOf(form.type)] = Holds(form.mode, x.a[i], x.b[i]);
}

float Flushed(Form form, float value) {
  return form.mode & kKeepsSubnormals ? value : FlushSubnormal(form.type, value);
}

float Divide(Form form, float a, float b) {
  const auto flush = [&](float value) { return Flushed(form, value); };
  a = flush(a), b = flush(b);
  if (form.mode & kRoundsCorrectly) return flush(a / b);
  if (form.type == Type::kFloat) return flush(DivideWithinOneUlp(a, b));
  const auto rounded = [&](Round round) {
    return DecodeFloat(form.type, EncodeFloat(form.type, a / b, round, false));
  };
  const float nearest = rounded(Round::kNearestEven), below = rounded(Round::kFloor),
              above = rounded(Round::kCeil);
  return flush(std::isinf(below) || std::isinf(above) ? nearest : nearest == below ? above : below);
}

// Rounds once. For a 16-bit type the result is rounded to odd, which keeps the later narrowing correct.
void MultiplyAdd(Type type, const float* factor, const float* other, const float* addend,
                 Operands<float>& x) {
  if (type == Type::kFloat) {
    for (uint32_t i = 0; i < x.count; ++i) x.a[i] = std::fma(factor[i], other[i], addend[i]);
    return;
  }
  for (uint32_t i = 0; i < x.count; ++i) {
    const double sum = static_cast<double>(factor[i]) * other[i] + addend[i];
    x.a[i] = BitCast<float>(EncodeFloat(Type::kFloat, sum, Round::kOdd, false));
  }
}

void ApplyOwn(Form form, Operands<float>& x) {
  switch (form.opcode) {
    case Opcode::kMul:
    case Opcode::kMuls:
      return x.Apply([](float a, float b) { return a * b; });
    case Opcode::kDiv:
      return x.Apply([=](float a, float b) { return Divide(form, a, b); });
    case Opcode::kExp:
      return x.Apply([=](float a, float) { return Flushed(form, std::exp(a)); });
    case Opcode::kExpSub:
      return x.Apply([=](float a, float b) { return Flushed(form, std::exp(a - b)); });
    case Opcode::kSqrt:
      return x.Apply([=](float a, float) { return std::sqrt(Flushed(form, a)); });
    case Opcode::kLn:
      return x.Apply([=](float a, float) { return std::log(Flushed(form, a)); });
    case Opcode::kLog2:
      return x.Apply([=](float a, float) { return std::log2(Flushed(form, a)); });
    case Opcode::kLog10:
      return x.Apply([=](float a, float) { return std::log10(Flushed(form, a)); });
    case Opcode::kLeakyRelu:
    case Opcode::kPrelu:
      return x.Apply([](float a, float b) { return a > 0 ? a : a * b; });
    case Opcode::kAbsSub:
      return x.Apply([](float a, float b) { return std::fabs(a - b); });
    case Opcode::kTruncate:
      return x.Apply([=](float a, float) { return RoundToWhole(a, static_cast<Round>(form.mode)); });
    case Opcode::kMulDstAdd:
      return MultiplyAdd(form.type, x.c, x.a, x.b, x);
    default:  // MulAddDst and Axpy.
      return MultiplyAdd(form.type, x.a, x.b, x.c, x);
  }
}

void ApplyOwn(Form form, Operands<int64_t>& x) {
  const int64_t bits = BitsOf(form.type);
  const int64_t sign = IsSigned(form.type) ? int64_t{1} << (bits - 1) : 0;
  switch (form.opcode) {
    case Opcode::kShiftLeft:
    case Opcode::kShiftLefts:  // CANN's reference says that a signed value keeps its sign bit.
      return x.Apply(
          [=](uint64_t a, uint64_t b) { return b > uint64_t(bits) ? 0 : (a << b & ~sign) | (a & sign); });
    case Opcode::kShiftRight:
    case Opcode::kShiftRights:
      return x.Apply([](int64_t a, uint64_t b) { return a >> std::min<uint64_t>(b, 63); });
    case Opcode::kMulAddDst:
      for (uint32_t i = 0; i < x.count; ++i) x.a[i] = uint64_t(x.a[i]) * x.b[i] + x.c[i];
      return;
    default:  // Mul and Muls, which always wrap.
      return x.Apply([](uint64_t a, uint64_t b) { return a * b; });
  }
}

// What floats and integers share. Any other call goes on to the type's own formulas.
template <typename Number>
void Apply(Form form, Operands<Number>& x) {
  switch (form.opcode) {
    case Opcode::kAdd:
    case Opcode::kAdds:
      return x.Apply([](Number a, Number b) { return a + b; });
    case Opcode::kSub:
      return x.Apply([](Number a, Number b) { return a - b; });
    case Opcode::kMax:
    case Opcode::kMaxs:
      return x.Apply([](Number a, Number b) { return Maximum(a, b); });
    case Opcode::kMin:
    case Opcode::kMins:
      return x.Apply([](Number a, Number b) { return Minimum(a, b); });
    case Opcode::kNeg:
      return x.Apply([](Number a, Number) { return -a; });
    case Opcode::kAbs:
      return x.Apply([](Number a, Number) { return std::abs(a); });
    case Opcode::kRelu:
      return x.Apply([](Number a, Number) { return a <= 0 ? 0 : a; });
    case Opcode::kArange:
      for (uint32_t i = 0; i < x.count; ++i) x.a[i] = x.b[i] + (form.mode ? x.count - 1 - i : i);
      return;
    default:
      return ApplyOwn(form, x);
  }
}

void ComputeFloats(Form form, const Vector& a, const Vector& b, const Vector& c, uint8_t* result) {
  Operands<float> x;
  x.count = kBytes / WidthOf(form.type);
  DecodeFloats(form.type, a.bytes, x.count, x.a);
  DecodeFloats(form.type, b.bytes, x.count, x.b);
  if (ReadsDestination(form.opcode)) DecodeFloats(form.type, c.bytes, x.count, x.c);
  if (IsComparison(form.opcode)) return Compare(form, x, result);
  Apply(form, x);
  const bool saturates = form.opcode != Opcode::kMul && SaturatesArithmetic(form.type);
  EncodeFloats(form.type, x.a, x.count, Round::kNearestEven, saturates, result);
}

void ComputeIntegers(Form form, const Vector& a, const Vector& b, const Vector& c, uint8_t* result) {
  Operands<int64_t> x;
  x.count = kBytes / WidthOf(form.type);
  DecodeIntegers(form.type, a.bytes, x.count, x.a);
  DecodeIntegers(form.source_type, b.bytes, x.count, x.b);
  if (ReadsDestination(form.opcode)) DecodeIntegers(form.type, c.bytes, x.count, x.c);
  if (IsComparison(form.opcode)) return Compare(form, x, result);
  Apply(form, x);
  const bool sums =
      form.opcode == Opcode::kAdd || form.opcode == Opcode::kAdds || form.opcode == Opcode::kSub;
  if (sums && ControlHas(control::kSaturateIntegers))
    x.Apply([=](int64_t sum, int64_t) { return ClampInteger(form.type, sum); });
  EncodeIntegers(form.type, x.a, x.count, result);
}

void ComputeBytes(Form form, const Vector& a, const Vector& b, const Vector& c, uint8_t* result) {
  const auto bitwise = [&](auto formula) {
    for (uint32_t i = 0; i < kBytes; ++i) result[i] = formula(a.bytes[i], b.bytes[i]);
  };
  switch (form.opcode) {
    case Opcode::kAnd:
      return bitwise([](uint8_t p, uint8_t q) { return p & q; });
    case Opcode::kOr:
      return bitwise([](uint8_t p, uint8_t q) { return p | q; });
    case Opcode::kXor:
      return bitwise([](uint8_t p, uint8_t q) { return p ^ q; });
    case Opcode::kNot:
      return bitwise([](uint8_t p, uint8_t) { return ~p; });
    case Opcode::kMove:
    case Opcode::kDuplicate:
      return bitwise([](uint8_t p, uint8_t) { return p; });
    default:
      return (IsFloat(form.type) ? ComputeFloats : ComputeIntegers)(form, a, b, c, result);
  }
}

void Propagate(Form form, const Vector& a, const Vector& b, const Vector& c, uint8_t* undefined) {
  for (uint32_t i = 0; i < kBytes; ++i)
    undefined[i] = std::max({a.undefined[i], b.undefined[i], c.undefined[i]});
  const uint32_t width = WidthOf(form.type);
  if (form.opcode == Opcode::kShiftLeft || form.opcode == Opcode::kShiftRight) {
    for (uint32_t top = width - 1; top < kBytes; top += width) {
      if (b.bytes[top] & 0x80 && !undefined[top]) undefined[top] = kNegativeShift;
    }
  }
  if (!Any(undefined, kBytes)) return;
  switch (form.opcode) {
    case Opcode::kAnd:
    case Opcode::kOr: {
      // A defined byte of zeros decides an And, and one of ones an Or. A mask has only the lowest bit.
      const uint8_t bits = form.type == Type::kBool ? 1 : 0xFF,
                    deciding = form.opcode == Opcode::kOr ? bits : 0;
      const auto decides = [&](const Vector& source, uint32_t i) {
        return !source.undefined[i] && (source.bytes[i] & bits) == deciding;
      };
      for (uint32_t i = 0; i < kBytes; ++i) {
        if (decides(a, i) || decides(b, i)) undefined[i] = kDefined;
      }
      return;
    }
    case Opcode::kXor:
    case Opcode::kNot:
    case Opcode::kMove:
    case Opcode::kDuplicate:
      return;  // Each byte depends on its own sources alone.
    default:
      return WithWidth(width, [&](auto zero) {
        auto* lanes = Lanes<decltype(zero)>(undefined);
        for (uint32_t i = 0; i < kBytes / sizeof zero; ++i) lanes[i] = Spread(lanes[i]);
      });
  }
}

void Execute(Form form, Vector& dst, const Vector& a, const Vector& b, const Vector* mask) {
  const Vector& c = ReadsDestination(form.opcode) ? ValueOf(dst) : a;
  Vector result;
  ComputeBytes(form, a, b, c, result.bytes);
  Propagate(form, a, b, c, result.undefined);
  result.ancestry = a.ancestry | b.ancestry | c.ancestry;
  AssignMasked(form, dst, result, mask);
}

}  // namespace

void Compute(Form form, Vector& dst, const Vector& a, const Vector& b, const Vector* mask, Site site) {
  if (Issue(form, site)) Execute(form, dst, ValueOf(a), ValueOf(b), mask);
}

void Compute(Form form, Vector& dst, const Vector& a, uint64_t scalar, const Vector* mask, Site site) {
  if (!Issue(form, site)) return;
  if (form.opcode == Opcode::kShiftLefts || form.opcode == Opcode::kShiftRights) {
    if (static_cast<int64_t>(scalar) < 0) Fail(rule::kArgument, "a shift by a negative amount is undefined");
    scalar = std::min<uint64_t>(scalar, 64);  // So that it fits any lane.
  }
  Vector b = Zeros();
  WithWidth(WidthOf(form.type),
            [&](auto zero) { std::fill_n(Lanes<decltype(zero)>(b.bytes), kBytes / sizeof zero, scalar); });
  const bool has_source = form.opcode != Opcode::kDuplicate && form.opcode != Opcode::kArange;
  Execute(form, dst, has_source ? ValueOf(a) : b, b, mask);
}

}  // namespace sim::reg
