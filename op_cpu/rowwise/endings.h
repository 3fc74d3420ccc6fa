// The two ways in which a row of values leaves a kernel: rounded to x's type, or quantized to int8.
//
// Write() takes the row as a function values(column, count, emit), which calls emit(formula, inputs...) as
// it would call Map. It requests the upcoming row from `first_eighth` on.
#pragma once

#include "op_cpu/quant/group_index.h"
#include "op_cpu/quant/quantizer.h"
#include "op_cpu/rowwise/inputs.h"
#include "op_cpu/runtime/schedule.h"

namespace ms_ops::cpu::MS_OPS_ISA {

struct RowOutputs {
  void* y;
  float* scale = nullptr;
  const void *smooth_scales = nullptr, *group_index = nullptr;
};

template <DType kType>
class FloatEnding {
 public:
  FloatEnding(const Schedule& schedule, const RowProblem& p, const RowOutputs& to)
      : p_(p), y_(to.y), streaming_(schedule.streaming) {}

  template <typename Values>
  MS_OPS_INLINE void Write(int64_t row, const Upcoming<kType>& next, int first_eighth, Values values) {
    for (int64_t column = 0; column < p_.columns; column += kRowSpan) {
      const int64_t count = Smaller(kRowSpan, p_.columns - column);
      values(column, count, [&](auto formula, auto... inputs) MS_OPS_INLINE_LAMBDA {
        MapSpan<kType>(Advance(y_, kType, row * p_.columns + column), column, count, streaming_,
                       next.Eighths(first_eighth, 8), formula, inputs...);
      });
    }
  }

 private:
  const RowProblem& p_;
  void* y_;
  bool streaming_;
};

template <DType kType>
class CodeEnding {
 public:
  CodeEnding(const Schedule& schedule, const RowProblem& p, const RowOutputs& to)
      : p_(p),
        to_(to),
        streaming_(schedule.streaming),
        groups_{p.group_index.is_given ? to.group_index : nullptr, p.group_index.type, p.experts, p.rows},
        factors_(p.smooth_scales, to.smooth_scales, 1) {}

  template <typename Values>
  MS_OPS_INLINE void Write(int64_t row, const Upcoming<kType>& next, int first_eighth, Values values) {
    const int64_t first_factor = groups_.ExpertOf(row) * p_.columns;
    const auto measuring = next.Eighths(first_eighth, 7), encoding = next.Eighths(7, 8);
    const auto for_spans = [&](auto emit) MS_OPS_INLINE_LAMBDA {
      for (int64_t column = 0; column < p_.columns; column += kRowSpan) {
        const int64_t count = Smaller(kRowSpan, p_.columns - column);
        values(column, count, [&](auto formula, auto... inputs) MS_OPS_INLINE_LAMBDA {
          const auto smoothed = [formula](Floats factor, auto... operands)
                                    MS_OPS_INLINE_LAMBDA { return formula(operands...) * factor; };
          emit(column, count, smoothed, factors_.Read(first_factor + column, count), inputs...);
        });
      }
    };

    Ints peaks = {};
    for_spans([&](int64_t column, int64_t count, auto formula, auto... inputs) MS_OPS_INLINE_LAMBDA {
      const auto measured = [&, formula](auto... operands) MS_OPS_INLINE_LAMBDA {
        const Floats some = formula(operands...);
        peaks = Larger(peaks, MagnitudeBits(some));
        return some;
      };
      MapSpan<DType::kFloat32>(stage_, column, count, false, measuring, measured, inputs...);
    });
    const auto encode = Solve(row, LargestLanes(peaks, peaks)[0]);
    char* const codes = Advance(to_.y, DType::kInt8, row * p_.columns);
    if (0 < p_.columns && p_.columns <= kRowSpan) {
      return MapSpan<DType::kInt8>(codes, 0, p_.columns, streaming_, encoding, encode, Staged(stage_));
    }
    for_spans([&](int64_t column, int64_t count, auto formula, auto... inputs) MS_OPS_INLINE_LAMBDA {
      const auto encoded = [=](auto... operands)
                               MS_OPS_INLINE_LAMBDA { return encode(formula(operands...)); };
      MapSpan<DType::kInt8>(codes + column, column, count, streaming_, encoding, encoded, inputs...);
    });
  }

 private:
  TermVectors<kStepAlone> Solve(int64_t row, int32_t peak) const {
    Extremes<1> extremes;
    TermStorage<1> terms;
    float no_offset;
    extremes.Reset(1, peak, peak);
    quantizer_.Solve(extremes, 1, {to_.scale + row, &no_offset}, terms);
    return TermVectors<kStepAlone>::Of(terms, 0);
  }

  const RowProblem& p_;
  RowOutputs to_;
  bool streaming_;
  GroupIndex groups_;
  Quantizer quantizer_{DType::kFloat32, DType::kInt8, quant::CodingOf(DType::kInt8, true, INT8_MAX)};
  ColumnReader factors_;
  alignas(kCacheLine) float stage_[kRowSpan];
};

}  // namespace ms_ops::cpu::MS_OPS_ISA
