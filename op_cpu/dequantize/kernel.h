// y = (x + shift) * step + base: walks each layout of the bounds, and ranges.h derives the terms.
#pragma once

#include "op_cpu/affine/layouts.h"
#include "op_cpu/dequantize/bound.h"
#include "op_cpu/dequantize/ranges.h"
#include "op_cpu/simd/by_row.h"

namespace ms_ops::cpu::MS_OPS_ISA {

using ByValue = Input<DType::kFloat32>;

// Where each value has its own range. In one loop, the divisions overlap with the rest.
template <DType kX, DType kY, typename Formula, typename Low, typename High>
void DequantizeEach(const Route& route, const Low& lo, const High& hi, int64_t count) {
  MapPipelined<kY, Formula>(route.y, count, route.streaming, Input<kX>(route.x, route.fetch), lo, hi);
}

// Crossed bounds: one is by row, and the other by column.
struct CrossedLoops {
  void (*low_by_row)(const Route& route, const ByRow& lo, const Staged& hi, int64_t count);
  void (*high_by_row)(const Route& route, const Staged& lo, const ByRow& hi, int64_t count);
};

struct DequantizeLoops {
  Affine affine;
  void (*ranges_to_terms)(int64_t count, const Terms& terms);
  void (*by_value)(const Route& route, const ByValue& lo, const ByValue& hi, int64_t count);
  CrossedLoops crossed, crossed_and_wide;
};

template <DType kX, DType kY, DequantizeRule kRule>
DequantizeLoops LoopsOf() {
  using Any = Ranges<kX, kRule>;
  using Wide = Ranges<kX, kRule, IsRounded(kRule) && BitsOf(kX) == 8>;
  return {kAffine<kX, kY, kShiftAndBase>,
          RangesToTerms<kX, kRule>,
          DequantizeEach<kX, kY, Any>,
          {DequantizeEach<kX, kY, Any>, DequantizeEach<kX, kY, Any>},
          {DequantizeEach<kX, kY, Wide>, DequantizeEach<kX, kY, Wide>}};
}

inline DequantizeLoops LoopsFor(const DequantizeProblem& p) {
  using Mode = DequantizeMode;
  return WithConstant<DType::kInt8, DType::kUInt8, DType::kInt32>(p.x_type, [&](auto code) {
    return WithFloatType(p.out_type, [&](auto out) {
      return WithConstant<Mode::kMinCombined, Mode::kMinFirst, Mode::kScaled>(p.mode, [&](auto mode) {
        constexpr DType kX = decltype(code)::value, kY = decltype(out)::value;
        return p.convention == Convention::kCann
                   ? LoopsOf<kX, kY, RuleOf(kX, mode, Convention::kCann)>()
                   : LoopsOf<kX, kY, RuleOf(kX, mode, Convention::kTensorFlow)>();
      });
    });
  });
}

class Dequantizer {
 public:
  Dequantizer(const Schedule& schedule, const DequantizeProblem& p, const void* x, const float* min_range,
              const float* max_range, void* y)
      : schedule_(schedule),
        p_(p),
        x_(x),
        lo_{min_range, p.min_stride},
        hi_{max_range, p.max_stride},
        y_(y),
        loops_(LoopsFor(p)),
        last_(p.rank - 1),
        layout_{p.count / p.extent[last_], p.extent[last_]} {}

  void Run() const {
    if (lo_.IsBroadcast(last_) && hi_.IsBroadcast(last_)) return RangeByRow();
    if (lo_.IsBroadcast(last_ - 1) && hi_.IsBroadcast(last_ - 1)) return RangeByColumn();
    if (AreCrossed(lo_, hi_)) return CrossedBounds(lo_, hi_);
    if (AreCrossed(hi_, lo_)) return CrossedBounds(hi_, lo_);
    RangeByValue();
  }

 private:
  bool AreCrossed(const Bound& by_row, const Bound& by_column) const {
    return by_row.IsBroadcast(last_) && by_column.IsBroadcast(last_ - 1) && layout_.columns >= kBlock;
  }
  int64_t LeftInMatrix(int64_t row) const { return p_.extent[last_ - 1] - row % p_.extent[last_ - 1]; }

  void LoadTerms(int axis, int64_t first, int64_t count, const Terms& terms) const {
    BoundReader(p_, lo_, axis, first).Copy(count, terms.base);
    BoundReader(p_, hi_, axis, first).Copy(count, terms.step);
    loops_.ranges_to_terms(count, terms);
  }

  void RangeByRow() const {
    ApplyByRun(schedule_, loops_.affine, x_, y_, p_.count, {layout_.columns, layout_.columns},
               [&](int64_t row, int64_t rows, const Terms& terms) {
                 LoadTerms(Larger(last_ - 1, 0), row, rows, terms);
               });
  }

  void RangeByColumn() const {
    ApplyByColumn(schedule_, loops_.affine, x_, y_, layout_,
                  [&](int64_t row, int64_t column, int64_t width, const Terms& terms) {
                    LoadTerms(last_, row * layout_.columns + column, width, terms);
                    return LeftInMatrix(row);
                  });
  }

  void CrossedBounds(const Bound& by_row, const Bound& by_column) const {
    const Affine& affine = loops_.affine;
    const bool streaming = schedule_.streaming && HasTimeToStream(p_.out_type, Burden::kDivisions);
    const Route start = affine.From(x_, y_, streaming);
    const bool is_low_by_row = &by_row == &lo_;
    const auto load = [&](int64_t row, int64_t column, int64_t width, const Terms& columns) {
      BoundReader(p_, by_column, last_, row * layout_.columns + column).Copy(width, columns.step);
      return LeftInMatrix(row);
    };
    const auto convert = [&](int64_t first, const Tile& tile, const Terms& columns) {
      const void* const of_rows = BoundReader(p_, by_row, last_, first).Here();
      const bool are_wide = is_low_by_row ? AreWide(of_rows, tile.rows, columns.step, tile.width)
                                          : AreWide(columns.step, tile.width, of_rows, tile.rows);
      const CrossedLoops& loops = are_wide ? loops_.crossed_and_wide : loops_.crossed;
      const ByRow rows(of_rows, tile.pitch);
      ForEachSpan(tile, columns, [&](int64_t offset, const Terms& own, int64_t count) {
        const Route route = affine.Skip(start, first + offset);
        if (is_low_by_row) return loops.low_by_row(route, rows.Skip(offset), Staged(own.step), count);
        loops.high_by_row(route, Staged(own.step), rows.Skip(offset), count);
      });
    };
    ParallelFor(schedule_, layout_.WorkOf(affine.Traffic(p_.count)),
                [&](int64_t begin, int64_t end) { layout_.Walk(begin, end, kStepAlone, load, convert); });
  }

  void RangeByValue() const {
    const Affine& affine = loops_.affine;
    const Route start = affine.From(x_, y_, schedule_.streaming);
    ParallelFor(schedule_, {p_.count, affine.Traffic(p_.count), kCacheLine}, [&](int64_t begin, int64_t end) {
      BoundReader lo(p_, lo_, last_, begin), hi(p_, hi_, last_, begin);
      TermStorage<kSpan> room;
      for (int64_t first = begin; first < end; first += kSpan) {
        const int64_t count = Smaller<int64_t>(kSpan, end - first);
        loops_.by_value(affine.Skip(start, first), ByValue(lo.Take(count, room.base)),
                        ByValue(hi.Take(count, room.step)), count);
      }
    });
  }

  const Schedule& schedule_;
  const DequantizeProblem& p_;
  const void* x_;
  Bound lo_, hi_;
  void* y_;
  DequantizeLoops loops_;
  int last_;
  ColumnLayout layout_;
};

inline void Dequantize(const Schedule& schedule, const DequantizeProblem& p, const void* x,
                       const float* min_range, const float* max_range, void* y) {
  if (p.count > 0) Dequantizer(schedule, p, x, min_range, max_range, y).Run();
}

}  // namespace ms_ops::cpu::MS_OPS_ISA
