// total = x + residual, and y = total * rsqrt(mean(total^2) + epsilon) * gamma + beta.
#pragma once

#include "op_cpu/rowwise/endings.h"
#include "op_cpu/simd/functions.h"
#include "op_cpu/simd/tiles.h"

namespace ms_ops::cpu::MS_OPS_ISA {

struct NormOperands {
  const void *x, *gamma, *residual, *beta, *smooth_scales;
  void* total;
};

// One row. With a residual, its total is written to `kept` for the next loop, and to `streamed` if given.
struct NormRow {
  const char *x, *residual;
  char *kept, *streamed;
};

// Of whole blocks, few enough for a sum in float32.
template <DType kType, bool kAdds>
float AddAndSquare(const NormRow row, int64_t begin, int64_t end, typename Upcoming<kType>::Part& requested) {
  auto ahead = requested;  // A copy, which no store can change, stays in registers.
  const Input<kType, false> x(row.x), residual(row.residual), total(kAdds ? row.kept : row.x);
  Floats squares[4] = {};
  for (int64_t i = begin; i < end; i += kBlock) {
    ahead.Request();
    if constexpr (kAdds) {
      constexpr int kBytes = BytesOf(kType, kBlock);
      const auto rounded = Pack<kType>(Evaluate(i, [](Floats a, Floats b) { return a + b; }, x, residual));
      StoreRegisters<kBytes>(Advance(row.kept, kType, i), rounded, false);
      if (row.streamed) StoreRegisters<kBytes>(Advance(row.streamed, kType, i), rounded, true);
    }
    MS_OPS_UNROLL
    for (int k = 0; k < kBlockVectors; ++k) {
      const Floats values = total.At(i, k * kLanes);
      squares[k % 4] = MultiplyAdd(values, values, squares[k % 4]);
    }
  }
  requested = ahead;
  const FourFloats sums = SumLanes<FourFloats>(squares);
  return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

template <DType kType, bool kAdds>
double SumOfSquares(const NormRow& row, int64_t count, typename Upcoming<kType>::Part ahead) {
  constexpr int64_t kRun = 32 * kBlock;  // Longer sums in float32 would lose the 18th bit.
  const int64_t whole = count / kBlock * kBlock, done = BytesOf(kType, whole),
                rest = BytesOf(kType, count) - done;
  double sum = 0;
  for (int64_t i = 0; i < whole; i += kRun)
    sum += AddAndSquare<kType, kAdds>(row, i, Smaller(i + kRun, whole), ahead);
  if (rest == 0) return sum;

  char x[BytesOf(kType, kBlock)] = {}, residual[sizeof x] = {}, total[sizeof x];
  std::memcpy(x, row.x + done, rest);
  if (kAdds) std::memcpy(residual, row.residual + done, rest);
  sum += AddAndSquare<kType, kAdds>({x, residual, total, nullptr}, 0, kBlock, ahead);
  if (kAdds) std::memcpy(row.kept + done, total, rest);
  if (row.streamed) std::memcpy(row.streamed + done, total, rest);
  return sum;
}

template <DType kType, typename Ending>
void NormaliseRows(const Schedule& schedule, const RowProblem& p, const NormOperands& from,
                   const RowOutputs& to, int64_t begin, int64_t end) {
  Ending ending(schedule, p, to);
  ColumnReader gamma(p.gamma, from.gamma, 1), beta(p.beta, from.beta, 0),
      factors(p.smooth_scales, from.smooth_scales, 1);
  alignas(kCacheLine) char stage[BytesOf(kType, kRowSpan)];
  const int64_t bytes = BytesOf(kType, p.columns);
  const bool streams_total =
      schedule.streaming && p.columns <= kRowSpan && ShouldStream(kType, from.total, bytes);
  const int summing_eighths = p.has_residual ? 4 : 2;

  for (int64_t row = begin; row < end; ++row) {
    const char* const x = Advance(from.x, kType, row * p.columns);
    NormRow own = {x, x, nullptr, nullptr};
    if (p.has_residual) {
      char* const total = Advance(from.total, kType, row * p.columns);
      own = {x, Advance(from.residual, kType, row * p.columns), streams_total ? stage : total,
             streams_total ? total : nullptr};
    }
    const Upcoming<kType> next = {own.x, own.residual, p.columns};
    const auto sum = p.has_residual ? SumOfSquares<kType, true> : SumOfSquares<kType, false>;
    const float inverse_rms =
        InverseRms(sum(own, p.columns, next.Eighths(0, summing_eighths)), p.columns, p.epsilon);
    const auto formula = [inverse_rms](Floats total, Floats factor, Floats addend) MS_OPS_INLINE_LAMBDA {
      return MultiplyAdd(total * inverse_rms, factor, addend);
    };
    ending.Write(row, next, summing_eighths,
                 [&](int64_t column, int64_t count, auto emit) MS_OPS_INLINE_LAMBDA {
                   emit(formula, Input<kType, false>(Advance(p.has_residual ? own.kept : x, kType, column)),
                        gamma.ReadTimes(factors, column, count), beta.ReadTimes(factors, column, count));
                 });
  }
}

template <template <DType> class Ending>
void Normalise(const Schedule& schedule, const RowProblem& p, const NormOperands& from,
               const RowOutputs& to) {
  const auto rows = WithFloatType(p.x_type, [](auto type) { return &NormaliseRows<type, Ending<type>>; });
  const Work work = {p.rows, BytesOf(p.x_type, p.rows * p.columns) * (p.has_residual ? 4 : 2)};
  ParallelFor(schedule, work, [&](int64_t begin, int64_t end) { rows(schedule, p, from, to, begin, end); });
}

}  // namespace ms_ops::cpu::MS_OPS_ISA
