// The other ways to get UB: pools within a TPipe, the space that its buffers leave, and a plain allocator.
#pragma once

#include "pipe.h"

namespace sim {

// The state behind EXTERN_IMPL_BUFPOOL.
struct Pool {
  uint32_t handle = 0, start = 0, cursor = 0, buffers = 0;
};

}  // namespace sim

// What a pool needs besides its own InitBuffer. A buffer's handle is not used: the queue knows its buffers.
#define EXTERN_IMPL_BUFPOOL(Class, position, most_buffers)                         \
 public:                                                                           \
  static constexpr ::AscendC::TPosition poolPos = position;                        \
  static constexpr uint32_t kSimMostBuffers = most_buffers;                        \
  ::sim::Pool sim_pool;                                                            \
  void Init() { sim_pool = {}; }                                                   \
  void Reset(SIM_SITE) {                                                           \
    ::sim::runtime::EnterPipe("TBufPool::Reset", site).ResetPool(sim_pool.handle); \
    sim_pool.cursor = sim_pool.start;                                              \
    sim_pool.buffers = 0;                                                          \
  }                                                                                \
  ::AscendC::TBufHandle GetBufHandle(uint8_t) { return nullptr; }                  \
  uint32_t GetCurAddr() { return sim_pool.cursor; }                                \
  void SetCurAddr(uint32_t address) { sim_pool.cursor = address; }                 \
  uint8_t GetCurBufSize() { return sim_pool.buffers; }                             \
  void SetCurBufSize(uint8_t count) { sim_pool.buffers = count; }

namespace AscendC {

template <TPosition pos, uint32_t bufIDSize = 4>
class TBufPool {
  static_assert(sim::SpaceOf(pos) == sim::Space::kUb, "the simulator has pools in UB only");
  EXTERN_IMPL_BUFPOOL(TBufPool, pos, bufIDSize)

  template <typename Queue>
  bool InitBuffer(Queue& que, int64_t num, uint32_t len, SIM_SITE) {
    que.InitStartBufHandle(nullptr, num, len, site);
    for (uint32_t i = 0; i < num; ++i) que.InitBufHandle(this, i, nullptr, Take(len), len, site);
    return true;
  }
  template <TPosition bufPos>
  bool InitBuffer(TBuf<bufPos>& buf, uint32_t len, SIM_SITE) {
    return InitBuffer(buf, 1, len, site);
  }

  template <typename Pool>
  bool InitBufPool(Pool& bufPool, uint32_t len, SIM_SITE) {
    return sim::PlacePool(bufPool, sim_pool.handle, Take(len), len, site);
  }
  template <typename Pool, typename Shared>
  auto InitBufPool(Pool& bufPool, uint32_t len, Shared& shareBuf, SIM_SITE)
      -> decltype(shareBuf.sim_pool, true) {
    return sim::PlacePool(bufPool, shareBuf.sim_pool.handle, shareBuf.sim_pool.start, len, site);
  }

 private:
  uint32_t Take(uint32_t len) {
    const uint32_t address = sim_pool.cursor;
    sim_pool.cursor += sim::WholeBlocks(len);
    return address;
  }
};

template <typename T, TPosition pos>
bool PopStackBuffer(LocalTensor<T>& popLocal, SIM_SITE) {
  popLocal = LocalTensor<T>(sim::runtime::EnterPipe("PopStackBuffer", site).PopStack());
  return true;
}

enum class Hardware : uint8_t { GM, UB, L1, L0A, L0B, L0C, BIAS };

template <Hardware hard = Hardware::UB>
class LocalMemAllocator {
  static_assert(hard != Hardware::GM, "tensors are allocated in the core");
  static constexpr TPosition kPositions[] = {TPosition::GM, TPosition::VECCALC, TPosition::A1, TPosition::A2,
                                             TPosition::B2, TPosition::CO1,     TPosition::C2};
  static constexpr TPosition kPosition = kPositions[static_cast<int>(hard)];

 public:
  uint32_t GetCurAddr() const { return next_; }

  template <TPosition pos, typename T>
  LocalTensor<T> Alloc(uint32_t tileSize, SIM_SITE) {
    static_assert(sim::SpaceOf(pos) == sim::SpaceOf(kPosition), "the position is in another memory");
    const LocalTensor<T> tensor(pos, next_, tileSize, site);
    next_ += sim::WholeBlocks(tensor.GetLength());
    return tensor;
  }
  template <typename T>
  LocalTensor<T> Alloc(uint32_t tileSize, SIM_SITE) {
    return Alloc<kPosition, T>(tileSize, site);
  }
  template <TPosition pos, typename T, uint32_t tileSize>
  LocalTensor<T> Alloc(SIM_SITE) {
    return Alloc<pos, T>(tileSize, site);
  }
  template <typename T, uint32_t tileSize>
  LocalTensor<T> Alloc(SIM_SITE) {
    return Alloc<T>(tileSize, site);
  }

 private:
  uint32_t next_ = 0;
};

}  // namespace AscendC
