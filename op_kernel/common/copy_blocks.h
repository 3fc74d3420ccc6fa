// Copies on 310P, whose DataCopy moves whole blocks only, though from any element of global memory. Kernels
// use them through copy.h.
//
// A load rounds each row up, except at the end of the tensor, where the scalar unit fetches the last few
// elements. A store rounds each row down, and its end goes separately. If the next row follows at once, the
// end goes first, as a whole block whose excess that row then overwrites. Otherwise the scalar unit lines up
// the row's last 32 bytes in a scratch block. Rows under 32 bytes go through the scalar unit altogether,
// which is slow.
//
// Wherever the scalar unit steps in, it first waits for the copy pipe and then holds it up, so to the
// caller's queues the whole is one copy.
#pragma once

#include "rows.h"
#include "sync.h"

namespace ms_ops {
namespace blocks {

// Whether one DataCopy can step from row to row, with `moved` elements of each.
template <typename T>
__aicore__ inline bool HasBlockStride(const Rows& rows, uint32_t moved) {
  constexpr int64_t kMaxGapBlocks = 0xFFFF;
  return rows.stride % kPerBlock<T> == 0 && rows.stride >= moved &&
         (rows.stride - moved) / kPerBlock<T> <= kMaxGapBlocks;
}

// Moves the first `moved` elements, whole blocks, of each row. The steps are from row to row.
template <typename T, typename To, typename From>
__aicore__ inline void CopyBlocks(const To& to, int64_t to_step, const From& from, int64_t from_step,
                                  const Rows& rows, uint32_t moved) {
  if (HasBlockStride<T>(rows, moved)) {
    const AscendC::DataCopyParams bursts{static_cast<uint16_t>(rows.count),
                                         static_cast<uint16_t>(moved / kPerBlock<T>),
                                         static_cast<uint16_t>((from_step - moved) / kPerBlock<T>),
                                         static_cast<uint16_t>((to_step - moved) / kPerBlock<T>)};
    AscendC::DataCopy(to, from, bursts);
    return;
  }
  for (uint32_t row = 0; row < rows.count; ++row)
    AscendC::DataCopy(to[row * to_step], from[row * from_step], moved);
}

template <typename T>
__aicore__ inline void LoadExactly(const LocalTensor<T>& local, const GlobalTensor<T>& global,
                                   uint32_t length) {
  const uint32_t body = length / kPerBlock<T> * kPerBlock<T>;
  if (body > 0) AscendC::DataCopy(local, global, body);
  Sync<HardEvent::MTE2_S>();
  for (uint32_t i = body; i < body + kPerBlock<T>; ++i)
    local.SetValue(i, i < length ? global.GetValue(i) : T{0});
  Sync<HardEvent::S_MTE2>();
}

// `available` counts the elements from `global` to the end of its tensor.
template <typename T>
__aicore__ inline void Load(const LocalTensor<T>& local, const GlobalTensor<T>& global, int64_t available,
                            const Rows& rows) {
  const uint32_t rounded = PitchOf<T>(rows.length);
  Rows inner = rows;
  while (inner.count > 0 && (inner.count - 1) * rows.stride + rounded > available) --inner.count;
  if (inner.count > 0) CopyBlocks<T>(local, rows.pitch, global, rows.stride, inner, rounded);
  for (uint32_t row = inner.count; row < rows.count; ++row) {
    LoadExactly(local[row * rows.pitch], global[row * rows.stride], rows.length);
  }
}

template <typename T>
class Storer {
 public:
  __aicore__ inline void Init(TPipe& pipe) { pipe.InitBuffer(scratch_, kStoreScratchBytes); }

  __aicore__ inline void Store(const GlobalTensor<T>& global, const LocalTensor<T>& local, const Rows& rows) {
    const uint32_t body = rows.length / kBlock * kBlock;
    const bool is_dense = rows.stride == rows.length;
    if (body > 0) {
      const uint32_t spilled = is_dense && body < rows.length ? rows.count - 1 : 0;
      if (spilled > 0) {
        CopyBlocks<T>(global[body], rows.stride, local[body], rows.pitch,
                      {spilled, kBlock, rows.stride, rows.pitch}, kBlock);
        AscendC::PipeBarrier<PIPE_MTE3>();
      }
      CopyBlocks<T>(global, rows.stride, local, rows.pitch, rows, body);
      if (body < rows.length) StoreRowEnds(global, local, rows, spilled);
    } else if (is_dense && rows.count * rows.length >= kBlock) {
      StorePacked(global, local, rows);
    } else {
      StoreThroughCache(global, local, rows);
    }
  }

 private:
  static constexpr uint32_t kBlock = kPerBlock<T>;
  static constexpr uint32_t kScratchBlocks = kStoreScratchBytes / kBlockBytes;

  __aicore__ inline void StoreRowEnds(const GlobalTensor<T>& global, const LocalTensor<T>& local,
                                      const Rows& rows, uint32_t first) {
    const LocalTensor<T> scratch = scratch_.template Get<T>();
    const uint32_t start = rows.length - kBlock;
    for (; first < rows.count; first += kScratchBlocks) {
      const uint32_t batch = Smaller(kScratchBlocks, rows.count - first);
      Sync<HardEvent::MTE3_S>();
      for (uint32_t i = 0; i < batch * kBlock; ++i) {
        scratch.SetValue(i, local.GetValue((first + i / kBlock) * rows.pitch + start + i % kBlock));
      }
      Sync<HardEvent::S_MTE3>();
      for (uint32_t row = 0; row < batch; ++row) {
        AscendC::DataCopy(global[(first + row) * rows.stride + start], scratch[row * kBlock], kBlock);
      }
    }
  }

  // Rows shorter than a block, with nothing between them in global memory.
  __aicore__ inline void StorePacked(const GlobalTensor<T>& global, const LocalTensor<T>& local,
                                     const Rows& rows) {
    const LocalTensor<T> scratch = scratch_.template Get<T>();
    const uint32_t total = rows.count * rows.length;
    for (uint32_t done = 0; done < total;) {
      const uint32_t start = Smaller(done, total - kBlock);
      const uint32_t count = Smaller(kScratchBlocks, (total - start) / kBlock) * kBlock;
      Sync<HardEvent::MTE3_S>();
      for (uint32_t i = start; i < start + count; ++i) {
        scratch.SetValue(i - start, local.GetValue(i / rows.length * rows.pitch + i % rows.length));
      }
      Sync<HardEvent::S_MTE3>();
      AscendC::DataCopy(global[start], scratch, count);
      done = start + count;
    }
  }

  // The cache writes back whole lines, so no other core may write to these.
  __aicore__ inline void StoreThroughCache(const GlobalTensor<T>& global, const LocalTensor<T>& local,
                                           const Rows& rows) {
    Sync<HardEvent::MTE3_S>();
    for (uint32_t row = 0; row < rows.count; ++row) {
      GlobalTensor<T> target = global[row * rows.stride];
      for (uint32_t i = 0; i < rows.length; ++i) target.SetValue(i, local.GetValue(row * rows.pitch + i));
      // A clean reaches from its address to the end of that line, and so short a row lies on two at most.
      const uint32_t into_line = reinterpret_cast<uint64_t>(target.GetPhyAddr()) % kCacheLineBytes;
      const uint32_t next_line = (kCacheLineBytes - into_line) / sizeof(T);
      AscendC::DataCacheCleanAndInvalid<T, AscendC::CacheLine::SINGLE_CACHE_LINE>(target);
      if (next_line < rows.length) {
        AscendC::DataCacheCleanAndInvalid<T, AscendC::CacheLine::SINGLE_CACHE_LINE>(target[next_line]);
      }
    }
    Sync<HardEvent::S_MTE3>();
  }

  TBuf<TPosition::VECCALC> scratch_;
};

}  // namespace blocks
}  // namespace ms_ops
