// Copies x to y. Under the key of kKernelReadsWorkspace it copies the workspace instead.
#include "kernel_operator.h"
#include "probe_tiling.h"

using namespace AscendC;

extern "C" __global__ __aicore__ void probe(GM_ADDR x, GM_ADDR /*label*/, GM_ADDR y, GM_ADDR workspace,
                                            GM_ADDR tiling) {
#if __CCE_AICORE__ != 200
  KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
  KERNEL_TASK_TYPE(7, KERNEL_TYPE_MIX_AIV_1_0);
  KERNEL_TASK_TYPE(8, KERNEL_TYPE_MIX_AIV_1_0);
#endif
  REGISTER_TILING_DEFAULT(ProbeTiling);
  GET_TILING_DATA(plan, tiling);
  GlobalTensor<DTYPE_X> source, target;
  if (TILING_KEY_IS(0) || TILING_KEY_IS(7) || TILING_KEY_IS(8) || TILING_KEY_IS(9) || TILING_KEY_IS(10)) {
    source.SetGlobalBuffer(reinterpret_cast<__gm__ DTYPE_X*>(x));
  } else if (TILING_KEY_IS(6)) {
    source.SetGlobalBuffer(reinterpret_cast<__gm__ DTYPE_X*>(GetUserWorkspace(workspace)));
  }
  target.SetGlobalBuffer(reinterpret_cast<__gm__ DTYPE_X*>(y));
  TPipe pipe;
  TBuf<TPosition::VECCALC> buffer;
  pipe.InitBuffer(buffer, plan.count * sizeof(DTYPE_X));
  DataCopy(buffer.Get<DTYPE_X>(), source, plan.count);
  PipeBarrier<PIPE_ALL>();
  if (TILING_KEY_IS(10)) {
    buffer.Get<DTYPE_X>().GetValue(0);
    Duplicate(buffer.Get<DTYPE_X>(), DTYPE_X(0), 1);
  }
  DataCopy(target, buffer.Get<DTYPE_X>(), plan.count);
}
