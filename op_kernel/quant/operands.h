// What a Quantizer's steps take, on every chip.
#pragma once

#include "../common/buffers.h"
#include "tiling.h"

namespace ms_ops {
namespace quant {

constexpr float kLargestFloat = 3.402823466e+38f;

// Factors go along the axis that is reduced.
template <Per kScalesPer>
constexpr Per kFactorsPer = kScalesPer == Per::kColumn ? Per::kRow : Per::kColumn;

// A matrix in UB. What lies between `width` and `pitch` is padding.
struct Extent {
  uint32_t rows, width, pitch;
};

struct Scales {
  LocalTensor<float> scale, offset;
};

}  // namespace quant
}  // namespace ms_ops
