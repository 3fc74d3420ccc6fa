// Between CANN's dtypes and ours.
#pragma once

#include "graph/types.h"
#include "types.h"

namespace ms_ops {

inline ge::DataType ToGe(DType type) {
#define MS_OPS_GE_TYPE(enumerator, value, name, ge_type, ...) ge::ge_type,
  static const ge::DataType kTypes[] = {MS_OPS_DTYPES(MS_OPS_GE_TYPE)};
  return kTypes[IndexOf(type)];
}

inline DType FromGe(ge::DataType type) {
  int index = 0;
  while (static_cast<DType>(index) != DType::kUnsupported && ToGe(static_cast<DType>(index)) != type) ++index;
  return static_cast<DType>(index);
}

}  // namespace ms_ops
