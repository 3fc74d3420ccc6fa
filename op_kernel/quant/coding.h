// How the extremes of some values give their scale and offset. Plain C++11: the CPU kernels use it too.
//
//   symmetric:   scale = max(max |v| / code_span, least_scale)           offset = 0
//   asymmetric:  scale = max((max v - min v) / code_span, least_scale)   offset = code_max - max v / scale
//   code = cast(v * (1 / scale) + offset)
#pragma once

#include <cstdint>

namespace ms_ops {
namespace quant {

struct Coding {
  uint32_t symmetric;
  uint32_t int4;      // Two codes go to each int8.
  float code_max;     // The code of the largest value.
  float code_span;    // The distance to code_max from 0 if symmetric, and otherwise from the lowest code.
  float least_scale;  // Keeps 1 / scale finite.
};

}  // namespace quant
}  // namespace ms_ops
