// y = gate / (1 + exp(-gate)) * up, from the two halves of each row of x.
#pragma once

#include "op_cpu/rowwise/endings.h"
#include "op_cpu/simd/functions.h"

namespace ms_ops::cpu::MS_OPS_ISA {

template <DType kType, typename Ending, bool kLimits>
MS_OPS_INTERLEAVED void GateRows(const Schedule& schedule, const RowProblem& p, const void* x,
                                 const RowOutputs& to, int64_t begin, int64_t end) {
  Ending ending(schedule, p, to);
  const auto formula = [limit = Splat(p.limit)](Floats gate, Floats up) MS_OPS_INLINE_LAMBDA {
    if constexpr (kLimits) gate = Smaller(limit, gate), up = Larger(-limit, Smaller(limit, up));
    return Sigmoid(gate) * gate * up;
  };
  for (int64_t row = begin; row < end; ++row) {
    const auto half = [&](int64_t which) { return Advance(x, kType, (2 * row + which) * p.columns); };
    ending.Write(row, {half(1), half(2), p.columns}, 0,
                 [&](int64_t column, int64_t, auto emit) MS_OPS_INLINE_LAMBDA {
                   emit(formula, Input<kType, false>(Advance(half(0), kType, column)),
                        Input<kType, false>(Advance(half(1), kType, column)));
                 });
  }
}

template <template <DType> class Ending>
void Gate(const Schedule& schedule, const RowProblem& p, const void* x, const RowOutputs& to) {
  const auto rows = WithFloatType(p.x_type, [&](auto type) {
    return p.limit <= __FLT_MAX__ ? &GateRows<type, Ending<type>, true>
                                  : &GateRows<type, Ending<type>, false>;
  });
  ParallelFor(schedule, {p.rows, 3 * BytesOf(p.x_type, p.rows * p.columns)},
              [&](int64_t begin, int64_t end) { rows(schedule, p, x, to, begin, end); });
}

}  // namespace ms_ops::cpu::MS_OPS_ISA
