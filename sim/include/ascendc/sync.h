// Flags, barriers and mutexes.
#pragma once

#include "tensor.h"

enum pipe_t { PIPE_S, PIPE_V, PIPE_MTE2, PIPE_MTE3, PIPE_MTE1, PIPE_M, PIPE_FIX, PIPE_ALL };
enum event_t { EVENT_ID0, EVENT_ID1, EVENT_ID2, EVENT_ID3, EVENT_ID4, EVENT_ID5, EVENT_ID6, EVENT_ID7 };

namespace AscendC {

using TEventID = int8_t;

// The hexadecimal digits are the source pipe and the destination pipe.
// clang-format off
enum class HardEvent : uint8_t {
                 S_V = 0x01,    S_MTE2 = 0x02,    S_MTE3 = 0x03,
  V_S = 0x10,    V_V = 0x11,    V_MTE2 = 0x12,    V_MTE3 = 0x13,
  MTE2_S = 0x20, MTE2_V = 0x21, MTE2_MTE2 = 0x22, MTE2_MTE3 = 0x23,
  MTE3_S = 0x30, MTE3_V = 0x31, MTE3_MTE2 = 0x32, MTE3_MTE3 = 0x33,

  MTE2_MTE1 = 0x24, MTE1_MTE2 = 0x42, MTE3_MTE1 = 0x34, MTE1_MTE3 = 0x43, V_MTE1 = 0x14, MTE1_V = 0x41,
  MTE1_M = 0x45,    M_MTE1 = 0x54,    MTE2_M = 0x25,    M_MTE2 = 0x52,    V_M = 0x15,    M_V = 0x51,
  M_FIX = 0x56,     FIX_M = 0x65,     MTE2_FIX = 0x26,  FIX_MTE2 = 0x62,  M_S = 0x50,    FIX_S = 0x60,
  MTE1_FIX = 0x46,  FIX_MTE1 = 0x64,  FIX_MTE3 = 0x63,  FIX_FIX = 0x66,
};
// clang-format on

}  // namespace AscendC

namespace sim {

constexpr Event EventOf(AscendC::HardEvent event) {
  return {static_cast<Pipe>(static_cast<int>(event) >> 4), static_cast<Pipe>(static_cast<int>(event) & 15)};
}

inline Event EventOf(pipe_t from, pipe_t to, Site site) {
  runtime::Require(from != PIPE_ALL && to != PIPE_ALL && (from != PIPE_S || to != PIPE_S),
                   "a flag between these pipes", site);
  return {static_cast<Pipe>(from), static_cast<Pipe>(to)};
}

// CANN makes a barrier of the vector pipe's flag to itself.
inline void SetFlag(Event event, int32_t id, Site site) {
  if (event.from == Pipe::kVector && event.to == Pipe::kVector) return runtime::PipeBarrier(event.to, site);
  runtime::SetFlag(event, id, site);
}

inline void WaitFlag(Event event, int32_t id, Site site) {
  if (event.from != Pipe::kVector || event.to != Pipe::kVector) runtime::WaitFlag(event, id, site);
}

}  // namespace sim

namespace AscendC {

template <pipe_t pipe>
void PipeBarrier(SIM_SITE) {
  static_assert(pipe != PIPE_S, "the scalar pipe has no barrier");
  sim::runtime::PipeBarrier(static_cast<sim::Pipe>(pipe), site);
}

template <HardEvent event>
void SetFlag(int32_t eventID, SIM_SITE) {
  sim::SetFlag(sim::EventOf(event), eventID, site);
}

template <HardEvent event>
void WaitFlag(int32_t eventID, SIM_SITE) {
  sim::WaitFlag(sim::EventOf(event), eventID, site);
}

template <pipe_t src, pipe_t dst>
struct TQueSync {
  void SetFlag(TEventID id, SIM_SITE) { sim::SetFlag(sim::EventOf(src, dst, site), id, site); }
  void WaitFlag(TEventID id, SIM_SITE) { sim::WaitFlag(sim::EventOf(src, dst, site), id, site); }
};

enum class MemDsbT : uint8_t { ALL, DDR, UB, SEQ };

template <MemDsbT memory>
void DataSyncBarrier(SIM_SITE) {
  sim::runtime::AwaitScalarAccesses(site);
}

#if __NPU_ARCH__ == 3510
using MutexID = uint8_t;

struct Mutex {
  template <pipe_t pipe>
  static void Lock(MutexID id, SIM_SITE) {
    sim::runtime::Lock(static_cast<sim::Pipe>(pipe), id, site);
  }
  template <pipe_t pipe>
  static void Unlock(MutexID id, SIM_SITE) {
    sim::runtime::Unlock(static_cast<sim::Pipe>(pipe), id, site);
  }
};

inline MutexID AllocMutexID(SIM_SITE) { return sim::runtime::AllocMutexId(site); }
inline void ReleaseMutexID(MutexID id, SIM_SITE) { sim::runtime::ReleaseMutexId(id, site); }
#endif

template <bool isAIVOnly = true>
void SyncAll(SIM_SITE) {
  sim::runtime::HardwareSyncAll(isAIVOnly, site);
}

template <bool isAIVOnly = true>
void SyncAll(const GlobalTensor<int32_t>& gmWorkspace, const LocalTensor<int32_t>& ubWorkspace,
             int32_t usedCores = 0, SIM_SITE) {
  static_assert(isAIVOnly, "the simulator has this form for vector cores only");
  sim::runtime::SoftwareSyncAll(gmWorkspace.sim_ref(), ubWorkspace.sim_ref(), usedCores, site);
}

}  // namespace AscendC
