// Narrows 64 floats to int8 on a 910B core that an earlier kernel left with wrapping casts.
#include "common/buffers.h"
#include "common/float_mode.h"
#include "quant/codes.h"

extern "C" __global__ __aicore__ void narrow_codes(GM_ADDR values, GM_ADDR codes) {
  using namespace ms_ops;
  TPipe pipe;
  InputQueue<float> input;
  OutputQueue<int8_t> output;
  input.Init(pipe, values, kLanes, kLanes, false);
  output.Init(pipe, codes, kLanes);
  AscendC::SetSaturationFlag<AscendC::SaturationMode::CAST>(false);
  {
    const NonSaturatingScope mode;
    input.Fetch(0, uint32_t{kLanes});
    LocalTensor<float> floats = input.Take();
    const LocalTensor<int8_t> narrow = output.Take();
    NarrowToCodes<int8_t>(narrow, floats, kLanes);
    input.Release(floats);
    output.Send(0, narrow, uint32_t{kLanes});
  }
  if (AscendC::GetSaturationFlag<AscendC::SaturationMode::CAST>()) AscendC::Trap();
  AscendC::SetSaturationFlag<AscendC::SaturationMode::CAST>(true);
}
