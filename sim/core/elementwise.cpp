// The rules of the elementwise calls, and their way through UB.
#include "arithmetic.h"
#include "numeric.h"
#include "overlap.h"
#include "propagate.h"
#include "sets.h"
#include "support.h"

namespace sim::runtime {
namespace {

bool MayAccumulate(const VectorCall& call) {
  return Has(SetOf(Op::kAdd, Op::kSub, Op::kMul, Op::kMax, Op::kMin), call.op) &&
         Has(kF16 | kF32 | kI32, call.dst.type) &&
         (call.src1.repeat_stride == 0 || call.dst.repeat_stride == 0);
}

Core& EnterTyped(const VectorCall& call) {
  const Type from = call.src0.type, to = call.dst.type;
  if (call.op == Op::kCast) {
    Core& core = Enter("Cast", call.site);
    RequireCast(core.chip, from, to, static_cast<Round>(call.mode));
    if (from == Type::kInt32 && to == Type::kHalf && !core.modes.deq_scale) {
      Fail(rule::kArgument, "int32_t to half needs SetDeqScale first");
    }
    return core;
  }
  Core& core = EnterVector(call, to);
  if (from != to && from != Type::kNone &&
      !(ReadsDestination(call.op) && from == Type::kHalf && to == Type::kFloat)) {
    Fail(rule::kUnsupported, "its source cannot be %s when dst is %s", NameOf(from), NameOf(to));
  }
  if (call.op == Op::kShiftLeft || call.op == Op::kShiftRight) {
    RequireRange(rule::kArgument, "the shift", DecodeInteger(to, call.scalar), 0,
                 core.chip.arch == Arch::k950 ? INT64_MAX : BitsOf(to));
  }
  if (call.op == Op::kDiv && to != Type::kFloat && IsExact(static_cast<Division>(call.mode))) {
    Fail(rule::kUnsupported, "the exact algorithms take only float");
  }
  return core;
}

// `scalar_cause` is that of a scalar that was taken from a tensor.
void Execute(Core& core, const VectorCall& call, const Lanes& lanes, Cause scalar_cause = kDefined) {
  static std::vector<uint8_t> scratch[4];
  Packed src0, src1, old;
  src0.bytes = LoadPacked(core, call.src0, lanes, scratch[0], src0.shadows);
  src1.bytes = LoadPacked(core, call.src1, lanes, scratch[1], src1.shadows);
  if (ReadsDestination(call.op)) old.bytes = LoadPacked(core, call.dst, lanes, scratch[2], old.shadows);
  const size_t bytes = lanes.size() * BitsOf(call.dst.type) / 8;
  std::vector<uint8_t>& result = scratch[3];
  result.resize(std::max(result.size(), bytes));
  Compute(core, call, lanes.size(), src0.bytes, src1.bytes, old.bytes, result.data());
  Shadows shadows = Propagate(core, call, src0, src1, old);
  shadows.Spoil(0, bytes, scalar_cause);
  StorePacked(core, call.dst, lanes, result.data(), shadows);
}

Overlap AllowedOverlap(const VectorCall& call) {
  if (BitsOf(call.dst.type) <= BitsOf(call.src0.type)) return Overlap::kInPlace;
  // The pages of Axpy and MulAddDst rule out any overlap from half to float.
  return call.op == Op::kCast ? Overlap::kWidening : Overlap::kNever;
}

}  // namespace

void Elementwise(const VectorCall& given) {
  VectorCall call = WithDenseStrides(given);
  Core& core = EnterTyped(call);
  const int64_t max_block_stride = call.src1.type == Type::kNone ? kMax16Bits : kMax8Bits;
  const int64_t max_repeat_stride = call.op == Op::kCopy ? kMax12Bits : kMax8Bits;
  RequireStrided(core, call.dst, "dst", max_block_stride, max_repeat_stride);
  RequireStrided(core, call.src0, "src0", max_block_stride, max_repeat_stride);
  RequireStrided(core, call.src1, "src1", max_block_stride, max_repeat_stride);
  const Lanes lanes(core, call);
  if ((call.dst.type == Type::kInt4 || call.src0.type == Type::kInt4) && !lanes.ComesIn(2)) {
    Fail(rule::kMask, "int4b_t elements must come in whole bytes");
  }
  if (!IssueVector(core, call, lanes)) return;

  if (call.op == Op::kDuplicate && call.src0.type != Type::kNone) {
    const uint32_t width = BitsOf(call.src0.type) / 8;
    Shadows shadows;
    std::memcpy(&call.scalar, core.Read(call.src0.ref, 0, width, shadows), width);
    call.src0 = {};
    return Execute(core, call, lanes, shadows.Of(0, width));
  }
  const Overlap allowed = AllowedOverlap(call);
  CheckOverlap(core, call.dst, lanes, call.src0, lanes, "src0", allowed);
  if (ReadsDestination(call.op)) {
    CheckOverlap(core, call.dst, lanes, call.dst, lanes, "dst", Overlap::kInPlace);
  }
  if (!CheckOverlap(core, call.dst, lanes, call.src1, lanes, "src1",
                    MayAccumulate(call) ? Overlap::kAccumulate : allowed)) {
    return Execute(core, call, lanes);
  }
  for (uint32_t repeat = 0; repeat < lanes.repeats(); ++repeat) {
    Execute(core, call, lanes.Only(repeat));
    for (Operand* operand : {&call.dst, &call.src0, &call.src1}) {
      operand->ref.address += operand->repeat_stride * kBlockBytes;
    }
  }
}

}  // namespace sim::runtime
