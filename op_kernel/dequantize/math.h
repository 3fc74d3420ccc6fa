// The few operations that derive dequantize's terms, with one spelling for tensors and for 950's registers,
// so that each rule is written once. A result may take the place of an operand.
#pragma once

#include "../common/cast.h"
#include "../common/registers.h"

namespace ms_ops {
namespace range_math {

#if MS_OPS_HAS_REGISTERS

#define MS_OPS_LANEWISE __simd_callee__ inline

using Value = reg::Floats;
using Lanes = reg::MaskReg;

using reg::Add;
using reg::Max;
using reg::Mul;
using reg::Muls;
using reg::Sub;

constexpr reg::DivSpecificMode kExact = {reg::MaskMergeMode::ZEROING, true,
                                         AscendC::DivAlgo::PRECISION_0ULP_FTZ_FALSE};

MS_OPS_LANEWISE void Divide(Value& out, Value& a, Value& b, Lanes& lanes) {
  reg::Div<float, &kExact>(out, a, b, lanes);
}

MS_OPS_LANEWISE void Fill(Value& out, float number, Lanes&) { reg::Duplicate(out, number); }

MS_OPS_LANEWISE void RoundAway(Value& value, Value& /*spare*/, Lanes& lanes) {
  reg::Truncate<float, RoundMode::CAST_ROUND>(value, value, lanes);
}

MS_OPS_LANEWISE void IfZero(Value& out, Value& tested, Value& then, Value& otherwise, Lanes& lanes) {
  Lanes zero;
  reg::Compares<float, AscendC::CMPMODE::EQ>(zero, tested, 0.0f, lanes);
  reg::Select(out, then, otherwise, zero);
}

#else

#define MS_OPS_LANEWISE __aicore__ inline

using Value = const LocalTensor<float>;

struct Lanes {
  uint32_t count;             // Whole repeats.
  LocalTensor<uint8_t> bits;  // Room for a bit for each lane.
};

// Nearly every step needs the one before, so each ends with a barrier.
#define MS_OPS_RANGE_STEP(Name, Call, Operand)                               \
  MS_OPS_LANEWISE void Name(Value& out, Value& a, Operand b, Lanes& lanes) { \
    AscendC::Call(out, a, b, lanes.count);                                   \
    VectorBarrier();                                                         \
  }

MS_OPS_RANGE_STEP(Add, Add, Value&)
MS_OPS_RANGE_STEP(Sub, Sub, Value&)
MS_OPS_RANGE_STEP(Mul, Mul, Value&)
MS_OPS_RANGE_STEP(Divide, Div, Value&)
MS_OPS_RANGE_STEP(Max, Max, Value&)
MS_OPS_RANGE_STEP(Muls, Muls, float)
#undef MS_OPS_RANGE_STEP

MS_OPS_LANEWISE void Fill(Value& out, float number, Lanes& lanes) {
  AscendC::Duplicate(out, number, lanes.count);
  VectorBarrier();
}

MS_OPS_LANEWISE void Test(Value& tested, AscendC::CMPMODE relation, float number, Lanes& lanes) {
  AscendC::CompareScalar(lanes.bits, tested, number, relation, lanes.count);
  VectorBarrier();
}

// Selects by the outcome of the last Test().
MS_OPS_LANEWISE void Choose(Value& out, Value& then, Value& otherwise, Lanes& lanes) {
  AscendC::Select(out, lanes.bits, then, otherwise, AscendC::SELMODE::VSEL_TENSOR_TENSOR_MODE, lanes.count);
  VectorBarrier();
}

MS_OPS_LANEWISE void RoundAway(Value& value, [[maybe_unused]] Value& spare, Lanes& lanes) {
#if MS_OPS_IS_310P
  // 310P rounds only on the way to int32, which large floats overflow. They are whole already.
  constexpr float kAllWholeFrom = 8388608.0f;
  const LocalTensor<int32_t> whole = spare.ReinterpretCast<int32_t>();
  AscendC::Abs(spare, value, lanes.count);
  VectorBarrier();
  Test(spare, AscendC::CMPMODE::LT, kAllWholeFrom, lanes);
  AscendC::Cast(whole, value, RoundMode::CAST_ROUND, lanes.count);
  VectorBarrier();
  Widened(whole, spare, lanes.count);
  VectorBarrier();
  Choose(value, spare, value, lanes);
#else
  AscendC::Cast(value, value, RoundMode::CAST_ROUND, lanes.count);
  VectorBarrier();
#endif
}

MS_OPS_LANEWISE void IfZero(Value& out, Value& tested, Value& then, Value& otherwise, Lanes& lanes) {
  Test(tested, AscendC::CMPMODE::EQ, 0.0f, lanes);
  Choose(out, then, otherwise, lanes);
}

#endif  // MS_OPS_HAS_REGISTERS

}  // namespace range_math
}  // namespace ms_ops
