// The entry of MsOpsSwiglu. Its dtypes come with the tiling, so one binary serves them all.
#include "rowwise/gate.h"
#include "rowwise/kernel.h"

extern "C" __global__ __aicore__ void ms_ops_swiglu(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling) {
  MS_OPS_VECTOR_KERNEL();
  REGISTER_TILING_DEFAULT(ms_ops::rowwise::Tiling);
  GET_TILING_DATA(data, tiling);
  using namespace ms_ops::rowwise;
  const Gate::Operands operands = {x, nullptr};
  Run<Gate, FloatEnding>(operands, {y, nullptr, nullptr}, data);
}
