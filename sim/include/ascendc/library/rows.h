// The high-level calls that work along the rows or columns of a matrix.
#pragma once

#include "layout.h"

namespace AscendC {

// R is the axis that is reduced, and A the one that remains.
namespace Pattern::Reduce {
struct AR {
  static constexpr bool kSimAlongRows = true;
};
struct RA {
  static constexpr bool kSimAlongRows = false;
};
}  // namespace Pattern::Reduce

#define SIM_REDUCE_AXIS(Name)                                                                           \
  template <typename T, typename pattern, bool isReuseSource = false>                                   \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, sim::Scratch sharedTmpBuffer,         \
            const uint32_t* srcShape, bool srcInnerPad, SIM_SITE) {                                     \
    sim::runtime::Require(srcInnerPad || __NPU_ARCH__ == 3510, #Name " of rows without padding", site); \
    const uint32_t pitch =                                                                              \
        srcInnerPad ? sim::WholeBlocks(srcShape[1] * sizeof(T)) / sizeof(T) : srcShape[1];              \
    sim::runtime::ReduceAxis(sim::CallOf(#Name, site, dst, src, sharedTmpBuffer),                       \
                             {srcShape[0], srcShape[1], pitch}, pattern::kSimAlongRows);                \
  }                                                                                                     \
  template <typename T, typename pattern, bool isReuseSource = false>                                   \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const uint32_t* srcShape,             \
            bool srcInnerPad, SIM_SITE) {                                                               \
    Name<T, pattern>(dst, src, {}, srcShape, srcInnerPad, site);                                        \
  }
SIM_REDUCE_AXIS(ReduceSum)
SIM_REDUCE_AXIS(ReduceMean)
SIM_REDUCE_AXIS(ReduceProd)
SIM_REDUCE_AXIS(ReduceMax)
SIM_REDUCE_AXIS(ReduceMin)
SIM_REDUCE_AXIS(ReduceAny)
SIM_REDUCE_AXIS(ReduceAll)
#undef SIM_REDUCE_AXIS

// The rest are the template's parameters after T.
#define SIM_OF_EACH_ROW(Name, ...)                                                                        \
  struct Name##Params {                                                                                   \
    uint32_t outter = 1, inner, n;                                                                        \
  };                                                                                                      \
  template <typename T, __VA_ARGS__>                                                                      \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, sim::Scratch sharedTmpBuffer,           \
            const Name##Params& params, SIM_SITE) {                                                       \
    sim::runtime::ReduceAxis(sim::CallOf(#Name, site, dst, src, sharedTmpBuffer),                         \
                             {params.outter, params.n, params.inner}, true);                              \
  }                                                                                                       \
  template <typename T, __VA_ARGS__>                                                                      \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const Name##Params& params, SIM_SITE) { \
    Name(dst, src, {}, params, site);                                                                     \
  }
SIM_OF_EACH_ROW(Sum, int32_t reduceDim = -1, bool isReuseSource = false, bool isBasicBlock = false)
SIM_OF_EACH_ROW(Mean, typename accType = T, bool isReuseSource = false, bool isBasicBlock = false,
                int32_t reduceDim = -1)
#undef SIM_OF_EACH_ROW

enum class CumSumAlgorithm { CUMSUM_ALGORITHM_LINEBYLINE, CUMSUM_ALGORITHM_SKLANSKY };
struct CumSumConfig {
  bool isLastAxis = true, isReuseSource = false, outputLastRow = false;
  CumSumAlgorithm algorithm{};
};
inline constexpr CumSumConfig defaultCumSumConfig{true, false, true};
struct CumSumInfo {
  uint32_t outter = 0, inner = 0;
};

template <typename T, const CumSumConfig& config = defaultCumSumConfig>
void CumSum(const LocalTensor<T>& dst, const LocalTensor<T>& lastRow, const LocalTensor<T>& src,
            sim::Scratch sharedTmpBuffer, const CumSumInfo& info, SIM_SITE) {
  sim::runtime::CumulativeSum(sim::CallOf("CumSum", site, dst, src, sharedTmpBuffer),
                              config.outputLastRow ? sim::Strided(lastRow) : sim::Operand{},
                              {info.outter, info.inner, info.inner}, config.isLastAxis);
}

template <typename T, const CumSumConfig& config = defaultCumSumConfig>
void CumSum(const LocalTensor<T>& dst, const LocalTensor<T>& lastRow, const LocalTensor<T>& src,
            const CumSumInfo& info, SIM_SITE) {
  CumSum<T, config>(dst, lastRow, src, {}, info, site);
}

struct SoftMaxShapeInfo {
  uint32_t srcM = 0, srcK = 0, oriSrcM = 0, oriSrcK = 0;
};
struct SoftmaxConfig {
  bool isCheckTiling = true;
  uint32_t oriSrcM = 0, oriSrcK = 0;
};
inline constexpr SoftmaxConfig SOFTMAX_DEFAULT_CFG{};

}  // namespace AscendC

namespace sim {

// Without `info` the shape is the tensor's own.
template <typename T>
Rows RowsOf(const AscendC::LocalTensor<T>& tensor, const AscendC::SoftMaxShapeInfo& info) {
  if (info.srcM && info.srcK) return {info.oriSrcM, info.oriSrcK, info.srcK};
  const AscendC::ShapeInfo shape = tensor.GetShapeInfo();
  if (!shape.shapeDim || !shape.originalShapeDim) return {};
  uint32_t rows = 1;
  for (int axis = 0; axis + 1 < shape.originalShapeDim; ++axis) rows *= shape.originalShape[axis];
  return {rows, shape.originalShape[shape.originalShapeDim - 1], shape.shape[shape.shapeDim - 1]};
}

}  // namespace sim

namespace AscendC {

// `scratch` is the temporary buffer, and the rest are the parameters from there to the tiling.
#define SIM_SOFTMAX(scratch, ...)                                                                           \
  template <typename T, bool isReuseSource = false, bool isBasicBlock = false, bool isDataFormatNZ = false, \
            const SoftmaxConfig& = SOFTMAX_DEFAULT_CFG, typename U>                                         \
  void SoftMax(const LocalTensor<T>& dst, const LocalTensor<U>& sum, const LocalTensor<U>& max,             \
               const LocalTensor<T>& src, __VA_ARGS__, const SoftMaxShapeInfo& info = {}, SIM_SITE) {       \
    static_assert(!isDataFormatNZ, "the simulator has SoftMax only for the ND format");                     \
    sim::runtime::SoftMax(sim::CallOf("SoftMax", site, dst, src, scratch), sim::Strided(sum),               \
                          sim::Strided(max), sim::RowsOf(src, info));                                       \
  }                                                                                                         \
  template <typename T, bool isReuseSource = false, bool isBasicBlock = false,                              \
            const SoftmaxConfig& = SOFTMAX_DEFAULT_CFG>                                                     \
  void SoftMax(const LocalTensor<T>& dst, const LocalTensor<T>& src, __VA_ARGS__,                           \
               const SoftMaxShapeInfo& info = {}, SIM_SITE) {                                               \
    sim::runtime::SoftMax(sim::CallOf("SoftMax", site, dst, src, scratch), {}, {}, sim::RowsOf(src, info)); \
  }
SIM_SOFTMAX({}, const SoftMaxTiling&)
SIM_SOFTMAX(sharedTmpBuffer, const LocalTensor<uint8_t>& sharedTmpBuffer, const SoftMaxTiling&)
#undef SIM_SOFTMAX

}  // namespace AscendC
