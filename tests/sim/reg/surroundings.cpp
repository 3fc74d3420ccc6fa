// y = 4 * x, in two vector functions. The tiling key picks a fault in how they meet the rest of the kernel.
#include "kernel_operator.h"

namespace reg = AscendC::MicroAPI;
using namespace AscendC;

enum Key : uint64_t {
  kCorrect,
  kBeforeTheCopyIn,
  kNoBarrierBetween,
  kCopyOutTooEarly,
  kAfterFree,
  kTensorCallInside,
  kControlInside,
  kRegisterCallOutside,
  kRegisterFromTheLastFunction,
  kManyDivisions,  // These two are no faults.
  kManyExactDivisions,
};

constexpr reg::DivSpecificMode kExact = {reg::MaskMergeMode::ZEROING, true,
                                         DivAlgo::PRECISION_0ULP_FTZ_FALSE};

__simd_vf__ inline void Double(__ubuf__ float* target, __ubuf__ float* source) {
  reg::RegTensor<float> values;
  reg::MaskReg all = reg::CreateMask<float>();
  reg::LoadAlign(values, source);
  reg::Add(values, values, values, all);
  reg::StoreAlign(target, values, all);
}

// Makes a call while a report unwinds the kernel.
struct RestoresSaturation {
  ~RestoresSaturation() { SetCtrlSpr<48, 48>(0); }
};

extern "C" __global__ __aicore__ void surroundings(GM_ADDR x, GM_ADDR y) {
  const uint64_t key = TILING_KEY_VAR;
  GlobalTensor<float> source, target;
  source.SetGlobalBuffer(reinterpret_cast<__gm__ float*>(x));
  target.SetGlobalBuffer(reinterpret_cast<__gm__ float*>(y));
  TPipe pipe;
  const RestoresSaturation restores;
  TQue<TPosition::VECIN, 1> inputs;
  TQue<TPosition::VECOUT, 1> results;
  pipe.InitBuffer(inputs, 1, 256);
  pipe.InitBuffer(results, 1, 256);
  LocalTensor<float> input = inputs.AllocTensor<float>(), result = results.AllocTensor<float>();
  auto* in = reinterpret_cast<__ubuf__ float*>(input.GetPhyAddr());
  auto* out = reinterpret_cast<__ubuf__ float*>(result.GetPhyAddr());

  DataCopy(input, source, 64);
  if (key == kBeforeTheCopyIn) asc_vf_call<Double>(out, in);
  inputs.EnQue(input);
  input = inputs.DeQue<float>();
  if (key == kAfterFree) inputs.FreeTensor(input);
  asc_vf_call<Double>(out, in);
  inputs.FreeTensor(input);
  if (key != kNoBarrierBetween) PipeBarrier<PIPE_V>();
  asc_vf_call<Double>(out, out);
  if (key == kCopyOutTooEarly) DataCopy(target, result, 64);
  PipeBarrier<PIPE_V>();

  reg::RegTensor<float> ones;
  if (key == kRegisterCallOutside) reg::Duplicate(ones, 1.0f);
  __VEC_SCOPE__ {
    reg::MaskReg all = reg::CreateMask<float>();
    reg::Duplicate(ones, 1.0f);
    if (key == kTensorCallInside) Duplicate(result, 0.0f, 64);
    if (key == kControlInside) SetCtrlSpr<48, 48>(0);
    for (uint16_t i = 0; i < 100; ++i) {
      if (key == kManyDivisions) reg::Div(ones, ones, ones, all);
      if (key == kManyExactDivisions) reg::Div<float, &kExact>(ones, ones, ones, all);
    }
  }
  __VEC_SCOPE__ {
    reg::MaskReg all = reg::CreateMask<float>();
    if (key == kRegisterFromTheLastFunction) reg::StoreAlign(out, ones, all);
  }

  results.EnQue(result);
  result = results.DeQue<float>();
  DataCopy(target, result, 64);
  results.FreeTensor(result);
}
