// Adds 1 to the first of the values, in place. It takes neither a workspace nor tiling data.
#include "kernel_operator.h"

extern "C" __global__ __aicore__ void increment(GM_ADDR values) {
  AscendC::GlobalTensor<int32_t> tensor;
  tensor.SetGlobalBuffer(reinterpret_cast<__gm__ int32_t*>(values));
  tensor.SetValue(0, tensor.GetValue(0) + 1);
  using AscendC::CacheLine, AscendC::DcciDst;
  AscendC::DataCacheCleanAndInvalid<int32_t, CacheLine::SINGLE_CACHE_LINE, DcciDst::CACHELINE_OUT>(tensor);
}
