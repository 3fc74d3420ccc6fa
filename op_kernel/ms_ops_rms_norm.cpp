// The entry of MsOpsRmsNorm. Its dtypes come with the tiling, so one binary serves them all.
#include "rowwise/kernel.h"
#include "rowwise/norm.h"

extern "C" __global__ __aicore__ void ms_ops_rms_norm(GM_ADDR x, GM_ADDR gamma, GM_ADDR residual,
                                                      GM_ADDR beta, GM_ADDR y, GM_ADDR total,
                                                      GM_ADDR workspace, GM_ADDR tiling) {
  MS_OPS_VECTOR_KERNEL();
  REGISTER_TILING_DEFAULT(ms_ops::rowwise::Tiling);
  GET_TILING_DATA(data, tiling);
  using namespace ms_ops::rowwise;
  const Norm::Operands operands = {x, gamma, residual, beta, nullptr, total};
  Run<Norm, FloatEnding>(operands, {y, nullptr, nullptr}, data);
}
