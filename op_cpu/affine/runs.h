// Runs of values that share their terms: each row is cut into runs of one length, and perhaps a shorter last.
#pragma once

#include "op_cpu/simd/vector.h"

namespace ms_ops::cpu::MS_OPS_ISA {

struct RunLayout {
  int64_t columns, run_length;

  int64_t RunsInRow() const { return (columns - 1) / run_length + 1; }
  // A number of consecutive values that touch at most `runs` runs, wherever they start.
  int64_t ValuesWithin(int64_t runs) const {
    const int64_t whole = runs - 1, rest = whole % RunsInRow();
    return whole / RunsInRow() * columns + Larger<int64_t>(rest - 1, 0) * run_length;
  }
  int64_t RunAt(int64_t position) const {
    return position / columns * RunsInRow() + position % columns / run_length;
  }
};

// Walks the runs from a position on, counting runs and values from there.
class RunCursor {
 public:
  RunCursor(const RunLayout& layout, int64_t position) : layout_(layout) {
    const int64_t column = position % layout.columns;
    row_end_ = layout.columns - column;
    end_ = Smaller(row_end_, layout.run_length - column % layout.run_length);
  }

  int64_t run() const { return run_; }
  int64_t end() const { return end_; }

  MS_OPS_INLINE int64_t NextEnd() const {
    RunCursor next = *this;
    next.Next();
    return next.end_;
  }
  MS_OPS_INLINE void Next() {
    ++run_;
    row_end_ += end_ == row_end_ ? layout_.columns : 0;
    end_ = Smaller(row_end_, end_ + layout_.run_length);
  }

 private:
  RunLayout layout_;
  int64_t run_ = 0, end_, row_end_;
};

}  // namespace ms_ops::cpu::MS_OPS_ISA
