#include "affine/kernel.h"
#include "dequantize/kernel.h"

extern "C" __global__ __aicore__ void ms_ops_dequantize(GM_ADDR x, GM_ADDR min_range, GM_ADDR max_range,
                                                        GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling) {
  using ms_ops::affine::Spread;
  using Formula = ms_ops::DequantizeFormula<DTYPE_X>;
  using Kernel = ms_ops::affine::Kernel<DTYPE_Y, DTYPE_X, float, Formula>;
  MS_OPS_VECTOR_KERNEL();
  REGISTER_TILING_DEFAULT(ms_ops::DequantizeTiling);
  GET_TILING_DATA(data, tiling);
  AscendC::TPipe pipe;
  const Formula formula = {data.rule};
  const ms_ops::affine::Addresses addresses = {x, min_range, max_range, y};
  if (TILING_KEY_IS(DEQUANTIZE_KEY_ACROSS_ROWS)) {
    Kernel(pipe, data.tiles, Spread::kAcrossRows, formula, addresses).Run();
  } else if (TILING_KEY_IS(DEQUANTIZE_KEY_ALONG_ROWS)) {
    Kernel(pipe, data.tiles, Spread::kAlongRows, formula, addresses).Run();
  } else if (TILING_KEY_IS(DEQUANTIZE_KEY_GATHERED)) {
    Kernel(pipe, data.tiles, Spread::kGathered, formula, addresses).Run();
  }
}
