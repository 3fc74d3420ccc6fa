// Sizes, and how work is split over cores. Plain C++11: tiling on the host and the kernels both use it.
#pragma once

#include <cstdint>

#ifdef __CCE_AICORE__
#include "kernel_operator.h"
#define MS_OPS_SHARED __aicore__ inline
#else
// The CPU kernels call some, and must leave no copy for another instruction set's code to share.
#define MS_OPS_SHARED inline __attribute__((always_inline))
#endif

namespace ms_ops {

constexpr int64_t kBlockBytes = 32;      // UB operands start on a block, and plain copies move whole ones.
constexpr int64_t kRepeatBytes = 256;    // What one repeat of a vector call, or one register, covers.
constexpr int64_t kLanes = 64;           // Floats in a repeat.
constexpr int64_t kMaxRepeats = 255;     // In one vector call.
constexpr int64_t kMaxCopyRows = 4095;   // In one copy.
constexpr int64_t kCacheLineBytes = 64;  // Of the cache between a core's scalar unit and global memory.
constexpr int64_t kBurstBytes = 512;     // Copies that start on a multiple of this run fastest.
constexpr int64_t kStoreScratchBytes = 512;  // UB that each Output takes on 310P: the ends of 16 rows.
constexpr int kDoubleBuffer = 2;
constexpr uint32_t kBlockFloats = kBlockBytes / sizeof(float);

MS_OPS_SHARED int64_t CeilDiv(int64_t value, int64_t divisor) { return (value + divisor - 1) / divisor; }
MS_OPS_SHARED int64_t RoundUp(int64_t value, int64_t unit) { return CeilDiv(value, unit) * unit; }
MS_OPS_SHARED int64_t RoundDown(int64_t value, int64_t unit) { return value / unit * unit; }
MS_OPS_SHARED int64_t Smaller(int64_t a, int64_t b) { return a < b ? a : b; }
MS_OPS_SHARED int64_t Larger(int64_t a, int64_t b) { return a < b ? b : a; }

struct Range {
  int64_t begin, end;

  MS_OPS_SHARED int64_t Size() const { return end - begin; }
};

// `total` items in `parts` consecutive shares, each of which begins on a multiple of `grain`.
struct Split {
  int64_t total, parts, grain;
  int64_t grains_each;
  int64_t longer_parts;  // This many shares, the first ones, have one grain more.
};

// Items past the last whole grain join the last share, so no share is under a grain unless `total` is.
// No items give one empty share.
MS_OPS_SHARED Split SplitEvenly(int64_t total, int64_t max_parts, int64_t grain = 1) {
  const int64_t grains = total / grain;
  const int64_t parts = Larger(1, Smaller(max_parts, grains));
  return {total, parts, grain, grains / parts, grains % parts};
}

MS_OPS_SHARED int64_t StartOf(const Split& split, int64_t part) {
  if (part == split.parts) return split.total;
  return (part * split.grains_each + Smaller(part, split.longer_parts)) * split.grain;
}

MS_OPS_SHARED Range ShareOf(const Split& split, int64_t part) {
  return {StartOf(split, part), StartOf(split, part + 1)};
}

MS_OPS_SHARED int64_t LargestShare(const Split& split) {
  return Larger(ShareOf(split, 0).Size(), ShareOf(split, split.parts - 1).Size());
}

}  // namespace ms_ops
