// Between CANN's dtypes and ours.
#ifndef MS_OPS_OP_HOST_COMMON_DTYPES_H_
#define MS_OPS_OP_HOST_COMMON_DTYPES_H_

#include "graph/types.h"
#include "types.h"

namespace ms_ops {

inline ge::DataType ToGe(DType type) {
  // In the order of DType.
  static const ge::DataType kTypes[] = {
      ge::DT_FLOAT, ge::DT_FLOAT16, ge::DT_BF16, ge::DT_INT8,          ge::DT_UINT8,       ge::DT_INT4,
      ge::DT_INT32, ge::DT_INT64,   ge::DT_BOOL, ge::DT_FLOAT8_E4M3FN, ge::DT_FLOAT8_E5M2, ge::DT_HIFLOAT8};
  return type >= DType::kFloat32 && type < DType::kUnsupported ? kTypes[static_cast<int>(type)]
                                                               : ge::DT_UNDEFINED;
}

inline DType FromGe(ge::DataType type) {
  int index = 0;
  while (static_cast<DType>(index) != DType::kUnsupported && ToGe(static_cast<DType>(index)) != type) ++index;
  return static_cast<DType>(index);
}

}  // namespace ms_ops

#endif  // MS_OPS_OP_HOST_COMMON_DTYPES_H_
