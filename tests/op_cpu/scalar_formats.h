// The element types, stated from their definitions: a value from its fields, and rounding as a search.
#pragma once

#include <cstdint>
#include <vector>

#include "op_host/common/types.h"

namespace ms_ops::testing {

// The value of an element's bits, rounded to float32 as the kernels' first step does.
float Decode(DType type, uint32_t bits);

// The value that `value` becomes in `type`. Floats overflow; quantized types saturate, a NaN upwards.
float Round(DType type, float value);

// The bits of Round(type, value).
uint32_t Encode(DType type, float value);

// The finite values from zero up of a float type of 8 or 16 bits.
std::vector<float> Magnitudes(DType type);

}  // namespace ms_ops::testing
