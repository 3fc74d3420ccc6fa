#include "arithmetic.h"

#include "numeric.h"

namespace sim {
namespace {

// Small enough for the widened operands to stay in the first-level cache.
constexpr size_t kChunk = 512;

template <typename T, typename Formula>
void Map(size_t count, T* a, const T* b, Formula formula) {
  for (size_t i = 0; i < count; ++i) a[i] = formula(a[i], b[i]);
}

// Reciprocal and Rsqrt are documented only as missing a relative error of 1e-3 for half. This is as coarse.
float Coarse(float value) {
  return std::isnan(value) ? value : BitCast<float>(BitCast<uint32_t>(value) & 0xFFFF8000);
}

void Divide(const Core& core, const VectorCall& call, size_t count, float* a, const float* b) {
  const auto mode = core.chip.arch == Arch::k950 ? static_cast<Division>(call.mode) : Division::kExact;
  if (mode == Division::kExact) return Map(count, a, b, [](float x, float y) { return x / y; });
  const Type type = call.dst.type;
  const auto flush = [=](float value) {
    return mode == Division::kFast ? value : FlushSubnormal(type, value);
  };
  Map(count, a, b, [=](float x, float y) {
    if (IsExact(mode)) return flush(flush(x) / flush(y));
    const float quotient = DivideWithinOneUlp(flush(x), flush(y));
    return flush(std::fabs(quotient) > 65504
                     ? quotient
                     : DecodeFloat(type, EncodeFloat(type, quotient, Round::kOdd, false)));
  });
}

// Leaves the result in `a`. A product is rounded before it is added: CANN does not promise a fused one.
void ApplyToFloats(const Core& core, const VectorCall& call, size_t count, float* a, const float* b,
                   const float* old) {
  switch (call.op) {
      // clang-format off
    case Op::kAdd: case Op::kAdds: return Map(count, a, b, [](float x, float y) { return x + y; });
    case Op::kSub:                 return Map(count, a, b, [](float x, float y) { return x - y; });
    case Op::kMul: case Op::kMuls: return Map(count, a, b, [](float x, float y) { return x * y; });
    case Op::kMax: case Op::kMaxs: return Map(count, a, b, [](float x, float y) { return Maximum(x, y); });
    case Op::kMin: case Op::kMins: return Map(count, a, b, [](float x, float y) { return Minimum(x, y); });
    case Op::kLeakyRelu:           return Map(count, a, b, [](float x, float y) { return x < 0 ? x * y : x; });
    case Op::kRelu:                return Map(count, a, a, [](float x, float) { return Maximum(x, 0.0f); });
    case Op::kAbs:                 return Map(count, a, a, [](float x, float) { return std::fabs(x); });
    case Op::kExp:                 return Map(count, a, a, [](float x, float) { return std::exp(x); });
    case Op::kLn:                  return Map(count, a, a, [](float x, float) { return std::log(x); });
    case Op::kSqrt:                return Map(count, a, a, [](float x, float) { return std::sqrt(x); });
    case Op::kRsqrt:               return Map(count, a, a, [](float x, float) { return Coarse(1 / std::sqrt(x)); });
    case Op::kReciprocal:          return Map(count, a, a, [](float x, float) { return Coarse(1 / x); });
    case Op::kDiv:                 return Divide(core, call, count, a, b);
      // clang-format on
    default:
      // FusedMulAdd is src0 * dst + src1; Axpy and MulAddDst are src0 * src1 + dst.
      if (call.op == Op::kFusedMulAdd) std::swap(b, old);
      Map(count, a, b, [](float x, float y) { return x * y; });
      return Map(count, a, old, [](float x, float y) { return x + y; });
  }
}

// Operands have at most 32 bits. Only the product of two unsigned ones needs care to wrap.
void ApplyToIntegers(Op op, size_t count, int64_t* a, const int64_t* b) {
  using Int = int64_t;
  switch (op) {
      // clang-format off
    case Op::kAdd: case Op::kAdds: return Map(count, a, b, [](Int x, Int y) { return x + y; });
    case Op::kSub:                 return Map(count, a, b, [](Int x, Int y) { return x - y; });
    case Op::kMul: case Op::kMuls: return Map(count, a, b, [](uint64_t x, uint64_t y) { return x * y; });
    case Op::kMax: case Op::kMaxs: return Map(count, a, b, [](Int x, Int y) { return std::max(x, y); });
    case Op::kMin: case Op::kMins: return Map(count, a, b, [](Int x, Int y) { return std::min(x, y); });
    case Op::kAnd:                 return Map(count, a, b, [](Int x, Int y) { return x & y; });
    case Op::kOr:                  return Map(count, a, b, [](Int x, Int y) { return x | y; });
    case Op::kShiftLeft:           return Map(count, a, b, [](uint64_t x, Int y) { return x << std::min<Int>(y, 32); });
    case Op::kShiftRight:          return Map(count, a, b, [](Int x, Int y) { return x >> std::min<Int>(y, 32); });
    case Op::kNot:                 return Map(count, a, a, [](Int x, Int) { return ~x; });
    case Op::kAbs:                 return Map(count, a, a, [](Int x, Int) { return std::abs(x); });
    default:                       return Map(count, a, a, [](Int x, Int) { return std::max<Int>(x, 0); });
      // clang-format on
  }
}

const uint8_t* Advance(const uint8_t* data, Type type, size_t elements) {
  return data + elements * BitsOf(type) / 8;
}

void ComputeFloats(const Core& core, const VectorCall& call, size_t count, const uint8_t* src0,
                   const uint8_t* src1, const uint8_t* old, uint8_t* result) {
  const Type from = call.src0.type, to = call.dst.type;
  // On 950 the mode governs arithmetic only for half.
  const bool saturate = core.Saturates(to) && !(core.chip.arch == Arch::k950 && to == Type::kBfloat16);
  float a[kChunk], b[kChunk], c[kChunk];
  if (!src1) std::fill_n(b, std::min(count, kChunk), DecodeFloat(from, call.scalar));
  for (size_t done = 0; done < count; done += kChunk) {
    const size_t size = std::min(kChunk, count - done);
    DecodeFloats(from, Advance(src0, from, done), size, a);
    if (src1) DecodeFloats(from, Advance(src1, from, done), size, b);
    if (old) DecodeFloats(to, Advance(old, to, done), size, c);
    ApplyToFloats(core, call, size, a, b, c);
    EncodeFloats(to, a, size, Round::kNearestEven, saturate, result + done * BitsOf(to) / 8);
  }
}

void ComputeIntegers(const Core& core, const VectorCall& call, size_t count, const uint8_t* src0,
                     const uint8_t* src1, uint8_t* result) {
  const Type type = call.dst.type;
  const bool saturate =
      (core.modes.control & control::kSaturateIntegers) && call.op != Op::kNot && call.op != Op::kShiftLeft;
  int64_t a[kChunk], b[kChunk];
  if (!src1) std::fill_n(b, std::min(count, kChunk), DecodeInteger(type, call.scalar));
  for (size_t done = 0; done < count; done += kChunk) {
    const size_t size = std::min(kChunk, count - done);
    DecodeIntegers(type, Advance(src0, type, done), size, a);
    if (src1) DecodeIntegers(type, Advance(src1, type, done), size, b);
    ApplyToIntegers(call.op, size, a, b);
    if (saturate) Map(size, a, a, [=](int64_t x, int64_t) { return ClampInteger(type, x); });
    EncodeIntegers(type, a, size, result + done * BitsOf(type) / 8);
  }
}

void Dequantize(const Core& core, size_t count, const uint8_t* source, uint8_t* result) {
  const float scale = DecodeFloat(Type::kHalf, *core.modes.deq_scale);
  for (size_t i = 0; i < count; ++i) {
    int32_t value;
    std::memcpy(&value, source + i * sizeof value, sizeof value);
    const uint16_t code = EncodeFloat(Type::kHalf, static_cast<float>(value) * scale, Round::kNearestEven,
                                      core.Saturates(Type::kHalf));
    std::memcpy(result + i * sizeof code, &code, sizeof code);
  }
}

void Cast(const Core& core, const VectorCall& call, size_t count, const uint8_t* source, uint8_t* result) {
  const Type from = call.src0.type, to = call.dst.type;
  if (from == Type::kInt32 && to == Type::kHalf) return Dequantize(core, count, source, result);
  Convert(from, source, count, to, static_cast<Round>(call.mode), core.Saturates(to), result);
  if ((core.modes.control & control::kKeepFloat8Nan) &&
      (to == Type::kFloat8E4M3 || to == Type::kFloat8E5M2)) {
    for (size_t i = 0; i < count; ++i) {
      float value;
      DecodeFloats(from, Advance(source, from, i), 1, &value);
      if (std::isnan(value)) result[i] = FormatOf(to).nan;
    }
  }
}

}  // namespace

void Compute(const Core& core, const VectorCall& call, size_t count, const uint8_t* src0, const uint8_t* src1,
             const uint8_t* old, uint8_t* result) {
  const size_t bytes = count * BitsOf(call.dst.type) / 8;
  switch (call.op) {
    case Op::kCast:
      return Cast(core, call, count, src0, result);
    case Op::kCopy:
      return void(std::memmove(result, src0, bytes));
    case Op::kDuplicate:
      std::memcpy(result, &call.scalar, bytes / count);
      for (size_t filled = bytes / count; filled < bytes; filled *= 2) {
        std::memcpy(result + filled, result, std::min(filled, bytes - filled));
      }
      return;
    default:
      if (IsFloat(call.dst.type)) return ComputeFloats(core, call, count, src0, src1, old, result);
      return ComputeIntegers(core, call, count, src0, src1, result);
  }
}

}  // namespace sim
