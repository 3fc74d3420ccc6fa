// y = gate / (1 + exp(-gate)) * up, from the two halves of each row of x.
#pragma once

#include "op_cpu/quant/group_index.h"
#include "op_cpu/rowwise/endings.h"
#include "op_cpu/simd/functions.h"

namespace ms_ops::cpu::MS_OPS_ISA {

struct GateOperands {
  const void *x, *smooth_scales, *group_index;
};

// Arithmetic sets the pace here, so a call without a limit or factors has a loop of its own.
template <DType kType, typename Ending, bool kIsBare>
MS_OPS_INTERLEAVED void GateRows(const Schedule& schedule, const RowProblem& p, const GateOperands& from,
                                 const RowOutputs& to, int64_t begin, int64_t end) {
  Ending ending(schedule, p, to);
  ColumnReader factors(p.smooth_scales, from.smooth_scales, 1);
  const GroupIndex groups = {p.group_index.is_given ? from.group_index : nullptr, p.group_index.type,
                             p.experts, p.rows};
  const auto formula = [limit = Splat(p.limit)](Floats gate, Floats up, Floats factor) MS_OPS_INLINE_LAMBDA {
    if constexpr (!kIsBare) gate = Smaller(limit, gate), up = Larger(-limit, Smaller(limit, up));
    const Floats gated = Sigmoid(gate) * gate * up;
    return kIsBare ? gated : gated * factor;
  };
  for (int64_t row = begin; row < end; ++row) {
    const auto half = [&](int64_t which) { return Advance(from.x, kType, (2 * row + which) * p.columns); };
    const int64_t first_factor = groups.ExpertOf(row) * p.columns;
    ending.Write(row, {half(1), half(2), p.columns}, 0,
                 [&](int64_t column, int64_t count, auto emit) MS_OPS_INLINE_LAMBDA {
                   emit(formula, Input<kType, false>(Advance(half(0), kType, column)),
                        Input<kType, false>(Advance(half(1), kType, column)),
                        factors.Read(first_factor + column, count));
                 });
  }
}

template <template <DType> class Ending>
void Gate(const Schedule& schedule, const RowProblem& p, const GateOperands& from, const RowOutputs& to) {
  const bool is_bare = !p.smooth_scales.is_given && p.limit > __FLT_MAX__;
  const auto rows = WithFloatType(p.x_type, [&](auto type) {
    return is_bare ? &GateRows<type, Ending<type>, true> : &GateRows<type, Ending<type>, false>;
  });
  const Work work = {p.rows, 3 * BytesOf(p.x_type, p.rows * p.columns)};
  ParallelFor(schedule, work, [&](int64_t begin, int64_t end) { rows(schedule, p, from, to, begin, end); });
}

}  // namespace ms_ops::cpu::MS_OPS_ISA
