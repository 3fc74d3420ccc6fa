// Loads and stores of tiles, at any alignment and on any chip. Neither touches a byte outside its tensor, and
// a store writes the rows' own bytes only. Order a load as an MTE2 call and a store as an MTE3 call: queues
// do.
#pragma once

#include "rows.h"

#if MS_OPS_IS_310P
#include "copy_blocks.h"
#else
#include "copy_padded.h"
#endif

namespace ms_ops {
namespace copy_detail {

#if MS_OPS_IS_310P
namespace engine = blocks;
#else
namespace engine = padded;
#endif

// Copies move bits, so they need not care which types a chip's calls accept.
template <bool kCondition, typename Then, typename Else>
using If = typename AscendC::Conditional<kCondition, Then, Else>::type;
template <int kBytes>
using Unsigned = If<kBytes == 1, uint8_t, If<kBytes == 2, uint16_t, If<kBytes == 4, uint32_t, uint64_t>>>;

// Rows with no gaps on either side go as one burst.
__aicore__ inline Rows Merged(const Rows& rows) {
  if (rows.stride != rows.length || rows.pitch != rows.length) return rows;
  const uint32_t total = rows.count * rows.length;
  return {1, total, total, total};
}

}  // namespace copy_detail

template <typename T>
class Input {
 public:
  // `bypass_l2` suits data that is read once: it leaves the cache to the output.
  __aicore__ inline void Init(GM_ADDR address, int64_t count, [[maybe_unused]] bool bypass_l2 = false) {
    global_.SetGlobalBuffer(reinterpret_cast<__gm__ Bits*>(address), count);
    count_ = count;
#if !MS_OPS_IS_310P
    if (bypass_l2) global_.SetL2CacheHint(AscendC::CacheMode::CACHE_MODE_DISABLE);
#endif
  }

  // Also writes the rest of each row's last block, with unspecified values.
  __aicore__ inline void Load(const LocalTensor<T>& local, int64_t offset, const Rows& rows) const {
    copy_detail::engine::Load(local.template ReinterpretCast<Bits>(), global_[offset], count_ - offset,
                              copy_detail::Merged(rows));
  }
  __aicore__ inline void Load(const LocalTensor<T>& local, int64_t offset, uint32_t count) const {
    Load(local, offset, OneRow<T>(count));
  }
  __aicore__ inline void Load(const LocalTensor<T>& local, int64_t offset, const RowSets& sets) const {
    for (uint32_t i = 0; i < sets.count; ++i)
      Load(local[i * sets.pitch], offset + i * sets.stride, sets.rows);
  }

  using Bits = copy_detail::Unsigned<sizeof(T)>;

  // For a copy of another kind.
  __aicore__ inline GlobalTensor<Bits> From(int64_t offset) const { return global_[offset]; }

 private:
  GlobalTensor<Bits> global_;
  int64_t count_;
};

// On 310P, fewer than 32 consecutive bytes go through the scalar cache, and then the core must own the whole
// cache lines around them: see RowGrain() on the host.
template <typename T>
class Output {
 public:
  __aicore__ inline void Init(TPipe& pipe, GM_ADDR address) {
    global_.SetGlobalBuffer(reinterpret_cast<__gm__ Bits*>(address));
    storer_.Init(pipe);
  }

  // Of several rows, the rest of each one's last block must have been written too, with anything.
  __aicore__ inline void Store(int64_t offset, const LocalTensor<T>& local, const Rows& rows) {
    storer_.Store(global_[offset], local.template ReinterpretCast<Bits>(), copy_detail::Merged(rows));
  }
  __aicore__ inline void Store(int64_t offset, const LocalTensor<T>& local, uint32_t count) {
    Store(offset, local, OneRow<T>(count));
  }
  __aicore__ inline void Store(int64_t offset, const LocalTensor<T>& local, const RowSets& sets) {
    for (uint32_t i = 0; i < sets.count; ++i)
      Store(offset + i * sets.stride, local[i * sets.pitch], sets.rows);
  }

 private:
  using Bits = copy_detail::Unsigned<sizeof(T)>;

  GlobalTensor<Bits> global_;
  copy_detail::engine::Storer<Bits> storer_;
};

}  // namespace ms_ops
