// The entry of MsOpsDynamicQuant.
#include "common/float_mode.h"
#include "dynamic_quant/kernel.h"

extern "C" __global__ __aicore__ void ms_ops_dynamic_quant(GM_ADDR x, GM_ADDR smooth_scales,
                                                           GM_ADDR group_index, GM_ADDR y, GM_ADDR scale,
                                                           GM_ADDR offset, GM_ADDR workspace,
                                                           GM_ADDR tiling) {
  MS_OPS_VECTOR_KERNEL();
#if !MS_OPS_IS_310P
  // The hardware barrier between cores exists only in kernels of a mixed type.
  KERNEL_TASK_TYPE(DYNAMIC_QUANT_KEY_REGIONS_SHARED, KERNEL_TYPE_MIX_AIV_1_0);
  KERNEL_TASK_TYPE(DYNAMIC_QUANT_KEY_COLUMNS_SHARED, KERNEL_TYPE_MIX_AIV_1_0);
#endif
  REGISTER_TILING_DEFAULT(ms_ops::dynamic_quant::Tiling);
  GET_TILING_DATA(data, tiling);
  using namespace ms_ops::dynamic_quant;
  const Addresses gm = {x, smooth_scales, group_index, y, scale, offset, workspace};
  AscendC::TPipe pipe;
  const ms_ops::NonSaturatingScope keep_infinities;
  if (TILING_KEY_IS(DYNAMIC_QUANT_KEY_EMPTY)) {
    WriteScalesOfNothing(pipe, gm, data);
  } else if (TILING_KEY_IS(DYNAMIC_QUANT_KEY_ROWS)) {
    Kernel<DTYPE_X, DTYPE_Y, Per::kRow>(pipe, gm, data).QuantizeRows();
  } else if (TILING_KEY_IS(DYNAMIC_QUANT_KEY_REGIONS)) {
    Kernel<DTYPE_X, DTYPE_Y, Per::kRegion>(pipe, gm, data).QuantizeRegions();
  } else if (TILING_KEY_IS(DYNAMIC_QUANT_KEY_REGIONS_SHARED)) {
    QuantizeInTeams<DTYPE_X, DTYPE_Y, Per::kRegion>(pipe, gm, data);
  } else if (TILING_KEY_IS(DYNAMIC_QUANT_KEY_COLUMNS)) {
    Kernel<DTYPE_X, DTYPE_Y, Per::kColumn>(pipe, gm, data).QuantizeRegions();
  } else if (TILING_KEY_IS(DYNAMIC_QUANT_KEY_COLUMNS_SHARED)) {
    QuantizeInTeams<DTYPE_X, DTYPE_Y, Per::kColumn>(pipe, gm, data);
  } else if (TILING_KEY_IS(DYNAMIC_QUANT_KEY_STRIPS)) {
    Kernel<DTYPE_X, DTYPE_Y, Per::kColumn>(pipe, gm, data).QuantizeStrips();
  }
}
