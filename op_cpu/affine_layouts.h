// The two ways in which values share their terms: in runs along a row, or down the columns. Either is walked
// in flat, aligned spans, so that short and odd rows cost no tails and keep their streaming stores.
#ifndef MS_OPS_OP_CPU_AFFINE_LAYOUTS_H_
#define MS_OPS_OP_CPU_AFFINE_LAYOUTS_H_

#include "op_cpu/affine.h"
#include "op_cpu/runtime/schedule.h"

namespace ms_ops::cpu::MS_OPS_ISA {

// Values per call of a loop, when each has its own terms: three of these fit a 32 KB cache beside the data.
constexpr int kSpan = 2048;
// Columns whose terms are held at once. Rows of usual models fit whole, which keeps memory in one stream.
constexpr int kColumnTile = 8192;
// Shorter rows are joined into spans of this length. Longer spans would spend more on repeating the terms.
constexpr int kJoinedSpan = 512;

// Walks rows of `columns` values, cut into runs of `run_length` and perhaps a shorter one.
class RunCursor {
 public:
  RunCursor(int64_t columns, int64_t run_length, int64_t position)
      : columns_(columns), run_length_(run_length), column_(position % columns) {
    run_ = position / columns * ((columns - 1) / run_length + 1) + column_ / run_length;
    run_end_ = Smaller(columns, (column_ / run_length + 1) * run_length);
  }

  int64_t run() const { return run_; }

  // Moves on by `count` values. Lists how many lie in each run, and returns the number of runs.
  int Take(int64_t count, int32_t* lengths) {
    int runs = 0;
    while (count > 0) {
      const int64_t length = Smaller(count, run_end_ - column_);
      lengths[runs++] = static_cast<int32_t>(length);
      count -= length;
      column_ += length;
      if (column_ < run_end_) break;
      if (column_ == columns_) column_ = 0;
      run_end_ = Smaller(columns_, column_ + run_length_);
      ++run_;
    }
    return runs;
  }

 private:
  int64_t columns_, run_length_, column_, run_, run_end_;
};

inline void SpreadOverRuns(const float* per_run, const int32_t* lengths, int runs, float* per_value) {
  for (int run = 0; run < runs; per_value += lengths[run++]) Repeat(per_run[run], lengths[run], per_value);
}

// Converts `count` values from the cursor on. terms_of(first_run, runs) returns the terms of those runs.
template <typename TermsOf>
void ApplyToRuns(const Affine& affine, const Route& route, RunCursor cursor, int64_t count,
                 TermsOf terms_of) {
  int32_t lengths[kSpan];
  TermStorage<kSpan> spread;
  for (int64_t done = 0; done < count; done += kSpan) {
    const int64_t size = Smaller<int64_t>(kSpan, count - done), first_run = cursor.run();
    const int runs = cursor.Take(size, lengths);
    const Terms terms = terms_of(first_run, runs);
    int32_t length_bits = 0;
    for (int run = 0; run < runs; ++run) length_bits |= lengths[run];
    if (length_bits % kBlock == 0) {
      affine.by_run(affine.Skip(route, done, done), terms, lengths, runs);
      continue;
    }
    if (affine.term_set & kShift) SpreadOverRuns(terms.shift, lengths, runs, spread.shift);
    if (affine.term_set & kBase) SpreadOverRuns(terms.base, lengths, runs, spread.base);
    SpreadOverRuns(terms.step, lengths, runs, spread.step);
    affine.by_value(affine.Skip(route, done, done), spread, size);
  }
}

// A whole tensor in runs. load(first_run, runs, terms) computes the terms of up to kSpan runs.
template <typename LoadTerms>
void ApplyByRun(const Schedule& schedule, const Affine& affine, const void* x, void* y, int64_t rows,
                int64_t columns, int64_t run_length, LoadTerms load) {
  const Work work{rows * columns, affine.Traffic(rows * columns), kCacheLine};
  ParallelFor(schedule, work, [&](int64_t begin, int64_t end) {
    TermStorage<kSpan> storage;
    const int64_t end_run = RunCursor(columns, run_length, end - 1).run() + 1;
    int64_t held_begin = 0, held_end = 0;
    const auto terms_of = [&](int64_t first_run, int runs) {
      if (first_run + runs > held_end) {
        held_begin = first_run;
        held_end = Smaller(end_run, first_run + kSpan);
        load(held_begin, held_end - held_begin, Terms(storage));
      }
      return Terms(storage) + (first_run - held_begin);
    };
    ApplyToRuns(affine, affine.Skip({x, y, schedule.streaming}, begin, begin),
                RunCursor(columns, run_length, begin), end - begin, terms_of);
  });
}

// Part of a matrix: `rows` of `width` values, the given numbers of values apart.
struct Tile {
  int64_t rows, width, x_pitch, y_pitch;

  bool JoinsRows() const { return rows > 1 && width < kJoinedSpan && x_pitch == width && y_pitch == width; }
};

// Where rows will be joined, repeats their terms so that a span may start at any column.
inline void RepeatForJoining(const Affine& affine, const Tile& tile, const Terms& terms) {
  if (!tile.JoinsRows()) return;
  const int64_t needed = Smaller(tile.rows * tile.width, tile.width + kJoinedSpan);
  for (int64_t held = tile.width; held < needed; held *= 2) {
    const size_t bytes = Smaller(held, needed - held) * sizeof(float);
    if (affine.term_set & kShift) std::memcpy(terms.shift + held, terms.shift, bytes);
    if (affine.term_set & kBase) std::memcpy(terms.base + held, terms.base, bytes);
    std::memcpy(terms.step + held, terms.step, bytes);
  }
}

// Converts a tile whose rows all have the same terms, after RepeatForJoining().
inline void ApplyToColumns(const Affine& affine, const Route& route, const Tile& tile, const Terms& terms) {
  if (!tile.JoinsRows()) {
    for (int64_t row = 0; row < tile.rows; ++row) {
      affine.by_value(affine.Skip(route, row * tile.x_pitch, row * tile.y_pitch), terms, tile.width);
    }
    return;
  }
  const int64_t count = tile.rows * tile.width, drift = kJoinedSpan % tile.width;
  for (int64_t done = 0, column = 0; done < count; done += kJoinedSpan) {
    affine.by_value(affine.Skip(route, done, done), terms + column,
                    Smaller<int64_t>(kJoinedSpan, count - done));
    column += drift - (column + drift < tile.width ? 0 : tile.width);
  }
}

// How many rows it takes to end on a whole block again.
inline int64_t AlignedRows(int64_t columns) { return kBlock / Smaller<int64_t>(kBlock, columns & -columns); }

// Cuts a row into the fewest tiles that fit, evenly and at cache lines.
inline int64_t TileWidth(int64_t columns, int64_t most) {
  const int64_t tiles = (columns - 1) / most + 1;
  return ((columns - 1) / tiles / kCacheLine + 1) * kCacheLine;
}

// A whole tensor whose terms change with the column. load(row, column, width, terms) computes them for part
// of a row, and returns how many rows from there on share them.
template <typename LoadTerms>
void ApplyByColumn(const Schedule& schedule, const Affine& affine, const void* x, void* y, int64_t rows,
                   int64_t columns, LoadTerms load) {
  const int64_t tile_width = TileWidth(columns, kColumnTile), tiles = (columns - 1) / tile_width + 1;
  const Work work{tiles * rows, affine.Traffic(rows * columns),
                  columns < kJoinedSpan ? AlignedRows(columns) : 1};
  ParallelFor(schedule, work, [&](int64_t begin, int64_t end) {
    TermStorage<kColumnTile> terms;
    while (begin < end) {
      const int64_t row = begin % rows, column = begin / rows * tile_width, first = row * columns + column;
      const int64_t width = Smaller(tile_width, columns - column);
      const Tile tile{Smaller(end - begin, load(row, column, width, Terms(terms))), width, columns, columns};
      RepeatForJoining(affine, tile, terms);
      ApplyToColumns(affine, affine.Skip({x, y, schedule.streaming}, first, first), tile, terms);
      begin += tile.rows;
    }
  });
}

}  // namespace ms_ops::cpu::MS_OPS_ISA

#endif  // MS_OPS_OP_CPU_AFFINE_LAYOUTS_H_
