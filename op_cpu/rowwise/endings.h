// The two ways in which a row of values leaves a kernel: rounded to x's type, or quantized to int8.
//
// Write() takes the row as a function values(column, count, emit), which calls emit(formula, inputs...) as
// it would call Map. It requests the upcoming row from `first_eighth` on.
#pragma once

#include "op_cpu/quant/quantizer.h"
#include "op_cpu/rowwise/inputs.h"
#include "op_cpu/runtime/schedule.h"

namespace ms_ops::cpu::MS_OPS_ISA {

struct RowOutputs {
  void* y;
  float* scale = nullptr;
};

// Calls emit(column, count, formula, inputs...) for each span of a row.
template <typename Values, typename Emit>
MS_OPS_INLINE void ForEachRowSpan(int64_t columns, Values values, Emit emit) {
  for (int64_t column = 0; column < columns; column += kRowSpan) {
    const int64_t count = Smaller(kRowSpan, columns - column);
    values(column, count, [&](auto... operands) MS_OPS_INLINE_LAMBDA { emit(column, count, operands...); });
  }
}

template <DType kType>
class FloatEnding {
 public:
  FloatEnding(const Schedule& schedule, const RowProblem& p, const RowOutputs& to)
      : columns_(p.columns), y_(to.y), streaming_(schedule.streaming) {}

  template <typename Values>
  MS_OPS_INLINE void Write(int64_t row, const Upcoming<kType>& next, int first_eighth, Values values) {
    auto ahead = next.Eighths(first_eighth, 8);
    ForEachRowSpan(
        columns_, values, [&](int64_t column, int64_t count, auto... operands) MS_OPS_INLINE_LAMBDA {
          MapSpan<kType>(Advance(y_, kType, row * columns_ + column), count, streaming_, ahead, operands...);
        });
  }

 private:
  int64_t columns_;
  void* y_;
  bool streaming_;
};

template <DType kType>
class CodeEnding {
 public:
  CodeEnding(const Schedule& schedule, const RowProblem& p, const RowOutputs& to)
      : columns_(p.columns), to_(to), streaming_(schedule.streaming) {}

  template <typename Values>
  MS_OPS_INLINE void Write(int64_t row, const Upcoming<kType>& next, int first_eighth, Values values) {
    auto ahead = next.Eighths(first_eighth, kEncodingEighth);
    Ints peaks = {};
    ForEachRowSpan(columns_, values,
                   [&](int64_t, int64_t count, auto formula, auto... inputs) MS_OPS_INLINE_LAMBDA {
                     const auto measured = [&, formula](auto... operands) MS_OPS_INLINE_LAMBDA {
                       const Floats some = formula(operands...);
                       peaks = Larger(peaks, MagnitudeBits(some));
                       return some;
                     };
                     MapSpan<DType::kFloat32>(stage_, count, false, ahead, measured, inputs...);
                   });

    const auto encode = Solve(row, LargestLanes(peaks, peaks)[0]);
    char* const codes = Advance(to_.y, DType::kInt8, row * columns_);
    ahead = next.Eighths(kEncodingEighth, 8);
    if (0 < columns_ && columns_ <= kRowSpan)
      return MapSpan<DType::kInt8>(codes, columns_, streaming_, ahead, encode, Staged(stage_));
    ForEachRowSpan(columns_, values,
                   [&](int64_t column, int64_t count, auto formula, auto... inputs) MS_OPS_INLINE_LAMBDA {
                     const auto encoded = [=](auto... operands)
                                              MS_OPS_INLINE_LAMBDA { return encode(formula(operands...)); };
                     MapSpan<DType::kInt8>(codes + column, count, streaming_, ahead, encoded, inputs...);
                   });
  }

 private:
  static constexpr int kEncodingEighth = 7;

  TermVectors<kStepAlone> Solve(int64_t row, int32_t peak) const {
    Extremes<1> extremes;
    TermStorage<1> terms;
    float no_offset;
    extremes.Reset(1, peak, peak);
    quantizer_.Solve(extremes, 1, {to_.scale + row, &no_offset}, terms);
    return TermVectors<kStepAlone>::Of(terms, 0);
  }

  int64_t columns_;
  RowOutputs to_;
  bool streaming_;
  Quantizer quantizer_{DType::kFloat32, DType::kInt8, quant::CodingOf(DType::kInt8, true, INT8_MAX)};
  alignas(kCacheLine) float stage_[kRowSpan];
};

}  // namespace ms_ops::cpu::MS_OPS_ISA
