// The entry of MsOpsQuantMatmul. Its dtypes come with the tiling, so one binary serves them all.
#include "quant_matmul/kernel.h"

extern "C" __global__ __aicore__ void ms_ops_quant_matmul(GM_ADDR x, GM_ADDR weight, GM_ADDR scale,
                                                          GM_ADDR offset, GM_ADDR bias, GM_ADDR token_scale,
                                                          GM_ADDR group_index, GM_ADDR smooth_scales,
                                                          GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling) {
  MS_OPS_MIXED_KERNEL();
  REGISTER_TILING_DEFAULT(ms_ops::quant_matmul::Tiling);
  GET_TILING_DATA(data, tiling);
  const ms_ops::quant_matmul::Addresses gm = {
      x, weight, scale, offset, bias, token_scale, smooth_scales, y, AscendC::GetUserWorkspace(workspace)};
  if (TILING_KEY_IS(QUANT_MATMUL_KEY_PRODUCT)) {
    ms_ops::quant_matmul::Run(gm, data, group_index, true);
  } else if (TILING_KEY_IS(QUANT_MATMUL_KEY_BIAS_ALONE)) {
    ms_ops::quant_matmul::Run(gm, data, group_index, false);
  }
}
