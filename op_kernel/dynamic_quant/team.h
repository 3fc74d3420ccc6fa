// How the cores of a team pool the extremes of their parts of a region, through the workspace.
#pragma once

#include "../common/core_barrier.h"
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
    slots_.SetGlobalBuffer(reinterpret_cast<__gm__ float*>(workspace) + cores_ * kBlockFloats);
    pooled_ = Reserve<float>(pipe, PooledFloats(size_, slot_));
    barrier_.Init(pipe, workspace, cores_);
  }

  // Every core of the launch calls this equally often. Returns all members' maxima and minima as the rows of
  // one matrix, whose columns have the same extremes as the region.
  __aicore__ inline LocalTensor<float> Pool(const LocalTensor<float>& high, const LocalTensor<float>& low) {
    const int64_t core = AscendC::GetBlockIdx() + meetings_ % 2 * cores_;
    Sync<HardEvent::V_MTE3>();
    AscendC::DataCopy(slots_[2 * core * slot_], high, slot_);
    AscendC::DataCopy(slots_[(2 * core + 1) * slot_], low, slot_);
    barrier_.Wait();
    AscendC::DataCopy(pooled_, slots_[2 * RoundDown(core, size_) * slot_], 2 * size_ * slot_);
    Sync<HardEvent::MTE2_V>();
    ++meetings_;
    return pooled_;
  }

  __aicore__ inline Extent PooledExtent(uint32_t width) const { return {2 * size_, width, slot_}; }

 private:
  uint32_t size_, slot_, cores_;
  int64_t meetings_ = 0;
  CoreBarrier barrier_;
  GlobalTensor<float> slots_;
  LocalTensor<float> pooled_;
};

}  // namespace dynamic_quant
}  // namespace ms_ops
