// The one loop of the norms and of SwiGLU. For each tile, a formula has three steps:
//
//   Fetch     starts its loads
//   Take      widens them, which frees their buffers for the next tile's
//   Compute   leaves the tile's values in the ending's buffer, unless the pass only sums a long row
//
// Limits: a row takes a multiple of 64 lanes, so far shorter rows waste most of the vector pipe. A row stays
// on one core, however long it is.
#pragma once

#include "../common/float_mode.h"
#include "endings.h"

namespace ms_ops {
namespace rowwise {

template <typename Formula, typename Ending>
__aicore__ inline void Run(const typename Formula::Operands& operands, const Results& results,
                           const Tiling& tiling) {
  TPipe pipe;
  const NonSaturatingTensors keep_infinities;
  Ending ending(pipe, results, tiling);
  Formula formula(pipe, operands, tiling, ending.values);
  TileWalk walk(tiling, results.group_index, Formula::kPasses | Ending::kPasses);
  if (!walk.IsDone()) formula.Fetch(walk.Current());
  while (!walk.IsDone()) {
    const Tile tile = walk.Current();
    formula.Take(tile);
    walk.Advance();
    if (!walk.IsDone()) formula.Fetch(walk.Current());
    formula.Compute(tile);
    if (tile.passes != kSum) ending.Write(tile);
  }
  ending.Finish(walk);
}

}  // namespace rowwise
}  // namespace ms_ops
