// Mmad, and the ways out of L0C.
#pragma once

#include "../copy.h"
#include "runtime.h"

namespace AscendC {

template <typename T, typename U, typename S, typename V>
void Mmad(const LocalTensor<T>& dst, const LocalTensor<U>& fm, const LocalTensor<S>& filter,
          const LocalTensor<V>& bias, const MmadParams& params, SIM_SITE) {
  sim::runtime::Mmad({{dst.sim_ref(), sim::kTypeOf<T>},
                      {fm.sim_ref(), sim::kTypeOf<U>},
                      {filter.sim_ref(), sim::kTypeOf<S>},
                      {bias.sim_ref(), sim::kTypeOf<V>},
                      params},
                     site);
}

template <typename T, typename U, typename S>
void Mmad(const LocalTensor<T>& dst, const LocalTensor<U>& fm, const LocalTensor<S>& filter,
          const MmadParams& params, SIM_SITE) {
  sim::runtime::Mmad({{dst.sim_ref(), sim::kTypeOf<T>},
                      {fm.sim_ref(), sim::kTypeOf<U>},
                      {filter.sim_ref(), sim::kTypeOf<S>},
                      {},
                      params},
                     site);
}

// The order in which Mmad visits its fractals, which changes no result.
inline void SetMMRowMajor() {}
inline void SetMMColumnMajor() {}

struct FixpipeConfig {
  CO2Layout format;
  bool isToUB = false;
};
inline constexpr FixpipeConfig CFG_NZ = {CO2Layout::NZ}, CFG_ROW_MAJOR = {CO2Layout::ROW_MAJOR};

struct FixpipeParamsV220 : sim::Drain {
  FixpipeParamsV220() {}
  FixpipeParamsV220(int64_t n, int64_t m, int64_t src_stride, int64_t dst_stride, bool relu,
                    QuantMode_t mode = NoQuant, uint64_t scale = 0, int64_t matrices = 1,
                    int64_t src_matrix = 0, int64_t dst_matrix = 0, uint8_t unit_flag = 0,
                    bool channel_split = false)
      : Drain{n, m, src_stride, dst_stride, relu, mode, scale, unit_flag, channel_split},
        ndNum(matrices),
        srcNdStride(src_matrix),
        dstNdStride(dst_matrix) {}

  int64_t ndNum = 1, srcNdStride = 0, dstNdStride = 0;

  void sim_complete(sim::FixpipeCall& call) const {
    call.nz_stride_counts_blocks = true;
    call.matrices = ndNum;
    call.src_matrix_rows = srcNdStride * (__NPU_ARCH__ == 3510 ? 1 : sim::kFractalRows);
    call.dst_matrix_elements = dstNdStride;
  }
};

#if __NPU_ARCH__ == 3510
inline constexpr FixpipeConfig CFG_COLUMN_MAJOR = {CO2Layout::COLUMN_MAJOR};

struct Nz2NdParams {
  int64_t ndNum = 1, srcNdStride = 0, dstNdStride = 0;
};
struct Nz2DnParams {
  int64_t dnNum = 1, srcNzMatrixStride = 0, dstDnMatrixStride = 0, srcNzC0Stride = 0;
};

template <CO2Layout format = CO2Layout::ROW_MAJOR>
struct FixpipeParamsArch3510 : sim::Drain {
  FixpipeParamsArch3510() {}
  FixpipeParamsArch3510(int64_t n, int64_t m, int64_t src_stride, int64_t dst_stride)
      : Drain{n, m, src_stride, dst_stride} {}

  std::conditional_t<format == CO2Layout::COLUMN_MAJOR, Nz2DnParams, Nz2NdParams> params;

  void sim_complete(sim::FixpipeCall& call) const {
    if constexpr (format == CO2Layout::COLUMN_MAJOR) {
      call.matrices = params.dnNum;
      call.src_matrix_rows = params.srcNzMatrixStride;
      call.dst_matrix_elements = params.dstDnMatrixStride;
      call.src_row_stride = params.srcNzC0Stride;
    } else {
      call.matrices = params.ndNum;
      call.src_matrix_rows = params.srcNdStride;
      call.dst_matrix_elements = params.dstNdStride;
    }
  }
};
template <CO2Layout format = CO2Layout::ROW_MAJOR>
using FixpipeParamsC310 = FixpipeParamsArch3510<format>;
#endif

// `Tensor` is a GlobalTensor, or a LocalTensor in L1.
template <typename T, typename U, const FixpipeConfig& config = CFG_ROW_MAJOR,
          template <typename> class Tensor, typename Params>
void Fixpipe(const Tensor<T>& dst, const LocalTensor<U>& src, const LocalTensor<uint64_t>& cbufWorkspace,
             const Params& intriParams, SIM_SITE) {
  sim::FixpipeCall call{{src.sim_ref(), sim::kTypeOf<U>},
                        sim::kTypeOf<T>,
                        cbufWorkspace.sim_ref(),
                        intriParams,
                        config.format,
                        false,
                        1,
                        0,
                        0};
  intriParams.sim_complete(call);
  sim::runtime::Fixpipe(dst.sim_ref(), call, site);
}

template <typename T, typename U, const FixpipeConfig& config = CFG_ROW_MAJOR,
          template <typename> class Tensor, typename Params>
void Fixpipe(const Tensor<T>& dst, const LocalTensor<U>& src, const Params& intriParams, SIM_SITE) {
  Fixpipe<T, U, config>(dst, src, {}, intriParams, site);
}

// With a unitFlag, this frees what Fixpipe left in L0C. Here nothing stays held.
template <typename T>
void SetFixPipeConfig(const LocalTensor<T>&, bool isUnitFlag, SIM_SITE) {
  sim::runtime::Require(isUnitFlag, "SetFixPipeConfig with scales", site);
}

enum class BlockMode : uint8_t { BLOCK_MODE_NORMAL, BLOCK_MODE_MATRIX };

struct DataCopyEnhancedParams {
  BlockMode blockMode = BlockMode::BLOCK_MODE_NORMAL;
};

// The extra parameters count only on the way from L0C to UB.
template <typename T>
void DataCopy(const LocalTensor<T>& dst, const LocalTensor<T>& src, const DataCopyParams& params,
              const DataCopyEnhancedParams& enhancedParams, SIM_SITE) {
  if (src.sim_ref().space() != sim::Space::kL0C) return DataCopy(dst, src, params, site);
  sim::runtime::CopyFractalsToUb(dst.sim_ref(), src.sim_ref(), sim::BurstsOf<T>(params, sim::Bursts::kBlocks),
                                 enhancedParams.blockMode == BlockMode::BLOCK_MODE_MATRIX, site);
}

}  // namespace AscendC
