// The shape of a copy between global memory and UB.
#pragma once

#include "chip.h"
#include "split.h"

namespace ms_ops {

// All four count elements.
struct Rows {
  uint32_t count;   // 1 to kMaxCopyRows.
  uint32_t length;  // At least 1.
  int64_t stride;   // From row to row in global memory.
  uint32_t pitch;   // From row to row in UB: whole blocks.
};

// Several sets of such rows, each a copy of its own.
struct RowSets {
  Rows rows;
  uint32_t count;
  int64_t stride;  // From set to set in global memory.
  uint32_t pitch;  // From set to set in UB: whole blocks.
};

template <typename T>
constexpr uint32_t kPerBlock = kBlockBytes / sizeof(T);

// The least pitch for rows of `length` elements.
template <typename T>
__aicore__ inline uint32_t PitchOf(uint32_t length) {
  return (length + kPerBlock<T> - 1) / kPerBlock<T> * kPerBlock<T>;
}

template <typename T>
__aicore__ inline Rows OneRow(uint32_t length) {
  return {1, length, length, PitchOf<T>(length)};
}

}  // namespace ms_ops
