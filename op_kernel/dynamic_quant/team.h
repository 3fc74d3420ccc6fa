// How the cores of a team pool the extremes of their parts of a region, through the workspace.
#pragma once

#include "../common/buffers.h"
#include "../common/sync.h"
#include "tiles.h"

namespace ms_ops {
namespace dynamic_quant {

// The workspace holds a block of flags for each core, then two slots for each: its maxima and its minima.
// The cores meet once for each region. Meetings alternate between two sets of slots, since a fast core may
// write for the next meeting while a slow one still reads.
class Team {
 public:
  __aicore__ inline void Init(TPipe& pipe, GM_ADDR workspace, const Tiling& tiling) {
    size_ = tiling.team_size;
    slot_ = tiling.slot;
    cores_ = tiling.regions.parts * size_;
    flag_count_ = cores_ * kBlockFloats;
    flags_.SetGlobalBuffer(reinterpret_cast<__gm__ int32_t*>(workspace));
    slots_.SetGlobalBuffer(reinterpret_cast<__gm__ float*>(workspace) + flag_count_);
    pooled_ = Reserve<float>(pipe, PooledFloats(size_, slot_));
#if MS_OPS_IS_310P
    polled_ = Reserve<int32_t>(pipe, flag_count_);
#endif
  }

  // Every core of the launch calls this equally often. Returns all members' maxima and minima as the rows of
  // one matrix, whose columns have the same extremes as the region.
  __aicore__ inline LocalTensor<float> Pool(const LocalTensor<float>& high, const LocalTensor<float>& low) {
    const int64_t core = AscendC::GetBlockIdx() + meetings_ % 2 * cores_;
    Sync<HardEvent::V_MTE3>();
    AscendC::DataCopy(slots_[2 * core * slot_], high, slot_);
    AscendC::DataCopy(slots_[(2 * core + 1) * slot_], low, slot_);
    WaitForAllCores();
    AscendC::DataCopy(pooled_, slots_[2 * RoundDown(core, size_) * slot_], 2 * size_ * slot_);
    Sync<HardEvent::MTE2_V>();
    ++meetings_;
    return pooled_;
  }

  __aicore__ inline Extent PooledExtent(uint32_t width) const { return {2 * size_, width, slot_}; }

 private:
  __aicore__ inline void WaitForAllCores() {
#if MS_OPS_IS_310P
    // The software barrier needs zeroed flags. It posts a core's flag again if a later core wipes it.
    if (meetings_ == 0) {
      AscendC::Duplicate(polled_, 0, flag_count_);
      Sync<HardEvent::V_MTE3>();
      AscendC::DataCopy(flags_, polled_, flag_count_);
    }
    AscendC::SyncAll(flags_, polled_);
#else
    AscendC::SyncAll();
#endif
  }

  uint32_t size_, slot_, cores_, flag_count_;
  int64_t meetings_ = 0;
  GlobalTensor<int32_t> flags_;
  GlobalTensor<float> slots_;
  LocalTensor<float> pooled_;
  LocalTensor<int32_t> polled_;
};

}  // namespace dynamic_quant
}  // namespace ms_ops
