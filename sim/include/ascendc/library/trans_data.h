// TransData, and the layouts that describe its tensors. Only their shapes count.
#pragma once

#include "operands.h"

namespace AscendC {

template <typename... Sizes>
struct Shape {
  uint32_t sim_sizes[sizeof...(Sizes) + 1];
};
template <typename... Steps>
struct Stride {};
template <typename ShapeType, typename StrideType>
struct Layout {
  ShapeType sim_shape;
};

template <typename... Sizes>
constexpr Shape<Sizes...> MakeShape(const Sizes&... sizes) {
  return {{static_cast<uint32_t>(sizes)...}};
}
template <typename... Steps>
constexpr Stride<Steps...> MakeStride(const Steps&...) {
  return {};
}
template <typename ShapeType, typename StrideType>
constexpr Layout<ShapeType, StrideType> MakeLayout(const ShapeType& shape, const StrideType&) {
  return {shape};
}

struct TransDataConfig {
  DataFormat srcFormat, dstFormat;
};
template <typename T, typename U>
struct TransDataParams {
  T srcLayout;
  U dstLayout;
};

template <const TransDataConfig& config, typename T, typename U, typename S>
void TransData(const LocalTensor<T>& dst, const LocalTensor<T>& src, sim::Scratch sharedTmpBuffer,
               const TransDataParams<U, S>& params, SIM_SITE) {
  constexpr bool kToBlocks = config.srcFormat == DataFormat::NCDHW;
  constexpr DataFormat kPlain = kToBlocks ? config.srcFormat : config.dstFormat,
                       kBlocked = kToBlocks ? config.dstFormat : config.srcFormat;
  static_assert(kPlain == DataFormat::NCDHW &&
                    (kBlocked == DataFormat::NDC1HWC0 || kBlocked == DataFormat::FRACTAL_Z_3D),
                "TransData goes between NCDHW and NDC1HWC0 or FRACTAL_Z_3D");
  const uint32_t* const plain =
      kToBlocks ? params.srcLayout.sim_shape.sim_sizes : params.dstLayout.sim_shape.sim_sizes;
  sim::runtime::TransData(sim::CallOf("TransData", site, dst, src, sharedTmpBuffer), plain, kToBlocks,
                          kBlocked == DataFormat::FRACTAL_Z_3D);
}

template <const TransDataConfig& config, typename T, typename U, typename S>
void TransData(const LocalTensor<T>& dst, const LocalTensor<T>& src, const TransDataParams<U, S>& params,
               SIM_SITE) {
  TransData<config>(dst, src, {}, params, site);
}

}  // namespace AscendC
