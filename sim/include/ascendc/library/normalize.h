// The high-level calls that normalise rows, and AscendQuant with one scale.
#pragma once

#include "rows.h"

namespace AscendC {

template <typename T, bool isReuseSource = false, bool isDataFormatNZ = false>
void LogSoftMax(const LocalTensor<T>& dst, const LocalTensor<T>& sum, const LocalTensor<T>& max,
                const LocalTensor<T>& src, const LocalTensor<uint8_t>& sharedTmpBuffer,
                const LogSoftMaxTiling&, const SoftMaxShapeInfo& info = {}, SIM_SITE) {
  static_assert(!isDataFormatNZ, "the simulator has LogSoftMax only for the ND format");
  sim::runtime::SoftMax(sim::CallOf("LogSoftMax", site, dst, src, sharedTmpBuffer), sim::Strided(sum),
                        sim::Strided(max), sim::RowsOf(src, info), true);
}

enum class ReducePattern : uint32_t { AR, RA };

struct NormalizeConfig {
  ReducePattern reducePattern = ReducePattern::AR;
  int32_t aLength = -1;
  bool isNoBeta = false, isNoGamma = false, isOnlyOutput = false;
};
struct LayerNormConfig {
  bool isNoBeta = false, isNoGamma = false, isOnlyOutput = false, isOutputRstd = true;
};
inline constexpr NormalizeConfig NLCFG_NORM{};
inline constexpr LayerNormConfig LNCFG_NORM{};

struct NormalizePara {
  uint32_t aLength, rLength, rLengthWithPadding;
};
struct LayerNormPara {
  uint32_t aLength, rLength, rLengthWithPadding;
};

template <typename U, typename T, bool isReuseSource = false, const NormalizeConfig& config = NLCFG_NORM>
void Normalize(const LocalTensor<T>& output, const LocalTensor<float>& outputRstd,
               const LocalTensor<float>& inputMean, const LocalTensor<float>& inputVariance,
               const LocalTensor<T>& inputX, const LocalTensor<U>& gamma, const LocalTensor<U>& beta,
               sim::Scratch sharedTmpBuffer, float epsilon, const NormalizePara& para, SIM_SITE) {
  const sim::Norm norm{sim::Strided(inputMean),
                       sim::Strided(inputVariance),
                       sim::Strided(outputRstd),
                       config.isNoGamma ? sim::Operand{} : sim::Strided(gamma),
                       config.isNoBeta ? sim::Operand{} : sim::Strided(beta),
                       epsilon,
                       true};
  sim::runtime::Normalize(sim::CallOf("Normalize", site, output, inputX, sharedTmpBuffer), norm,
                          {para.aLength, para.rLength, para.rLengthWithPadding});
}

template <typename U, typename T, bool isReuseSource = false, const NormalizeConfig& config = NLCFG_NORM>
void Normalize(const LocalTensor<T>& output, const LocalTensor<float>& outputRstd,
               const LocalTensor<float>& inputMean, const LocalTensor<float>& inputVariance,
               const LocalTensor<T>& inputX, const LocalTensor<U>& gamma, const LocalTensor<U>& beta,
               float epsilon, const NormalizePara& para, SIM_SITE) {
  Normalize<U, T, isReuseSource, config>(output, outputRstd, inputMean, inputVariance, inputX, gamma, beta,
                                         {}, epsilon, para, site);
}

template <typename U, typename T, bool isReuseSource = false, const LayerNormConfig& config = LNCFG_NORM>
void LayerNorm(const LocalTensor<T>& output, const LocalTensor<float>& outputMean,
               const LocalTensor<float>& outputRstd, const LocalTensor<T>& inputX,
               const LocalTensor<U>& gamma, const LocalTensor<U>& beta, float epsilon,
               sim::Scratch sharedTmpBuffer, const LayerNormPara& para, const LayerNormSeparateTiling&,
               SIM_SITE) {
  sim::runtime::Require(config.isOutputRstd || __NPU_ARCH__ == 3510, "LayerNorm that gives the variance",
                        site);
  sim::Norm norm{sim::Strided(outputMean),
                 {},
                 {},
                 config.isNoGamma ? sim::Operand{} : sim::Strided(gamma),
                 config.isNoBeta ? sim::Operand{} : sim::Strided(beta),
                 epsilon,
                 false};
  (config.isOutputRstd ? norm.rstd : norm.variance) = sim::Strided(outputRstd);
  sim::runtime::Normalize(sim::CallOf("LayerNorm", site, output, inputX, sharedTmpBuffer), norm,
                          {para.aLength, para.rLength, para.rLengthWithPadding});
}

template <typename U, typename T, bool isReuseSource = false, const LayerNormConfig& config = LNCFG_NORM>
void LayerNorm(const LocalTensor<T>& output, const LocalTensor<float>& outputMean,
               const LocalTensor<float>& outputRstd, const LocalTensor<T>& inputX,
               const LocalTensor<U>& gamma, const LocalTensor<U>& beta, float epsilon,
               const LayerNormPara& para, const LayerNormSeparateTiling& tiling, SIM_SITE) {
  LayerNorm<U, T, isReuseSource, config>(output, outputMean, outputRstd, inputX, gamma, beta, epsilon, {},
                                         para, tiling, site);
}

// `scratch` is the temporary buffer, and the rest are the parameters from there to the scale.
#define SIM_QUANT(scratch, ...)                                                                           \
  template <typename T, bool isReuseSource = false>                                                       \
  void AscendQuant(const LocalTensor<int8_t>& dst, const LocalTensor<T>& src, __VA_ARGS__, float offset,  \
                   uint32_t calCount, SIM_SITE) {                                                         \
    sim::runtime::Quantize(sim::CallOf("AscendQuant", site, dst, src, scratch), scale, offset, calCount); \
  }                                                                                                       \
  template <typename T, bool isReuseSource = false>                                                       \
  void AscendQuant(const LocalTensor<int8_t>& dst, const LocalTensor<T>& src, __VA_ARGS__, float offset,  \
                   SIM_SITE) {                                                                            \
    sim::runtime::Quantize(sim::CallOf("AscendQuant", site, dst, src, scratch), scale, offset,            \
                           src.GetSize());                                                                \
  }
SIM_QUANT({}, float scale)
SIM_QUANT(sharedTmpBuffer, const LocalTensor<uint8_t>& sharedTmpBuffer, float scale)
#undef SIM_QUANT

}  // namespace AscendC
