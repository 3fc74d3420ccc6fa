// What dequantize's tiling tells its kernel.
#pragma once

#include "../affine/tiling.h"

// A key is the affine::Spread.
#define DEQUANTIZE_KEY_ACROSS_ROWS 0
#define DEQUANTIZE_KEY_ALONG_ROWS 1
#define DEQUANTIZE_KEY_GATHERED 2

namespace ms_ops {

// What the modes and conventions come to, with b = -Tmin, r = hi - lo and d = r / (Tmax - Tmin).
enum class DequantizeRule : int32_t {
  kFromMin,         // (x + b) * d + lo
  kWholeShift,      // (x + (b - round(lo * -255 / r))) * d, or lo if r is 0
  kWholeBase,       // x * d + (round(lo / d) * d + b * d), or lo if r is 0
  kScaledToMax,     // x * (hi / Tmax)
  kScaledToEither,  // x * max(lo / Tmin, hi / Tmax)
};

MS_OPS_SHARED int TermCountOf(DequantizeRule rule) { return rule >= DequantizeRule::kScaledToMax ? 1 : 3; }

constexpr int kDequantizeSlots = 6;  // Arrays of floats that deriving the terms takes.

struct DequantizeTiling {
  affine::Tiling tiles;  // The sources are min_range and max_range.
  DequantizeRule rule;
};

}  // namespace ms_ops
