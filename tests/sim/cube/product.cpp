// y = a b^T for one 32 x 64 x 32 tile of int8, on a cube core, and out through its two vector cores. The
// tiling names one thing to get wrong.
#include <cstring>

#include "kernel_operator.h"

using namespace AscendC;

struct Fault {
  char name[64];
};

constexpr int kRows = 32, kDepth = 64, kSums = kRows * kRows;

template <typename T>
GlobalTensor<T> Global(GM_ADDR address) {
  GlobalTensor<T> tensor;
  tensor.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(address));
  return tensor;
}

template <typename T, TPosition kPosition>
LocalTensor<T> Reserve(TPipe& pipe, uint32_t bytes) {
  TBuf<kPosition> buffer;
  pipe.InitBuffer(buffer, bytes);
  return buffer.template Get<T>();
}

template <HardEvent kEvent>
void Pass(bool is_skipped) {
  if (is_skipped) return;
  const TEventID id = GetTPipePtr()->FetchEventID(kEvent);
  SetFlag<kEvent>(id);
  WaitFlag<kEvent>(id);
}

extern "C" __global__ __aicore__ void product(GM_ADDR a, GM_ADDR b, GM_ADDR y, GM_ADDR workspace,
                                              GM_ADDR tiling) {
  KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIC_1_2);
  REGISTER_TILING_DEFAULT(Fault);
  GET_TILING_DATA(fault, tiling);
  const auto is = [&](const char* name) { return std::strcmp(fault.name, name) == 0; };
  const GlobalTensor<int32_t> handed = Global<int32_t>(GetUserWorkspace(workspace));
  const int rounds = is("sixteen sets ahead") ? 16 : 15;
  TPipe pipe;
  if ASCEND_IS_AIV {
    const LocalTensor<int32_t> half = Reserve<int32_t, TPosition::VECCALC>(pipe, 2 * kSums);
    if (is("read before the flag")) DataCopy(half, handed, 8);
    CrossCoreWaitFlag(0);
    DataCopy(half, handed[GetSubBlockIdx() * kSums / 2], kSums / 2);
    Pass<HardEvent::MTE2_MTE3>(false);
    DataCopy(Global<int32_t>(y)[GetSubBlockIdx() * kSums / 2], half, kSums / 2);
    if (!is("one vector core is silent") || GetSubBlockIdx() == 0) CrossCoreSetFlag<2, PIPE_MTE2>(1);
    for (int i = is("a flag is left set"); i < rounds; ++i) CrossCoreWaitFlag(2);
    return;
  }

  const auto left = Reserve<int8_t, TPosition::A1>(pipe, is("L1 overflows") ? 513 << 10 : 2 * kRows * kDepth);
  const auto right = Reserve<int8_t, TPosition::B1>(pipe, kRows * kDepth);
  const auto rows = Reserve<int8_t, TPosition::A2>(pipe, is("L0A overflows") ? 65 << 10 : 2 * kRows * kDepth);
  const auto columns = Reserve<int8_t, TPosition::B2>(pipe, kRows * kDepth - 512 * is("past its buffer"));
  const auto sums = Reserve<int32_t, TPosition::CO1>(pipe, is("L0C overflows") ? 257 << 10 : 8 * kSums);
  const Nd2NzParams whole(1, kRows, kDepth, 0, is("no row pitch") ? 0 : kDepth,
                          is("blocks overlap") ? 16 : kRows, 1, 0);
  DataCopy(left[16 * is("L1 off a block")], Global<int8_t>(a), whole);
  if (!is("no weights")) DataCopy(right, Global<int8_t>(b), whole);
  Pass<HardEvent::MTE2_MTE1>(is("no MTE2_MTE1"));
  LoadData(columns, right, LoadData2DParams{0, is("too many repeats") ? 256 : 4, 1});
  for (int step = 0; step < 2; ++step) {  // Of 32 along K, where the layouts of all chips agree.
    LoadData(rows[step * 1024 + 32 * is("L0A off a fractal")], left, LoadData2DParams{2 * step, 2, 1});
  }
  if (is("L1 refilled early")) {
    PipeBarrier<PIPE_MTE2>();
    DataCopy(left, Global<int8_t>(a), whole);
  }
  Pass<HardEvent::MTE1_M>(is("no MTE1_M"));
  for (int step = 0; step < 2; ++step) {
    const MmadParams half_depth(kRows, kRows, kDepth / 2, 0, false, step == 0 && !is("adds to nothing"));
    Mmad(sums[128 * is("L0C off a fractal")], rows[step * 1024], columns[step * 1024], half_depth);
    if (!is("no barrier between small products")) PipeBarrier<PIPE_M>();
  }
  if (is("vector call")) Abs(sums.ReinterpretCast<float>(), sums.ReinterpretCast<float>(), 8);
  Pass<HardEvent::M_FIX>(is("no M_FIX"));
  FixpipeParamsV220 drain(kRows, kRows, kRows, kRows, false);
  if (is("a cast that it lacks")) drain.quantPre = F322F16;
  Fixpipe(handed, sums, drain);
  if (is("flag on the wrong pipe")) CrossCoreSetFlag<2, PIPE_MTE2>(0);
  if (!is("flag on the wrong pipe") && !is("no flag")) CrossCoreSetFlag<2, PIPE_FIX>(0);
  CrossCoreWaitFlag(1);
  for (int i = 0; i < rounds; ++i) CrossCoreSetFlag<2, PIPE_FIX>(2);
}
