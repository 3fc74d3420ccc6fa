// A kernel's UB: double-buffered tiles on their way in and out, and plain buffers for the steps between.
#pragma once

#include "copy.h"

namespace ms_ops {

// `count` elements that stay with the caller for the whole kernel.
template <typename T>
__aicore__ inline LocalTensor<T> Reserve(TPipe& pipe, uint32_t count) {
  TBuf<TPosition::VECCALC> buffer;
  pipe.InitBuffer(buffer, count * sizeof(T));
  return buffer.template Get<T>();
}

// Tiles of an input, for the vector pipe: Fetch, Take, Release. Fetch may run one tile ahead.
template <typename T>
class InputQueue {
 public:
  __aicore__ inline void Init(TPipe& pipe, GM_ADDR address, int64_t count, uint32_t tile, bool bypass_l2) {
    input_.Init(address, count, bypass_l2);
    pipe.InitBuffer(queue_, kDoubleBuffer, tile * sizeof(T));
  }

  // `extent` is a count, Rows or RowSets.
  template <typename Extent>
  __aicore__ inline void Fetch(int64_t offset, const Extent& extent) {
    const LocalTensor<T> tile = queue_.template AllocTensor<T>();
    input_.Load(tile, offset, extent);
    queue_.EnQue(tile);
  }
  __aicore__ inline LocalTensor<T> Take() { return queue_.template DeQue<T>(); }
  __aicore__ inline void Release(LocalTensor<T>& tile) { queue_.FreeTensor(tile); }

 private:
  Input<T> input_;
  TQue<TPosition::VECIN, kDoubleBuffer> queue_;
};

// Tiles of an output, from the vector pipe: Take, fill, Send.
template <typename T>
class OutputQueue {
 public:
  __aicore__ inline void Init(TPipe& pipe, GM_ADDR address, uint32_t tile, int buffers = kDoubleBuffer) {
    pipe.InitBuffer(queue_, buffers, tile * sizeof(T));
    output_.Init(pipe, address);
  }

  __aicore__ inline LocalTensor<T> Take() { return queue_.template AllocTensor<T>(); }

  // `extent` is a count, Rows or RowSets.
  template <typename Extent>
  __aicore__ inline void Send(int64_t offset, const LocalTensor<T>& tile, const Extent& extent) {
    queue_.EnQue(tile);
    LocalTensor<T> filled = queue_.template DeQue<T>();
    output_.Store(offset, filled, extent);
    queue_.FreeTensor(filled);
  }
  __aicore__ inline void Drop(LocalTensor<T>& tile) { queue_.FreeTensor(tile); }

 private:
  Output<T> output_;
  TQue<TPosition::VECOUT, 1> queue_;
};

}  // namespace ms_ops
