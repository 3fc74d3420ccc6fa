// The cube unit's sizes. Plain C++11: tiling on the host and the kernels both use it.
#pragma once

#include "../common/split.h"

namespace ms_ops {

constexpr int64_t kSide = 16;  // The rows of a fractal.
constexpr int64_t kFractalBytes = kSide * kBlockBytes;
constexpr int64_t kBounceBytes = 16384;  // Of each buffer by which 310P reaches L1 and leaves L0C.

}  // namespace ms_ops
