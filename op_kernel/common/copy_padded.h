// Copies on the chips that have DataCopyPad. Kernels use them through copy.h.
#pragma once

#include "rows.h"

namespace ms_ops {
namespace padded {

// All of them, unless the gap between rows overflows its 32-bit field.
template <typename T>
__aicore__ inline uint32_t RowsPerCopy(const Rows& rows) {
  constexpr int64_t kMaxGapBytes = 0xFFFFFFFF;
  return rows.stride - rows.length <= kMaxGapBytes / static_cast<int64_t>(sizeof(T)) ? rows.count : 1;
}

// Fills in all but the gaps, whose order and units depend on the direction.
template <typename T>
__aicore__ inline AscendC::DataCopyExtParams Bursts(const Rows& rows) {
  return {static_cast<uint16_t>(RowsPerCopy<T>(rows)), static_cast<uint32_t>(rows.length * sizeof(T)), 0, 0,
          0};
}

template <typename T>
__aicore__ inline uint32_t GlobalGapBytes(const Rows& rows) {
  return static_cast<uint32_t>((rows.stride - rows.length) * sizeof(T));
}

template <typename T>
__aicore__ inline uint32_t LocalGapBlocks(const Rows& rows) {
  return (rows.pitch - rows.length) / kPerBlock<T>;
}

template <typename T>
__aicore__ inline void Load(const LocalTensor<T>& local, const GlobalTensor<T>& global, int64_t /*available*/,
                            const Rows& rows) {
  AscendC::DataCopyExtParams bursts = Bursts<T>(rows);
  bursts.srcStride = GlobalGapBytes<T>(rows);
  bursts.dstStride = LocalGapBlocks<T>(rows);
  const auto padding = static_cast<uint8_t>(PitchOf<T>(rows.length) - rows.length);
  const AscendC::DataCopyPadExtParams<T> zeros{padding != 0, 0, padding, 0};
  for (uint32_t row = 0; row < rows.count; row += bursts.blockCount) {
    AscendC::DataCopyPad(local[row * rows.pitch], global[row * rows.stride], bursts, zeros);
  }
}

template <typename T>
class Storer {
 public:
  __aicore__ inline void Init(TPipe&) {}

  __aicore__ inline void Store(const GlobalTensor<T>& global, const LocalTensor<T>& local, const Rows& rows) {
    AscendC::DataCopyExtParams bursts = Bursts<T>(rows);
    bursts.srcStride = LocalGapBlocks<T>(rows);
    bursts.dstStride = GlobalGapBytes<T>(rows);
    for (uint32_t row = 0; row < rows.count; row += bursts.blockCount) {
      AscendC::DataCopyPad(global[row * rows.stride], local[row * rows.pitch], bursts);
    }
  }
};

}  // namespace padded
}  // namespace ms_ops
