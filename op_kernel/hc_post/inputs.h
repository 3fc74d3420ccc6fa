// hc_post's tensors in global memory.
#pragma once

#include "../common/copy.h"
#include "layout.h"

namespace ms_ops {

struct HcPostAddresses {
  GM_ADDR x;
  GM_ADDR residual;
  GM_ADDR post;
  GM_ADDR comb;
  GM_ADDR y;
};

template <typename T, typename Gate>
struct HcPostInputs {
  __aicore__ inline HcPostInputs(const HcPostAddresses& gm, const HcPostTiling& tiling) {
    const int64_t n = tiling.streams;
    x.Init(gm.x, tiling.tokens * tiling.columns.total, tiling.bypass_l2);
    residual.Init(gm.residual, tiling.tokens * n * tiling.columns.total, tiling.bypass_l2);
    post.Init(gm.post, tiling.tokens * n);
    comb.Init(gm.comb, tiling.tokens * n * n);
  }

  __aicore__ inline void LoadGates(const LocalTensor<Gate>& gates, int64_t token,
                                   const HcPostLayout& at) const {
    const uint32_t n = at.streams;
    post.Load(gates, token * n, at.tokens * n);
    comb.Load(gates[at.comb_start], token * n * n, at.tokens * n * n);
  }

  Input<T> x, residual;
  Input<Gate> post, comb;
};

}  // namespace ms_ops
