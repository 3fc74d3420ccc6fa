// Dtypes as kernels take them from their tiling. Free of CANN.
#pragma once

#include "../../op_kernel/common/value_types.h"
#include "types.h"

namespace ms_ops {

inline ValueType ValueTypeOf(DType type, bool is_given = true) {
  return !is_given                 ? ValueType::kNone
         : type == DType::kFloat32 ? ValueType::kFloat32
         : type == DType::kFloat16 ? ValueType::kFloat16
         : type == DType::kInt8    ? ValueType::kInt8
                                   : ValueType::kBFloat16;
}

inline GroupType GroupTypeOf(DType type, bool is_given) {
  return !is_given ? GroupType::kNone : type == DType::kInt32 ? GroupType::kInt32 : GroupType::kInt64;
}

}  // namespace ms_ops
