// The loops of dynamic_quant that smooth: v = x * smooth_scales.
#pragma once

#include "op_cpu/quant/extremes.h"
#include "op_cpu/quant/group_index.h"
#include "op_cpu/simd/by_row.h"
#include "op_host/dynamic_quant/shapes.h"

namespace ms_ops::cpu::MS_OPS_ISA {

// For less than a vector of values.
template <DType kX, DType kSmooth>
KeyRange<int32_t> SmoothAndScanFew(const void* x, const void* factors, int64_t count, float* v) {
  const auto product = [](Floats value, Floats factor) { return value * factor; };
  Map<DType::kFloat32>(v, count, false, product, Input<kX>(x), Input<kSmooth, false>(factors));
  return ScanRow<int32_t, false>(v, count, {});
}

// Rows that share their factors.
struct SmoothedRows {
  const void *x, *factors;
  Fetch fetch;
  int64_t rows, width;
  float* v;
};

// Writes the smoothed rows to v, and each one's extremes to `extremes` from index `slot` on.
template <DType kX, DType kSmooth>
void SmoothAndScanRows(const SmoothedRows& arguments, RowExtremes* extremes, int64_t slot) {
  const SmoothedRows part = arguments;  // A copy, which no store can change, stays in registers.
  const auto for_rows = [&](auto scan) MS_OPS_INLINE_LAMBDA {
    for (int64_t row = 0; row < part.rows; ++row) {
      const KeyRange<int32_t> range = scan(Advance(part.x, kX, row * part.width), part.v + row * part.width,
                                           part.fetch.Skip(row * part.width));
      extremes->high[slot + row] = range.high;
      extremes->low[slot + row] = range.low;
    }
  };
  if (part.width < kLanes) {
    return for_rows([&](const char* x, float* v, const Fetch&) {
      return SmoothAndScanFew<kX, kSmooth>(x, part.factors, part.width, v);
    });
  }
  for_rows([&](const char* x, float* v, const Fetch& fetch) MS_OPS_INLINE_LAMBDA {
    return ScanKeys<int32_t>(part.width, fetch, [&](int64_t i) MS_OPS_INLINE_LAMBDA {
      const Floats values = Load<kX>(Advance(x, kX, i)) * Load<kSmooth>(Advance(part.factors, kSmooth, i));
      StoreAs(v + i, values);
      return KeysOf(values);
    });
  });
}

template <DType kX>
KeyRange<int32_t> ScanSmoothedSpan(const void* x, const float* factors, int64_t count) {
  const Input<kX> values(x);
  if (count < kLanes) {
    float v[kLanes];
    return SmoothAndScanFew<kX, DType::kFloat32>(x, factors, count, v);
  }
  return ScanKeys<int32_t>(count, values.fetch, [&](int64_t i) MS_OPS_INLINE_LAMBDA {
    return KeysOf(values.At(i, 0) * LoadAs<Floats>(factors + i));
  });
}

template <DType kX>
KeyRange<int32_t> ScanSmoothedRows(const void* x, const float* factors, const Tile& tile) {
  Ints highs = Ints{} + INT32_MIN, lows = Ints{} + INT32_MAX;
  for (int64_t first_row = 0; first_row < tile.rows; first_row += RowGroup<kX>::kRows) {
    const RowGroup<kX> rows(x, tile, first_row);
    rows.ForEachVector([&](int64_t i) MS_OPS_INLINE_LAMBDA {
      MS_OPS_UNROLL
      for (int k = 0; k < RowGroup<kX>::kRows; ++k) {
        const Ints keys = KeysOf(rows.At(k, i) * LoadAs<Floats>(factors + i));
        highs = Larger(highs, keys);
        lows = Smaller(lows, keys);
      }
    });
  }
  return RangeOfLanes<int32_t>(highs, lows);
}

// Adds a smoothed tile to index 0 of `extremes`. The products are not kept: EncodeSmoothed computes them
// again.
template <DType kX>
void ScanSmoothed(const void* x, const Tile& tile, const Terms& factors, RowExtremes* extremes) {
  const auto include = [&](KeyRange<int32_t> range) {
    extremes->Include(0, Ints{} + range.high, Ints{} + range.low);
  };
  if (tile.rows > 1 && tile.width >= kJoinedSpan) return include(ScanSmoothedRows<kX>(x, factors.step, tile));
  ForEachSpan(tile, factors, [&](int64_t offset, const Terms& own, int64_t count) {
    include(ScanSmoothedSpan<kX>(Advance(x, kX, offset), own.step, count));
  });
}

template <DType kX, DType kCode>
void EncodeSmoothed(const Route& route, const float* factors, const Terms& only, int64_t count) {
  const auto encode = TermVectors<kBase>::Of(only, 0);
  const auto formula = [=](Floats value, Floats factor)
                           MS_OPS_INLINE_LAMBDA { return encode(value * factor); };
  Map<kCode>(route.y, count, route.streaming, formula, Input<kX>(route.x, route.fetch), Staged(factors));
}

// Per channel: each row has a factor, and each column its terms.
template <DType kX, DType kCode>
void EncodeSmoothedRows(const Route& corner, const Tile& rows, const float* factors, const Terms& terms) {
  const Route route = corner;  // Copies, which no store can change, stay in registers.
  const Tile tile = rows;
  const auto encode = [](Floats value, Floats factor, Floats step, Floats base)
                          MS_OPS_INLINE_LAMBDA { return TermVectors<kBase>{{}, step, base}(value * factor); };
  // A row's last block overlaps the one before. Joining the rows avoids that, but blends two rows' factors in
  // each block. It pays where the overlap is a sixth of a row, and only with the slower encodings.
  const int64_t overlap = -tile.width & (kBlock - 1);
  if (IsFloat8(kCode) && tile.JoinsRows() && tile.width >= kBlock && 6 * overlap > tile.width) {
    const ByRow by_row(factors, tile.width);
    return ForEachSpan(tile, terms, [&](int64_t first, const Terms& own, int64_t count) {
      Map<kCode>(Advance(route.y, kCode, first), count, route.streaming, encode,
                 Input<kX>(Advance(route.x, kX, first), route.fetch.Skip(first)), by_row.Skip(first),
                 Staged(own.step), Staged(own.base));
    });
  }
  const Staged steps(terms.step), bases(terms.base);
  for (int64_t row = 0; row < tile.rows; ++row) {
    const auto formula = [&, factor = Splat(factors[row])](Floats value, Floats step, Floats base)
                             MS_OPS_INLINE_LAMBDA { return encode(value, factor, step, base); };
    // A narrow row is written as a whole block where the rows after it overwrite the rest.
    const bool overruns =
        tile.width < kBlock && tile.pitch == tile.width && (tile.rows - row) * tile.width >= kBlock;
    const int64_t first = row * tile.pitch;
    Map<kCode>(Advance(route.y, kCode, first), overruns ? kBlock : tile.width, route.streaming && !overruns,
               formula, Input<kX>(Advance(route.x, kX, first), route.fetch.Skip(first)), steps, bases);
  }
}

class Smoother {
 public:
  Smoother(const DynamicQuantProblem& p, const void* x, const void* smooth_scales, const void* group_index)
      : p_(p),
        x_(x),
        smooth_scales_(smooth_scales),
        groups_{p.has_group ? group_index : nullptr, p.group_type, p.experts, p.rows} {
    WithFloatType(p.x_type, [&](auto value) {
      by_widened_ = SmoothAndScanRows<value, DType::kFloat32>;
      by_stored_ = WithFloatType(
          p.smooth_type, [](auto factor) { return SmoothAndScanRows<decltype(value)::value, factor>; });
    });
  }

  void StageAndScan(int64_t first_row, int64_t rows, const Fetch& fetch, float* v,
                    RowExtremes* extremes) const {
    float widened[kSpan];
    for (int64_t done = 0, alike; done < rows; done += alike) {
      const int64_t row = first_row + done, expert = groups_.ExpertOf(row), staged = done * p_.columns;
      alike = Smaller(rows - done, groups_.EndOf(expert) - row);
      SmoothedRows part{Advance(x_, p_.x_type, row * p_.columns),
                        Advance(smooth_scales_, p_.smooth_type, expert * p_.columns),
                        fetch.Skip(staged),
                        alike,
                        p_.columns,
                        v + staged};
      const bool widens = alike > 2 && p_.columns <= kSpan;  // Once for all of these rows.
      if (widens) {
        LoadFactors(row, 0, p_.columns, widened);
        part.factors = widened;
      }
      (widens ? by_widened_ : by_stored_)(part, extremes, done);
    }
  }

  // Widens the factors of part of a row, and returns how many rows from there on share them.
  int64_t LoadFactors(int64_t row, int64_t column, int64_t width, float* factors) const {
    const int64_t expert = groups_.ExpertOf(row);
    Widen(p_.smooth_type, smooth_scales_, expert * p_.columns + column, width, factors);
    return groups_.EndOf(expert) - row;
  }

 private:
  const DynamicQuantProblem& p_;
  const void *x_, *smooth_scales_;
  GroupIndex groups_;
  decltype(&SmoothAndScanRows<DType::kFloat32, DType::kFloat32>) by_stored_, by_widened_;
};

}  // namespace ms_ops::cpu::MS_OPS_ISA
