// The largest and smallest values of rows or of columns. Floats are compared as integers: 16-bit ones then
// need no widening, a NaN ends up at one of the extremes, and the order of comparison cannot matter.
#pragma once

#include "op_cpu/affine/layouts.h"

namespace ms_ops::cpu::MS_OPS_ISA {

template <typename Lane>
constexpr Lane kLargestKey = static_cast<Lane>((1u << (8 * sizeof(Lane) - 1)) - 1);

// Maps a float's bits to an integer of the same order, and back. Works on scalars and vectors.
template <typename Lane, typename Bits>
MS_OPS_INLINE Bits Ordered(Bits bits) {
  constexpr int kSignShift = 8 * sizeof(Lane) - 1;
  return bits ^ ((bits >> kSignShift) & kLargestKey<Lane>);
}

MS_OPS_INLINE Ints KeysOf(Floats values) { return Ordered<int32_t>(BitCast<Ints>(values)); }
MS_OPS_INLINE Floats ValuesOf(Ints keys) { return BitCast<Floats>(Ordered<int32_t>(keys)); }

// The extremes of several rows or columns, as the ordered integers of float32.
template <int kCapacity>
struct Extremes {
  alignas(kCacheLine) int32_t high[kCapacity + kBlock], low[kCapacity + kBlock];

  void Reset(int64_t count, int32_t highest = INT32_MIN, int32_t lowest = INT32_MAX) {
    for (int64_t i = 0; i < count; i += kLanes) {
      StoreAs(high + i, Ints{} + highest);
      StoreAs(low + i, Ints{} + lowest);
    }
  }
  void Include(int64_t i, Ints highs, Ints lows) {
    StoreAs(high + i, Larger(LoadAs<Ints>(high + i), highs));
    StoreAs(low + i, Smaller(LoadAs<Ints>(low + i), lows));
  }
  void Include(const Extremes& other, int64_t count) {
    for (int64_t i = 0; i < count; i += kLanes)
      Include(i, LoadAs<Ints>(other.high + i), LoadAs<Ints>(other.low + i));
  }
};

template <typename Lane>
struct KeyRange {
  Lane high, low;
};

// Complementing reverses the order, so that both extremes are found as maxima.
template <typename Lane, typename Keys>
MS_OPS_INLINE KeyRange<Lane> RangeOfLanes(Keys highs, Keys lows) {
  constexpr int kShift = 32 - 8 * sizeof(Lane);
  const auto in_upper_halves = [](Keys keys) MS_OPS_INLINE_LAMBDA {
    return BitCast<Ints>(Larger(keys, BitCast<Keys>(BitCast<Words>(keys) << kShift)));
  };
  const auto largest = LargestLanes(in_upper_halves(highs), in_upper_halves(~lows));
  return {static_cast<Lane>(largest[0] >> kShift), static_cast<Lane>(~largest[1] >> kShift)};
}

// The largest and smallest of `count` keys, one vector or more. keys_at(index) may be asked twice for a key.
template <typename Lane, typename KeysAt>
MS_OPS_INLINE KeyRange<Lane> ScanKeys(int64_t count, const Fetch& fetch, KeysAt keys_at) {
  constexpr int kPerVector = kVectorBytes / sizeof(Lane), kPerLine = kCacheLine / sizeof(Lane);
  auto highs = keys_at(count - kPerVector), lows = highs;
  const auto include = [&](int64_t i) MS_OPS_INLINE_LAMBDA {
    const auto keys = keys_at(i);
    highs = Larger(highs, keys);
    lows = Smaller(lows, keys);
  };
  int64_t i = 0;
  for (; i + kPerLine <= count; i += kPerLine) {
    fetch.Skip(i).RequestLine();
    MS_OPS_UNROLL
    for (int k = 0; k < kPerLine; k += kPerVector) include(i + k);
  }
  for (; i + kPerVector < count; i += kPerVector) include(i);
  return RangeOfLanes<Lane>(highs, lows);
}

template <DType kType>
using LaneOf = std::conditional_t<kType == DType::kFloat32, int32_t, int16_t>;
template <typename Lane>
using KeysOfLane = std::conditional_t<sizeof(Lane) == 4, Ints, Shorts>;

// One key or a vector of them, in the width of the floats.
template <typename Keys, typename Lane, bool kMagnitude>
MS_OPS_INLINE Keys ReadKeys(const void* row, int64_t index) {
  const auto bits = LoadAs<Keys>(static_cast<const char*>(row) + index * sizeof(Lane));
  return kMagnitude ? bits & kLargestKey<Lane> : Ordered<Lane>(bits);
}

// The keys of a row's extremes. With kMagnitude, both are its largest magnitude.
template <typename Lane, bool kMagnitude>
MS_OPS_INLINE KeyRange<Lane> ScanRow(const void* row, int64_t count, const Fetch& fetch) {
  KeyRange<Lane> range = {-kLargestKey<Lane> - 1, kLargestKey<Lane>};
  if (count * sizeof(Lane) >= kVectorBytes) {
    range = ScanKeys<Lane>(count, fetch, [&](int64_t i) MS_OPS_INLINE_LAMBDA {
      return ReadKeys<KeysOfLane<Lane>, Lane, kMagnitude>(row, i);
    });
  } else {
    for (int64_t i = 0; i < count; ++i) {
      const Lane key = ReadKeys<Lane, Lane, kMagnitude>(row, i);
      range = {Larger(range.high, key), Smaller(range.low, key)};
    }
  }
  return {range.high, kMagnitude ? range.high : range.low};
}

// Rows that are scanned together, which shares out the divisions that turn extremes into scales.
constexpr int kRowBatch = 64;
using RowExtremes = Extremes<kRowBatch>;

template <DType kType, bool kMagnitude>
void ScanRows(const void* x, Fetch fetch, int64_t rows, int64_t columns, RowExtremes* extremes) {
  using Lane = LaneOf<kType>;
  Lane highs[kRowBatch] = {}, lows[kRowBatch] = {};
  for (int64_t row = 0; row < rows; ++row) {
    const auto range =
        ScanRow<Lane, kMagnitude>(Advance(x, kType, row * columns), columns, fetch.Skip(row * columns));
    highs[row] = Ordered<Lane>(range.high);
    lows[row] = Ordered<Lane>(range.low);
  }
  for (int64_t row = 0; row < rows; row += kLanes) {
    StoreAs(extremes->high + row, KeysOf(Load<kType>(Advance(highs, kType, row))));
    StoreAs(extremes->low + row, KeysOf(Load<kType>(Advance(lows, kType, row))));
  }
}

// Columns too few to fill a vector. Its other lanes get the following rows, or nothing, and are never used.
template <DType kType, typename ColumnExtremes>
void ScanNarrowColumns(const void* x, const float* factors, const Tile& tile, ColumnExtremes* extremes) {
  Ints highs = Ints{} + INT32_MIN, lows = Ints{} + INT32_MAX;
  for (int64_t row = 0; row < tile.rows; ++row) {
    Input<kType> values(Advance(x, kType, row * tile.pitch));
    Block padded;
    if ((tile.rows - row) * tile.width < kLanes) values.Pad(tile.width, &padded);
    const Ints keys = KeysOf(values.At(0, 0) * factors[row]);
    highs = Larger(highs, keys);
    lows = Smaller(lows, keys);
  }
  extremes->Include(0, highs, lows);
}

// Rows that are read side by side: enough to share the rest of a loop's work, and few enough for the
// processor to follow as streams. Past the tile's end, its last row is repeated.
template <DType kType>
class RowGroup {
 public:
  static constexpr int kRows = 4;

  MS_OPS_INLINE RowGroup(const void* x, const Tile& tile, int64_t first_row) : tile_(tile) {
    MS_OPS_UNROLL
    for (int k = 0; k < kRows; ++k)
      rows_[k] = Advance(x, kType, Smaller(first_row + k, tile.rows - 1) * tile.pitch);
  }

  MS_OPS_INLINE Floats At(int row, int64_t column) const {
    return Load<kType>(Advance(rows_[row], kType, column));
  }

  // The tile is a vector wide at least. The last vector overlaps the one before it.
  template <typename Visit>
  MS_OPS_INLINE void ForEachVector(Visit visit) const {
    // The processor follows long rows faster unaided. Short ones lie together, and are requested in order.
    const int64_t pitch_bytes = BytesOf(kType, tile_.pitch), last = tile_.width - kLanes;
    const Fetch fetch = Fetch::Ahead(rows_[0], kType, Larger(kRows * pitch_bytes, kLookAhead));
    for (int64_t column = 0;; column = Smaller(column + kLanes, last)) {
      if (pitch_bytes < 2 * kLookAhead) fetch.Skip(kRows * column).Request<kType, kRows * kLanes>();
      visit(column);
      if (column == last) break;
    }
  }

 private:
  Tile tile_;
  const char* rows_[kRows];
};

// Adds rows, each times its factor, to the extremes of their columns.
template <DType kType, typename ColumnExtremes>
void ScanColumns(const void* x, const float* factors, const Tile& tile, ColumnExtremes* extremes) {
  if (tile.width < kLanes) return ScanNarrowColumns<kType>(x, factors, tile, extremes);
  constexpr int kRows = RowGroup<kType>::kRows;
  for (int64_t first_row = 0; first_row < tile.rows; first_row += kRows) {
    const RowGroup<kType> rows(x, tile, first_row);
    Floats row_factors[kRows];
    MS_OPS_UNROLL
    for (int k = 0; k < kRows; ++k) row_factors[k] = Splat(factors[Smaller(first_row + k, tile.rows - 1)]);
    rows.ForEachVector([&](int64_t i) MS_OPS_INLINE_LAMBDA {
      Ints highs = LoadAs<Ints>(extremes->high + i), lows = LoadAs<Ints>(extremes->low + i);
      MS_OPS_UNROLL
      for (int k = 0; k < kRows; ++k) {
        const Ints keys = KeysOf(rows.At(k, i) * row_factors[k]);
        highs = Larger(highs, keys);
        lows = Smaller(lows, keys);
      }
      StoreAs(extremes->high + i, highs);
      StoreAs(extremes->low + i, lows);
    });
  }
}

}  // namespace ms_ops::cpu::MS_OPS_ISA
