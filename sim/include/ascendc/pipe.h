// TPipe, which hands out memory and event ids, and the buffers and queues that it serves.
#pragma once

#include "sync.h"

namespace sim {

// Where the buffers of a queue between two positions lie.
constexpr Space QueueSpace(AscendC::TPosition src, AscendC::TPosition dst) {
  return SpaceOf(dst == AscendC::TPosition::GM || SpaceOf(src) == Space::kL0C ? src : dst);
}

// The flag by which such a queue says that a tensor is ready.
constexpr Event QueueEvent(AscendC::TPosition src, AscendC::TPosition dst) {
  const bool from_gm = src == AscendC::TPosition::GM;
  switch (QueueSpace(src, dst)) {
    case Space::kUb:
      if (from_gm) return {Pipe::kMte2, Pipe::kVector};
      return {dst == AscendC::TPosition::GM ? Pipe::kVector : Pipe::kMte2, Pipe::kMte3};
    case Space::kL1:
      return {from_gm ? Pipe::kMte2 : Pipe::kMte3, Pipe::kMte1};
    case Space::kL0C:
      return {Pipe::kMatrix, __NPU_ARCH__ == 2002 ? Pipe::kVector : Pipe::kFix};
    default:
      return {from_gm ? Pipe::kMte2 : Pipe::kMte1, Pipe::kMatrix};
  }
}

constexpr bool IsOnTheWayOut(AscendC::TPosition position) {
  using P = AscendC::TPosition;
  return position == P::VECOUT || position == P::CO1 || position == P::CO2;
}

// The position that a TQue's tensors come from.
constexpr AscendC::TPosition QueueSource(AscendC::TPosition position) {
  if (IsOnTheWayOut(position)) return position;
  return SpaceOf(position) > Space::kL1 ? AscendC::TPosition::A1 : AscendC::TPosition::GM;
}

// Makes `pool` a part of the pool `within`.
template <typename Pool>
bool PlacePool(Pool& pool, uint32_t within, uint32_t address, uint32_t bytes, Site site) {
  PipeCalls& pipe = runtime::EnterPipe("InitBufPool", site);
  if (within == PipeCalls::kWholePipe) address = pipe.Reserve(bytes);
  pool.sim_pool = {pipe.AddPool(within, address, bytes, Pool::kSimMostBuffers), address, address, 0};
  return true;
}

}  // namespace sim

namespace AscendC {

using TBufHandle = uint8_t*;

template <TPosition src, TPosition dst, int32_t depth, auto mask = 0>
class TQueBind {
  static_assert(src != TPosition::GM || dst != TPosition::GM, "one end of a queue must be in the core");

 public:
  template <typename T>
  LocalTensor<T> AllocTensor(SIM_SITE) {
    static_assert(depth > 0, "a queue of depth 0 takes the tensor as an argument");
    return LocalTensor<T>(sim::runtime::EnterPipe("AllocTensor", site).Alloc(queue_));
  }
  template <typename T>
  void AllocTensor(LocalTensor<T>& tensor, SIM_SITE) {
    static_assert(depth == 0, "only a queue of depth 0 works in place");
    tensor = LocalTensor<T>(sim::runtime::EnterPipe("AllocTensor", site).Alloc(queue_));
  }
  template <typename T>
  bool EnQue(const LocalTensor<T>& tensor, SIM_SITE) {
    return EnQue<src, dst>(tensor, site);
  }
  template <TPosition srcUserPos, TPosition dstUserPos, typename T>
  bool EnQue(const LocalTensor<T>& tensor, SIM_SITE) {
    sim::runtime::EnterPipe("EnQue", site)
        .Enqueue(queue_, tensor.sim_ref(), sim::QueueEvent(srcUserPos, dstUserPos));
    return true;
  }
  template <typename T>
  LocalTensor<T> DeQue(SIM_SITE) {
    return DeQue<src, dst, T>(site);
  }
  template <TPosition srcUserPos, TPosition dstUserPos, typename T>
  LocalTensor<T> DeQue(SIM_SITE) {
    static_assert(depth > 0, "a queue of depth 0 takes the tensor as an argument");
    return LocalTensor<T>(
        sim::runtime::EnterPipe("DeQue", site).Dequeue(queue_, {}, sim::QueueEvent(srcUserPos, dstUserPos)));
  }
  template <typename T>
  void DeQue(LocalTensor<T>& tensor, SIM_SITE) {
    static_assert(depth == 0, "only a queue of depth 0 works in place");
    sim::runtime::EnterPipe("DeQue", site).Dequeue(queue_, tensor.sim_ref(), sim::QueueEvent(src, dst));
  }
  template <typename T>
  void FreeTensor(LocalTensor<T>& tensor, SIM_SITE) {
    sim::runtime::EnterPipe("FreeTensor", site).Free(queue_, tensor.sim_ref());
  }

  void FreeAllEvent(SIM_SITE) { sim::runtime::EnterPipe("FreeAllEvent", site).FreeAllEvents(queue_); }
  int32_t GetTensorCountInQue(SIM_SITE) {
    return sim::runtime::EnterPipe("GetTensorCountInQue", site).Queued(queue_);
  }
  bool HasTensorInQue(SIM_SITE) { return GetTensorCountInQue(site) > 0; }
  bool VacantInQue(SIM_SITE) { return GetTensorCountInQue(site) < depth; }
  bool HasIdleBuffer(SIM_SITE) {
    return sim::runtime::EnterPipe("HasIdleBuffer", site).HasIdleBuffer(queue_);
  }

  // The steps of a pool's InitBuffer.
  void InitStartBufHandle(TBufHandle, int64_t num, uint32_t, SIM_SITE) {
    queue_ = sim::runtime::EnterPipe("InitBuffer", site).AddEmptyQueue(sim::QueueEvent(src, dst), depth, num);
  }
  template <typename Pool>
  void InitBufHandle(Pool* bufPool, uint32_t, TBufHandle, uint32_t curPoolAddr, uint32_t len, SIM_SITE) {
    sim::runtime::EnterPipe("InitBuffer", site).AddToPool(bufPool->sim_pool.handle, curPoolAddr, len, queue_);
  }

 private:
  friend class TPipe;
  uint32_t queue_ = 0;
};

template <TPosition pos, int32_t depth, auto mask = 0>
class TQue
    : public TQueBind<sim::QueueSource(pos), sim::IsOnTheWayOut(pos) ? TPosition::GM : pos, depth, mask> {
  static_assert(pos != TPosition::VECCALC, "a vector queue is VECIN or VECOUT");
};

template <TPosition pos = TPosition::LCM>
class TBuf {
  static_assert(pos != TPosition::GM, "a TBuf is in the core");

 public:
  template <typename T>
  LocalTensor<T> Get() {
    return LocalTensor<T>(ref_);
  }
  template <typename T>
  LocalTensor<T> Get(uint32_t len, SIM_SITE) {
    return GetWithOffset<T>(len, 0, site);
  }
  template <typename T>
  LocalTensor<T> GetWithOffset(uint32_t size, uint32_t bufOffset, SIM_SITE) {
    return LocalTensor<T>(sim::runtime::Resize(ref_, bufOffset, uint64_t{size} * sim::kBitsOf<T> / 8, site));
  }

  // A TBuf can stand in for a queue, but its steps order nothing.
  template <typename T>
  LocalTensor<T> AllocTensor() {
    return Get<T>();
  }
  template <typename T>
  LocalTensor<T> DeQue() {
    return Get<T>();
  }
  template <typename T>
  void EnQue(const LocalTensor<T>&) {}
  template <typename T>
  void FreeTensor(const LocalTensor<T>&) {}

  // The steps of a pool's InitBuffer.
  void InitStartBufHandle(TBufHandle, int64_t, uint32_t, sim::Site = sim::Site()) { ref_ = {}; }
  template <typename Pool>
  void InitBufHandle(Pool* bufPool, uint32_t, TBufHandle, uint32_t curPoolAddr, uint32_t len, SIM_SITE) {
    ref_ =
        sim::runtime::EnterPipe("InitBuffer", site).AddToPool(bufPool->sim_pool.handle, curPoolAddr, len, 0);
  }

 private:
  friend class TPipe;
  sim::UbRef ref_;
};

class TPipe {
 public:
  TPipe(SIM_SITE) { Init(site); }
  TPipe(const TPipe&) = delete;
  ~TPipe() { Destroy(); }

  void Init(SIM_SITE) {
    sim::runtime::EnterPipe("TPipe", site).Create(this);
    alive_ = true;
  }
  void Reset(SIM_SITE) { sim::runtime::ResetPipe(site); }
  void Destroy() { End(true); }
  void DestroyWithoutPipeAll() { End(false); }

  template <TPosition src, TPosition dst, int32_t depth, auto mask>
  bool InitBuffer(TQueBind<src, dst, depth, mask>& que, int64_t num, uint32_t len, SIM_SITE) {
    que.queue_ = sim::runtime::EnterPipe("InitBuffer", site)
                     .AddQueue(sim::QueueSpace(src, dst), sim::QueueEvent(src, dst), depth, num, len);
    return true;
  }
  template <TPosition pos>
  bool InitBuffer(TBuf<pos>& buf, uint32_t len, SIM_SITE) {
    buf.ref_ = sim::runtime::EnterPipe("InitBuffer", site).AddBuffer(sim::SpaceOf(pos), len);
    return true;
  }

  template <typename Pool>
  bool InitBufPool(Pool& bufPool, uint32_t len, SIM_SITE) {
    return sim::PlacePool(bufPool, sim::PipeCalls::kWholePipe, 0, len, site);
  }
  template <typename Pool, typename Shared>
  auto InitBufPool(Pool& bufPool, uint32_t len, Shared& shareBuf, SIM_SITE)
      -> decltype(shareBuf.sim_pool, true) {
    return sim::PlacePool(bufPool, shareBuf.sim_pool.handle, shareBuf.sim_pool.start, len, site);
  }

  TEventID FetchEventID(HardEvent event, SIM_SITE) {
    return sim::runtime::FetchEventId(sim::EventOf(event), site);
  }
  template <HardEvent event>
  TEventID FetchEventID(SIM_SITE) {
    return FetchEventID(event, site);
  }
  template <HardEvent event>
  TEventID AllocEventID(SIM_SITE) {
    return sim::runtime::AllocEventId(sim::EventOf(event), site);
  }
  template <HardEvent event>
  void ReleaseEventID(TEventID id, SIM_SITE) {
    sim::runtime::ReleaseEventId(sim::EventOf(event), id, site);
  }

 private:
  void End(bool with_barrier) {
    if (alive_) sim::runtime::DestroyPipe(with_barrier);
    alive_ = false;
  }

  bool alive_ = false;
};

}  // namespace AscendC

inline AscendC::TPipe* GetTPipePtr(SIM_SITE) {
  return static_cast<AscendC::TPipe*>(sim::runtime::EnterPipe("GetTPipePtr", site).object());
}
