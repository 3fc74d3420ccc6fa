// Where a tile of hc_post lies in UB.
#pragma once

#include "../common/rows.h"
#include "tiling.h"

namespace ms_ops {

// The values are x's rows and then residual's, and the gates are post and then comb, so one call widens
// either pair. The rows of y lie as those of residual do. All offsets count elements.
struct HcPostLayout {
  uint32_t tokens, streams, columns;
  uint32_t pitch;
  uint32_t comb_start;

  __aicore__ inline uint32_t X(uint32_t token) const { return token * pitch; }
  __aicore__ inline uint32_t Y(uint32_t token, uint32_t stream) const {
    return (token * streams + stream) * pitch;
  }
  __aicore__ inline uint32_t Residual(uint32_t token, uint32_t stream) const {
    return X(tokens) + Y(token, stream);
  }
  __aicore__ inline uint32_t PostGate(uint32_t token, uint32_t to) const { return token * streams + to; }
  __aicore__ inline uint32_t CombGate(uint32_t token, uint32_t from, uint32_t to) const {
    return comb_start + (token * streams + from) * streams + to;
  }

  __aicore__ inline uint32_t ValueCount() const { return Residual(tokens, 0); }
  __aicore__ inline uint32_t GateCount() const { return CombGate(tokens, 0, 0); }
  __aicore__ inline uint32_t ResultCount() const { return Y(tokens, 0); }
};

template <typename T, typename Gate>
__aicore__ inline HcPostLayout LayoutOf(const HcPostTile& tile, uint32_t streams) {
  return {tile.tokens, streams, tile.columns, PitchOf<T>(tile.columns), PitchOf<Gate>(tile.tokens * streams)};
}

}  // namespace ms_ops
