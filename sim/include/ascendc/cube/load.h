// The ways into the cube unit's memories.
#pragma once

#include "../copy.h"
#include "runtime.h"

namespace AscendC {

template <typename T>
void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const Nd2NzParams& intriParams,
              SIM_SITE) {
  sim::runtime::CopyNdToNz(dst.sim_ref(), src.sim_ref(), sim::kTypeOf<T>, intriParams, site);
}

// Widens a bias on its way to the bias table.
template <typename T, typename U, typename = std::enable_if_t<!std::is_same_v<T, U>>>
void DataCopy(const LocalTensor<T>& dst, const LocalTensor<U>& src, const DataCopyParams& params, SIM_SITE) {
  sim::runtime::CopyOnChip(dst.sim_ref(), sim::kTypeOf<T>, src.sim_ref(),
                           sim::BurstsOf<U>(params, sim::Bursts::kBlocks), site);
}

template <typename T>
struct InitConstValueParams {
  InitConstValueParams() {}
  InitConstValueParams(int64_t repeats, T value) : repeatTimes(repeats), initValue(value) {}
  InitConstValueParams(int64_t repeats, int64_t blocks, int64_t gap, T value)
      : repeatTimes(repeats), blockNum(blocks), dstGap(gap), initValue(value) {}

  int64_t repeatTimes = 0, blockNum = 0, dstGap = 0;
  T initValue{};
};

template <typename T>
void Fill(const LocalTensor<T>& dst, const InitConstValueParams<T>& params, SIM_SITE) {
  sim::runtime::Fill(dst.sim_ref(), sim::kTypeOf<T>, params.repeatTimes, params.blockNum, params.dstGap,
                     sim::ToBits(params.initValue), site);
}

// Its name before CANN 8.5.
template <typename T>
void InitConstValue(const LocalTensor<T>& dst, const InitConstValueParams<T>& params, SIM_SITE) {
  Fill(dst, params, site);
}

using LoadData2dParams = LoadData2DParams;

template <typename T>
struct LoadData3DParamsV2 : sim::Window {
  T padValue{};
};

#define SIM_LOAD(Name, Call, Source, ...)                                                           \
  template <typename T>                                                                             \
  void Name(const LocalTensor<T>& dst, const Source<T>& src, const __VA_ARGS__& params, SIM_SITE) { \
    sim::runtime::Call(dst.sim_ref(), src.sim_ref(), sim::kTypeOf<T>, params, site);                \
  }
SIM_LOAD(LoadData, LoadData, GlobalTensor, LoadData2DParams)
SIM_LOAD(LoadData, LoadData, LocalTensor, LoadData2DParams)
SIM_LOAD(LoadData, LoadData, LocalTensor, LoadData2DParamsV2)
SIM_LOAD(LoadData, LoadData, LocalTensor, LoadData3DParamsV2<T>)
SIM_LOAD(LoadDataWithTranspose, LoadTransposed, LocalTensor, LoadData2dTransposeParams)
SIM_LOAD(LoadDataWithTranspose, LoadTransposed, LocalTensor, LoadData2dTransposeParamsV2)
#undef SIM_LOAD

}  // namespace AscendC
