// The operands of y = (x + shift) * step + base, as they lie in UB.
#pragma once

#include "../common/chip.h"
#include "../common/split.h"

namespace ms_ops {
namespace affine {

enum Term : int { kStep = 0, kShift = 1, kBase = 2 };

// Arrays of floats, `distance` apart and in the order of Term. The formula has only the first `count` terms.
struct Terms {
  LocalTensor<float> first;
  uint32_t distance;
  int count;

  __aicore__ inline LocalTensor<float> operator[](int term) const { return first[term * distance]; }
};

// Value [r, c] of x and y is at r * pitch + c. Its terms are at r * term_pitch + c / group if `along_rows`,
// and otherwise at r / group * term_pitch + c.
struct Grid {
  bool along_rows;
  uint32_t rows, columns, pitch;
  uint32_t group, term_pitch;

  __aicore__ inline uint32_t Span() const { return (rows - 1) * pitch + columns; }
  __aicore__ inline uint32_t TermSpan() const {
    return along_rows ? (rows - 1) * term_pitch + CeilDiv(columns, group)
                      : (rows - 1) / group * term_pitch + columns;
  }
};

__aicore__ inline Grid OneTermFor(uint32_t count) { return {true, 1, count, count, count, 1}; }
__aicore__ inline Grid OneTermEach(uint32_t count) { return {false, 1, count, count, 1, count}; }

// Groups of one size, each of `rows` by `columns` values. They lie side by side in a grid along rows, and one
// under another in a grid across them.
struct Patch {
  uint32_t offset, term_offset;
  uint32_t groups, rows, columns;

  __aicore__ inline bool Empty() const { return groups == 0 || rows == 0 || columns == 0; }
};

// A grid is two patches, of which one may be empty: its full groups, and its short last one.
constexpr int kPatches = 2;

__aicore__ inline Patch PatchOf(const Grid& grid, int which) {
  const uint32_t divided = grid.along_rows ? grid.columns : grid.rows;
  const uint32_t full = divided / grid.group;
  const uint32_t before = which == 0 ? 0 : full;
  const uint32_t groups = which == 0 ? full : 1;
  const uint32_t size = which == 0 ? grid.group : divided % grid.group;
  if (grid.along_rows) return {before * grid.group, before, groups, grid.rows, size};
  return {before * grid.group * grid.pitch, before * grid.term_pitch, groups, size, grid.columns};
}

// What Apply() may overwrite. 950 works in registers, and needs neither.
struct Scratch {
  LocalTensor<float> values;  // Four bytes for each value, or two if y is float32.
  LocalTensor<float> blocks;  // Along rows, a block for each element of each term, in multiples of 8.
};

}  // namespace affine
}  // namespace ms_ops
