// The entry of MsOpsCacheAttention. Its dtypes come with the tiling, so one binary serves them all. CANN
// passes each tensor of the cache a second time, as an output.
#include "cache_attention/kernel.h"

extern "C" __global__ __aicore__ void ms_ops_cache_attention(
    GM_ADDR query, GM_ADDR key, GM_ADDR value, GM_ADDR positions, GM_ADDR key_codes, GM_ADDR key_scale,
    GM_ADDR key_offset, GM_ADDR value_codes, GM_ADDR value_scale, GM_ADDR value_offset, GM_ADDR rotary,
    GM_ADDR y, GM_ADDR key_codes_ref, GM_ADDR key_scale_ref, GM_ADDR key_offset_ref, GM_ADDR value_codes_ref,
    GM_ADDR value_scale_ref, GM_ADDR value_offset_ref, GM_ADDR workspace, GM_ADDR tiling) {
#if MS_OPS_IS_310P
  MS_OPS_VECTOR_KERNEL();
#else
  // The hardware barrier between cores exists only in kernels of a mixed type.
  KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIV_1_0);
#endif
  REGISTER_TILING_DEFAULT(ms_ops::cache_attention::Tiling);
  GET_TILING_DATA(data, tiling);
  const ms_ops::cache_attention::Addresses gm = {query,
                                                 key,
                                                 value,
                                                 positions,
                                                 {key_codes, key_scale, key_offset},
                                                 {value_codes, value_scale, value_offset},
                                                 rotary,
                                                 y,
                                                 AscendC::GetUserWorkspace(workspace)};
  ms_ops::cache_attention::Run(gm, data);
}
