// The entry of MsOpsSwigluQuant. Its dtypes come with the tiling, so one binary serves them all.
#include "rowwise/gate.h"
#include "rowwise/kernel.h"

extern "C" __global__ __aicore__ void ms_ops_swiglu_quant(GM_ADDR x, GM_ADDR smooth_scales,
                                                          GM_ADDR group_index, GM_ADDR y, GM_ADDR scale,
                                                          GM_ADDR workspace, GM_ADDR tiling) {
  MS_OPS_VECTOR_KERNEL();
  REGISTER_TILING_DEFAULT(ms_ops::rowwise::Tiling);
  GET_TILING_DATA(data, tiling);
  using namespace ms_ops::rowwise;
  const Gate::Operands operands = {x, smooth_scales};
  const Results results = {y, scale, group_index};
  if (TILING_KEY_IS(ROWWISE_KEY_WHOLE_ROWS)) {
    Run<Gate, CodeEnding<Per::kRow>>(operands, results, data);
  } else if (TILING_KEY_IS(ROWWISE_KEY_LONG_ROWS)) {
    Run<Gate, CodeEnding<Per::kRegion>>(operands, results, data);
  }
}
