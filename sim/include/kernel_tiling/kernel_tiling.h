// The tiling structs of the high-level calls, laid out as CANN's host functions fill them.
#pragma once

#include <cstdint>

namespace AscendC::tiling {

struct SoftMaxTiling {
  uint32_t srcM = 0, srcK = 0, srcSize = 0, outMaxM = 0, outMaxK = 0, outMaxSize = 0, splitM = 0, splitK = 0,
           splitSize = 0, reduceM = 0, reduceK = 0, reduceSize = 0, rangeM = 0, tailM = 0, tailSplitSize = 0,
           tailReduceSize = 0;
};

struct LogSoftMaxTiling : SoftMaxTiling {};

struct LayerNormSeparateTiling {
  uint32_t aLength = 0, rLength = 0, plan[24] = {};
};

// After the shape comes CANN's plan for its temporary buffer, which the simulator has no use for.
struct PadTiling {
  uint32_t srcHeight = 0, srcWidth = 0, srcOriWidth = 0, plan[23] = {};
};

struct UnPadTiling {
  uint32_t srcHeight = 0, srcWidth = 0, plan[6] = {};
};

// What each word means depends on the TransposeType.
struct ConfusionTransposeTiling {
  uint32_t param0 = 0, param1 = 0, param2 = 0, param3 = 0, param4 = 0, param5 = 0, param6 = 0, param7 = 0,
           param8 = 0, param9 = 0, param10 = 0, param11 = 0, param12 = 0, param13 = 0, param14 = 0,
           param15 = 0, param16 = 0, param17 = 0;
};

}  // namespace AscendC::tiling

using AscendC::tiling::ConfusionTransposeTiling;
using AscendC::tiling::LayerNormSeparateTiling;
using AscendC::tiling::LogSoftMaxTiling;
using AscendC::tiling::PadTiling;
using AscendC::tiling::SoftMaxTiling;
using AscendC::tiling::UnPadTiling;
