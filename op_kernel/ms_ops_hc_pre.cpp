// The entry of MsOpsHcPre. Its dtype comes with the tiling, so one binary serves them all.
#include "hc_pre/kernel.h"

extern "C" __global__ __aicore__ void ms_ops_hc_pre(GM_ADDR residual, GM_ADDR weight, GM_ADDR gain,
                                                    GM_ADDR bias, GM_ADDR x, GM_ADDR post, GM_ADDR comb,
                                                    GM_ADDR workspace, GM_ADDR tiling) {
  MS_OPS_MIXED_KERNEL();
  REGISTER_TILING_DEFAULT(ms_ops::hc_pre::Tiling);
  GET_TILING_DATA(data, tiling);
  ms_ops::hc_pre::Run({residual, weight, gain, bias, x, post, comb, AscendC::GetUserWorkspace(workspace)},
                      data);
}
