// 950's copy into UB along up to five axes, element by element and with padding.
#pragma once

#include "operands.h"

#if __NPU_ARCH__ == 3510
namespace AscendC {

struct NdDmaConfig {
  static constexpr uint16_t unsetPad = 0xFFFF;
  bool isNearestValueMode = false;
  uint16_t loopLpSize = unsetPad, loopRpSize = unsetPad;
  bool ascOptimize = false;
};
inline constexpr NdDmaConfig kDefaultNdDmaConfig{};

template <uint8_t dim>
struct NdDmaLoopInfo {
  uint64_t loopSrcStride[dim] = {};
  uint32_t loopDstStride[dim] = {}, loopSize[dim] = {};
  uint8_t loopLpSize[dim] = {}, loopRpSize[dim] = {};
};

template <typename T, uint8_t dim>
struct NdDmaParams {
  NdDmaLoopInfo<dim> loopInfo;
  T constantValue;
};

// The simulator has no cache on this path.
inline void NdDmaDci() {}

template <typename T, uint8_t dim, const NdDmaConfig& config = kDefaultNdDmaConfig>
void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const NdDmaParams<T, dim>& params,
              SIM_SITE) {
  static_assert(dim >= 1 && dim <= sim::kMostCopyAxes, "such a copy has 1 to 5 axes");
  const NdDmaLoopInfo<dim>& loops = params.loopInfo;
  sim::AxesCopy copy{{}, config.isNearestValueMode, sim::ToBits(params.constantValue)};
  for (int i = 0; i < dim; ++i) {
    copy.axes[i] = {loops.loopSrcStride[i], loops.loopDstStride[i], loops.loopSize[i],
                    config.loopLpSize == config.unsetPad ? loops.loopLpSize[i] : config.loopLpSize,
                    config.loopRpSize == config.unsetPad ? loops.loopRpSize[i] : config.loopRpSize};
  }
  sim::runtime::CopyAlongAxes(sim::Strided(dst), src.sim_ref(), copy, site);
}

}  // namespace AscendC
#endif
