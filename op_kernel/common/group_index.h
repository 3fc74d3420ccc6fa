// Which expert each row belongs to.
#pragma once

#include "chip.h"
#include "value_types.h"

namespace ms_ops {

// A run of rows that belong to one expert.
struct Group {
  int64_t expert;
  Range rows;
};

// Looks rows up in group_index. Even if it is invalid, a group holds the row asked for and names a real
// expert, so the kernel stays inside its buffers.
class GroupIndex {
 public:
  __aicore__ inline void Init(GM_ADDR group_index, GroupType type, int64_t experts, int64_t rows) {
    ends32_.SetGlobalBuffer(reinterpret_cast<__gm__ int32_t*>(group_index));
    ends64_.SetGlobalBuffer(reinterpret_cast<__gm__ int64_t*>(group_index));
    is_wide_ = type == GroupType::kInt64;
    experts_ = type == GroupType::kNone ? 0 : experts;
    rows_ = rows;
    last_found_ = {0, {0, experts_ == 0 ? rows_ : 0}};
  }

  __aicore__ inline Group Find(int64_t row) {
    if (row < last_found_.rows.begin || row >= last_found_.rows.end) last_found_ = Search(row);
    return last_found_;
  }

  // Whether the ends start at 0 or more, never decrease, and finish at the row count. True without an index.
  __aicore__ inline bool IsValid() const {
    int64_t previous = 0;
    for (int64_t expert = 0; expert < experts_; ++expert) {
      const int64_t end = End(expert);
      if (end < previous) return false;
      previous = end;
    }
    return experts_ == 0 || previous == rows_;
  }

 private:
  __aicore__ inline int64_t End(int64_t expert) const {
    return is_wide_ ? ends64_.GetValue(expert) : ends32_.GetValue(expert);
  }

  __aicore__ inline Group Search(int64_t row) const {
    int64_t first = 0;
    int64_t last = experts_ - 1;
    int64_t end = rows_;
    while (first < last) {
      const int64_t middle = (first + last) / 2;
      const int64_t middle_end = End(middle);
      if (middle_end > row) {
        last = middle;
        end = Smaller(end, middle_end);
      } else {
        first = middle + 1;
      }
    }
    return {last, {row, end}};
  }

  GlobalTensor<int32_t> ends32_;
  GlobalTensor<int64_t> ends64_;
  bool is_wide_;
  int64_t experts_, rows_;
  Group last_found_;
};

}  // namespace ms_ops
