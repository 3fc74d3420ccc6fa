#include "common/float_mode.h"
#include "masked_scale/kernel.h"

extern "C" __global__ __aicore__ void ms_ops_masked_scale(GM_ADDR x, GM_ADDR mask, GM_ADDR y,
                                                          GM_ADDR workspace, GM_ADDR tiling) {
  MS_OPS_VECTOR_KERNEL();
  REGISTER_TILING_DEFAULT(ms_ops::MaskedScaleTiling);
  GET_TILING_DATA(data, tiling);
  AscendC::TPipe pipe;
  const ms_ops::NonSaturatingScope mode;
  ms_ops::MaskedScaleKernel<DTYPE_X, ms_ops::AsNumber<DTYPE_MASK>::Type>(pipe, data, x, mask, y).Run();
}
