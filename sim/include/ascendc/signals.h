// Ordering between some of the cores, where SyncAll orders all of them.
#pragma once

#include "sync.h"

namespace AscendC {

template <bool isAIVOnly = true>
void IBSet(const GlobalTensor<int32_t>& gmWorkspace, const LocalTensor<int32_t>& ubWorkspace,
           int32_t blockIdx, int32_t eventID, SIM_SITE) {
  static_assert(isAIVOnly, "the simulator has this call for vector cores only");
  sim::runtime::SetBlockFlag(gmWorkspace.sim_ref(), ubWorkspace.sim_ref(), blockIdx, eventID, site);
}

template <bool isAIVOnly = true>
void IBWait(const GlobalTensor<int32_t>& gmWorkspace, const LocalTensor<int32_t>& ubWorkspace,
            int32_t blockIdx, int32_t eventID, SIM_SITE) {
  static_assert(isAIVOnly, "the simulator has this call for vector cores only");
  sim::runtime::WaitBlockFlag(gmWorkspace.sim_ref(), ubWorkspace.sim_ref(), blockIdx, eventID, site);
}

#define SIM_IN_BLOCK_ORDER(Name)                                                                      \
  inline void Name(const GlobalTensor<int32_t>& gmWorkspace, const LocalTensor<int32_t>& ubWorkspace, \
                   SIM_SITE) {                                                                        \
    sim::runtime::Name(gmWorkspace.sim_ref(), ubWorkspace.sim_ref(), site);                           \
  }
SIM_IN_BLOCK_ORDER(InitDetermineComputeWorkspace)
SIM_IN_BLOCK_ORDER(WaitPreBlock)
SIM_IN_BLOCK_ORDER(NotifyNextBlock)
#undef SIM_IN_BLOCK_ORDER

template <uint8_t modeId, pipe_t pipe>
void CrossCoreSetFlag(uint16_t flagId, SIM_SITE) {
  sim::runtime::SetCrossCoreFlag(modeId, static_cast<sim::Pipe>(pipe), flagId, site);
}

template <uint8_t modeId = 0, pipe_t pipe = PIPE_S>
void CrossCoreWaitFlag(uint16_t flagId, SIM_SITE) {
  sim::runtime::WaitCrossCoreFlag(flagId, site);
}

enum class PipeMode : uint8_t { SCALAR_MODE, MTE3_MODE };

template <PipeMode pipeMode>
class GroupBarrier {
  static_assert(pipeMode == PipeMode::MTE3_MODE, "a GroupBarrier works only through MTE3");

 public:
  GroupBarrier(uint8_t* groupWorkspace, uint32_t arriveSize, uint32_t waitSize)
      : group_{{reinterpret_cast<uintptr_t>(groupWorkspace)}, arriveSize, waitSize} {}

  void Arrive(uint32_t arriveIndex, SIM_SITE) { sim::runtime::ArriveAtGroup(group_, arriveIndex, site); }
  void Wait(uint32_t waitIndex, SIM_SITE) { sim::runtime::WaitForGroup(group_, waitIndex, site); }
  uint64_t GetWorkspaceLen() const { return group_.bytes(); }

 private:
  sim::Group group_;
};

// These let the kernels of a SuperKernel overlap. A launch of one kernel is the same without them.
template <pipe_t = PIPE_MTE3, pipe_t = PIPE_MTE3, bool = false>
void SetNextTaskStart() {}
inline void WaitPreTaskEnd() {}

}  // namespace AscendC
