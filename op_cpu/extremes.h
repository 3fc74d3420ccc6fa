// The largest and smallest values of rows or of columns. Floats are compared as integers: 16-bit ones then
// need no widening, a NaN ends up at one of the extremes, and the order of comparison cannot matter.
#ifndef MS_OPS_OP_CPU_EXTREMES_H_
#define MS_OPS_OP_CPU_EXTREMES_H_

#include "op_cpu/simd/map.h"

namespace ms_ops::cpu::MS_OPS_ISA {

// Maps a float's bits to an integer of the same order, and back. Works on scalars and vectors.
template <typename Lane, typename Bits>
MS_OPS_INLINE Bits Ordered(Bits bits) {
  constexpr int kSignShift = 8 * sizeof(Lane) - 1;
  return bits ^ ((bits >> kSignShift) & static_cast<Lane>((1u << kSignShift) - 1));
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

template <typename Lane, typename Keys>
MS_OPS_INLINE Lane LargestKey(Keys keys) {
  if constexpr (sizeof(Lane) == 4) {
    return LargestLane(keys);
  } else {
    const Keys moved_up = BitCast<Keys>(BitCast<Words>(keys) << 16);
    return static_cast<Lane>(LargestLane(BitCast<Ints>(Larger(keys, moved_up))) >> 16);
  }
}

// Finds the bits of one row's extremes. With kMagnitude, both are its largest magnitude.
template <typename Lane, bool kMagnitude>
MS_OPS_INLINE void ScanRow(const char* row, int64_t bytes, Lane* high, Lane* low) {
  using Keys = std::conditional_t<sizeof(Lane) == 4, Ints, Shorts>;
  constexpr Lane kLargest = static_cast<Lane>((1u << (8 * sizeof(Lane) - 1)) - 1);
  const auto key_of = [](auto bits) MS_OPS_INLINE_LAMBDA -> decltype(bits) {
    return kMagnitude ? bits & kLargest : Ordered<Lane>(bits);
  };
  Lane highest = -kLargest - 1, lowest = kLargest;
  if (bytes < kVectorBytes) {
    for (int64_t i = 0; i < bytes; i += sizeof(Lane)) {
      highest = Larger(highest, key_of(LoadAs<Lane>(row + i)));
      lowest = Smaller(lowest, key_of(LoadAs<Lane>(row + i)));
    }
  } else {
    Keys highs = key_of(LoadAs<Keys>(row + bytes - kVectorBytes)), lows = highs;
    const auto include = [&](int64_t i) MS_OPS_INLINE_LAMBDA {
      highs = Larger(highs, key_of(LoadAs<Keys>(row + i)));
      lows = Smaller(lows, key_of(LoadAs<Keys>(row + i)));
    };
    int64_t i = 0;
    for (; i + kCacheLine <= bytes; i += kCacheLine) {
      Prefetch(row + i, kLookAhead);
      MS_OPS_UNROLL
      for (int k = 0; k < kCacheLine; k += kVectorBytes) include(i + k);
    }
    for (; i + kVectorBytes < bytes; i += kVectorBytes) include(i);
    highest = LargestKey<Lane>(highs);
    lowest = ~LargestKey<Lane>(~lows);
  }
  *high = kMagnitude ? highest : Ordered<Lane>(highest);
  *low = kMagnitude ? highest : Ordered<Lane>(lowest);
}

// Rows that are scanned together, which shares out the divisions that turn extremes into scales.
constexpr int kRowBatch = 64;
using RowExtremes = Extremes<kRowBatch>;

template <DType kType, bool kMagnitude>
void ScanRows(const void* x, int64_t rows, int64_t columns, RowExtremes* extremes) {
  using Lane = std::conditional_t<kType == DType::kFloat32, int32_t, int16_t>;
  Lane highs[kRowBatch] = {}, lows[kRowBatch] = {};
  for (int64_t row = 0; row < rows; ++row) {
    ScanRow<Lane, kMagnitude>(Advance(x, kType, row * columns), BytesOf(kType, columns), highs + row,
                              lows + row);
  }
  for (int64_t row = 0; row < rows; row += kLanes) {
    StoreAs(extremes->high + row, KeysOf(Load<kType>(Advance(highs, kType, row))));
    StoreAs(extremes->low + row, KeysOf(Load<kType>(Advance(lows, kType, row))));
  }
}

// Adds rows to the extremes of their `width` columns.
template <DType kType, typename ColumnExtremes>
void ScanColumns(const void* x, int64_t rows, int64_t width, int64_t pitch, ColumnExtremes* extremes) {
  // Several rows per visit to the extremes, but few enough for the processor to follow as streams.
  constexpr int64_t kRowsAtOnce = 4;
  const int64_t pitch_bytes = BytesOf(kType, pitch);
  if (width < kLanes) {
    Ints highs = LoadAs<Ints>(extremes->high), lows = LoadAs<Ints>(extremes->low);
    // Lanes beyond the width hold values of the next rows, or nothing. They are never used.
    const int64_t bytes = BytesOf(kType, (rows - 1) * pitch + width);
    for (int64_t at = 0; at < bytes; at += pitch_bytes) {
      const char* from = static_cast<const char*>(x) + at;
      char padded[kVectorBytes] = {};
      if (at + BytesOf(kType, kLanes) > bytes)
        from = static_cast<char*>(std::memcpy(padded, from, BytesOf(kType, width)));
      highs = Larger(highs, KeysOf(Load<kType>(from)));
      lows = Smaller(lows, KeysOf(Load<kType>(from)));
    }
    return extremes->Include(0, highs, lows);
  }
  const int64_t ahead = Larger(kRowsAtOnce, kLookAhead / pitch_bytes) * pitch_bytes, last = width - kLanes;
  for (int64_t row = 0; row < rows; row += kRowsAtOnce) {
    const char* from[kRowsAtOnce];
    for (int k = 0; k < kRowsAtOnce; ++k) from[k] = Advance(x, kType, Smaller(row + k, rows - 1) * pitch);
    for (int64_t i = 0;; i = Smaller(i + kLanes, last)) {
      Ints highs = Ints{} + INT32_MIN, lows = Ints{} + INT32_MAX;
      MS_OPS_UNROLL
      for (int k = 0; k < kRowsAtOnce; ++k) {
        Prefetch(Advance(from[k], kType, i), ahead);
        const Ints keys = KeysOf(Load<kType>(Advance(from[k], kType, i)));
        highs = Larger(highs, keys);
        lows = Smaller(lows, keys);
      }
      extremes->Include(i, highs, lows);
      if (i == last) break;
    }
  }
}

}  // namespace ms_ops::cpu::MS_OPS_ISA

#endif  // MS_OPS_OP_CPU_EXTREMES_H_
