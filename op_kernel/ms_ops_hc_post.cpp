#include "common/float_mode.h"
#include "hc_post/kernel.h"

#if MS_OPS_HAS_REGISTERS
#include "hc_post/registers.h"
#else
#include "hc_post/many_streams.h"
#include "hc_post/mixers.h"
#endif

template <template <typename, typename> class Mixer>
using HcPostWith = ms_ops::HcPostKernel<DTYPE_X, DTYPE_POST, Mixer>;

extern "C" __global__ __aicore__ void ms_ops_hc_post(GM_ADDR x, GM_ADDR residual, GM_ADDR post, GM_ADDR comb,
                                                     GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling) {
  MS_OPS_VECTOR_KERNEL();
  REGISTER_TILING_DEFAULT(ms_ops::HcPostTiling);
  GET_TILING_DATA(data, tiling);
  const ms_ops::HcPostAddresses gm = {x, residual, post, comb, y};
  AscendC::TPipe pipe;
  const ms_ops::NonSaturatingScope mode;
#if MS_OPS_HAS_REGISTERS
  if (TILING_KEY_IS(HC_POST_KEY_REGISTERS)) {
    HcPostWith<ms_ops::RegisterMixer>(pipe, data, gm).Run();
  }
#else
  if (TILING_KEY_IS(HC_POST_KEY_LONG_ROWS)) {
    HcPostWith<ms_ops::LongRowMixer>(pipe, data, gm).Run();
  } else if (TILING_KEY_IS(HC_POST_KEY_SHORT_ROWS)) {
    HcPostWith<ms_ops::ShortRowMixer>(pipe, data, gm).Run();
  } else if (TILING_KEY_IS(HC_POST_KEY_MANY_STREAMS)) {
    ms_ops::HcPostManyStreams<DTYPE_X, DTYPE_POST>(pipe, data, gm).Run();
  }
#endif
}
