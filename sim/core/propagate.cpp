#include "propagate.h"

#include "arithmetic.h"
#include "numeric.h"

namespace sim {
namespace {

// A defined 0 decides an And whatever the other bit is, and a defined 1 decides an Or.
Shadows ThroughBitwise(Op op, const Packed& a, const Packed& b) {
  Shadows result;
  const auto add = [&](const Packed& one, const Packed& other) {
    for (size_t at = one.shadows.begin(); at < one.shadows.end(); ++at) {
      const uint8_t deciding =
          (op == Op::kAnd ? ~other.bytes[at] : other.bytes[at]) & ~other.shadows[at].bits;
      result.Add(at, {static_cast<uint8_t>(one.shadows[at].bits & ~deciding), one.shadows[at].cause});
    }
  };
  add(a, b);
  add(b, a);
  return result;
}

// The undefined bits are shifted as the value's are.
Shadows ThroughShift(const Core& core, const VectorCall& call, const Shadows& source) {
  const uint32_t width = BitsOf(call.dst.type) / 8;
  Shadows result;
  source.ForEachLane(8 * width, [&](size_t lane, Cause cause) {
    uint8_t bits[sizeof(uint64_t)];
    for (uint32_t i = 0; i < width; ++i) bits[i] = source[lane * width + i].bits;
    Compute(core, call, 1, bits, nullptr, nullptr, bits);
    for (uint32_t i = 0; i < width; ++i) result.Add(lane * width + i, {bits[i], cause});
  });
  return result;
}

}  // namespace

Shadows Propagate(const Core& core, const VectorCall& call, const Packed& src0, const Packed& src1,
                  const Packed& old) {
  if (!src0.shadows.any() && !src1.shadows.any() && !old.shadows.any()) return {};
  if (call.op == Op::kCopy || call.op == Op::kNot) return src0.shadows;
  if ((call.op == Op::kAnd || call.op == Op::kOr) && src1.bytes) return ThroughBitwise(call.op, src0, src1);
  if ((call.op == Op::kShiftLeft || call.op == Op::kShiftRight) && !src1.bytes)
    return ThroughShift(core, call, src0.shadows);
  // A float cannot be cleared this way, since it may be NaN.
  if (call.op == Op::kMuls && !IsFloat(call.dst.type) && DecodeInteger(call.dst.type, call.scalar) == 0)
    return {};

  Shadows result;
  const auto spoil = [&](size_t lane, Cause cause) { result.SpoilLane(lane, BitsOf(call.dst.type), cause); };
  if (src0.bytes) src0.shadows.ForEachLane(BitsOf(call.src0.type), spoil);
  if (src1.bytes) src1.shadows.ForEachLane(BitsOf(call.src1.type), spoil);
  old.shadows.ForEachLane(BitsOf(call.dst.type), spoil);
  return result;
}

}  // namespace sim
