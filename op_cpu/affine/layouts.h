// The two ways in which values share their terms: in runs along a row, or down the columns. Either is walked
// in flat, aligned blocks, so that short and odd rows cost no tails and keep their streaming stores.
#pragma once

#include "op_cpu/affine/loops.h"
#include "op_cpu/runtime/schedule.h"

namespace ms_ops::cpu::MS_OPS_ISA {

// How many terms are computed at once. Two such sets fit the first-level cache beside the data.
constexpr int kSpan = 1024;
// How many columns have their terms held at once. A usual model's row fits whole, so memory is read in order.
constexpr int kColumnTile = 8192;
// Shorter rows are joined into spans of this length or more.
constexpr int kJoinedSpan = 512;

// Converts `count` values, which lie from position `first` of the layout on. `terms` starts at their run.
inline void ApplyToRuns(const Affine& affine, const Route& route, const RunLayout& layout, int64_t first,
                        int64_t count, const Terms& terms) {
  if (layout.run_length == 1) return affine.by_value(route, terms, count);
  // Where a block would hold many runs, writing out their terms is faster than selecting them.
  int64_t done = layout.run_length >= kBlock ? count / kBlock * kBlock : 0;
  if (done > 0) affine.by_run(route, terms, RunCursor(layout, first), done);
  for (TermStorage<kSpan> spread; done < count; done += kSpan) {
    const int64_t size = Smaller<int64_t>(kSpan, count - done);
    affine.spread(terms + (layout.RunAt(first + done) - layout.RunAt(first)), RunCursor(layout, first + done),
                  size, spread);
    affine.by_value(affine.Skip(route, done), spread, size);
  }
}

// A whole tensor of `count` values in runs. load(first_run, runs, terms) computes the terms of up to kSpan
// runs.
template <typename LoadTerms>
void ApplyByRun(const Schedule& schedule, const Affine& affine, const void* x, void* y, int64_t count,
                const RunLayout& layout, LoadTerms load) {
  const Route route = affine.From(x, y, schedule.streaming);
  const int64_t step = Larger<int64_t>(kSpan, layout.ValuesWithin(kSpan) / kCacheLine * kCacheLine);
  ParallelFor(schedule, {count, affine.Traffic(count), kCacheLine}, [&](int64_t begin, int64_t end) {
    TermStorage<kSpan> terms;
    for (int64_t first = begin; first < end; first += step) {
      const int64_t size = Smaller(step, end - first), run = layout.RunAt(first);
      load(run, layout.RunAt(first + size - 1) + 1 - run, Terms(terms));
      ApplyToRuns(affine, affine.Skip(route, first), layout, first, size, terms);
    }
  });
}

// Part of a matrix: `rows` of `width` values, `pitch` values apart.
struct Tile {
  int64_t rows, width, pitch;

  bool JoinsRows() const { return rows > 1 && width < kJoinedSpan && pitch == width; }
  // Longer spans start fewer loops, but spend more on repeating the terms.
  int64_t JoinedSpan() const { return rows * width < 64 * kJoinedSpan ? kJoinedSpan : 4 * kJoinedSpan; }
};

// Where rows will be joined, repeats their terms so that a span may start at any column.
inline void RepeatForJoining(TermSet term_set, const Tile& tile, const Terms& terms) {
  if (!tile.JoinsRows()) return;
  const int64_t needed = Smaller(tile.rows * tile.width, tile.width + tile.JoinedSpan());
  for (int64_t held = tile.width; held < needed; held *= 2) {
    const size_t bytes = Smaller(held, needed - held) * sizeof(float);
    if (term_set & kShift) std::memcpy(terms.shift + held, terms.shift, bytes);
    if (term_set & kBase) std::memcpy(terms.base + held, terms.base, bytes);
    std::memcpy(terms.step + held, terms.step, bytes);
  }
}

// Calls visit(offset, terms, count) on each span of a tile whose rows share terms. RepeatForJoining() has
// prepared them for as many rows or more.
template <typename Visit>
void ForEachSpan(const Tile& tile, const Terms& terms, Visit visit) {
  if (!tile.JoinsRows()) {
    for (int64_t row = 0; row < tile.rows; ++row) visit(row * tile.pitch, terms, tile.width);
    return;
  }
  const int64_t count = tile.rows * tile.width, span = tile.JoinedSpan(), drift = span % tile.width;
  for (int64_t done = 0, column = 0; done < count; done += span) {
    visit(done, terms + column, Smaller(span, count - done));
    column += drift - (column + drift < tile.width ? 0 : tile.width);
  }
}

inline void ApplyToColumns(const Affine& affine, const Route& route, const Tile& tile, const Terms& terms) {
  ForEachSpan(tile, terms, [&](int64_t offset, const Terms& own, int64_t count) {
    affine.by_value(affine.Skip(route, offset), own, count);
  });
}

// How many rows it takes to end on a whole block again.
inline int64_t AlignedRows(int64_t columns) { return kBlock / Smaller<int64_t>(kBlock, columns & -columns); }

// Cuts a row into the fewest tiles that fit, evenly and at cache lines.
inline int64_t TileWidth(int64_t columns) {
  const int64_t tiles = (columns - 1) / kColumnTile + 1;
  return ((columns - 1) / tiles / kCacheLine + 1) * kCacheLine;
}

// A matrix whose terms change with the column. Its items of work are the rows of each tile of columns.
struct ColumnLayout {
  int64_t rows, columns;

  int64_t Tiles() const { return (columns - 1) / TileWidth(columns) + 1; }
  Work WorkOf(int64_t bytes) const {
    return {Tiles() * rows, bytes, columns < kJoinedSpan ? AlignedRows(columns) : 1};
  }

  // visit(row, column, tile) gets what is left of a tile of columns, and returns how many of its rows it did.
  template <typename Visit>
  MS_OPS_INLINE void ForEachTile(int64_t begin, int64_t end, Visit visit) const {
    const int64_t width = TileWidth(columns);
    while (begin < end) {
      const int64_t row = begin % rows, column = begin / rows * width;
      begin += visit(row, column,
                     Tile{Smaller(end - begin, rows - row), Smaller(width, columns - column), columns});
    }
  }

  // load(row, column, width, terms) computes the terms for part of a row, and returns how many rows from
  // there on share them. visit(first, tile, terms) gets each tile that has one set of terms.
  template <typename LoadTerms, typename Visit>
  void Walk(int64_t begin, int64_t end, TermSet term_set, LoadTerms load, Visit visit) const {
    TermStorage<kColumnTile> terms;
    ForEachTile(begin, end, [&](int64_t row, int64_t column, Tile tile) MS_OPS_INLINE_LAMBDA {
      tile.rows = Smaller(tile.rows, load(row, column, tile.width, Terms(terms)));
      RepeatForJoining(term_set, tile, terms);
      visit(row * columns + column, tile, Terms(terms));
      return tile.rows;
    });
  }
};

template <typename LoadTerms>
void ApplyByColumn(const Schedule& schedule, const Affine& affine, const void* x, void* y,
                   const ColumnLayout& layout, LoadTerms load) {
  const Route route = affine.From(x, y, schedule.streaming);
  const Work work = layout.WorkOf(affine.Traffic(layout.rows * layout.columns));
  ParallelFor(schedule, work, [&](int64_t begin, int64_t end) {
    layout.Walk(begin, end, affine.term_set, load, [&](int64_t first, const Tile& tile, const Terms& terms) {
      ApplyToColumns(affine, affine.Skip(route, first), tile, terms);
    });
  });
}

}  // namespace ms_ops::cpu::MS_OPS_ISA
