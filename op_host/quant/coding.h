// Makes the Coding of a code type, for the device and the CPU alike. Free of CANN.
#pragma once

#include <limits>
#include "../../op_kernel/quant/coding.h"
#include "../common/types.h"

namespace ms_ops {
namespace quant {

// `code_max` is LargestCode(code_type), or less to leave the top of a float type's range unused.
inline Coding CodingOf(DType code_type, bool symmetric, float code_max) {
  const float code_min = IsFloat8(code_type) ? -code_max : -code_max - 1;
  return {symmetric, code_type == DType::kInt4, code_max, symmetric ? code_max : code_max - code_min,
          symmetric ? std::numeric_limits<float>::min() : 1e-12f};
}

}  // namespace quant
}  // namespace ms_ops
