// How a block's cube core and vector cores pass data to each other, through the workspace. On 310P they are
// one core, which need only let its stores land before it loads.
#pragma once

#include "../common/sync.h"
#include "tiles.h"

namespace ms_ops {
namespace quant_matmul {

enum class News : uint16_t { kRowsReady, kPanelReady, kSumsReady, kSumsTaken };

// Tells the other side, once kPipe has done all that it was given. The cube core hears once both have told
// it.
template <pipe_t kPipe>
__aicore__ inline void Post([[maybe_unused]] News news) {
#if !MS_OPS_IS_310P
  AscendC::CrossCoreSetFlag<kWithinBlock, kPipe>(static_cast<uint16_t>(news));
#endif
}

__aicore__ inline void Await(News news) {
#if MS_OPS_IS_310P
  if (news == News::kSumsReady || news == News::kPanelReady) Sync<HardEvent::MTE3_MTE2>();
#else
  AscendC::CrossCoreWaitFlag(static_cast<uint16_t>(news));
#endif
}

// Where a block's batch of sums lies, in sums from `sums_at`.
__aicore__ inline int64_t SlotOf(const Tiling& tiling, int64_t block, int64_t batch) {
  return (block * kSumSlots + batch % kSumSlots) * SlotSums(tiling);
}

// Where a block's panel lies, in bytes from the workspace's start.
__aicore__ inline int64_t PanelOf(const Tiling& tiling, int64_t block, const Tile& tile) {
  return tiling.panels_at + (block * kDoubleBuffer + tile.panel) * PanelBytes(tiling);
}

}  // namespace quant_matmul
}  // namespace ms_ops
