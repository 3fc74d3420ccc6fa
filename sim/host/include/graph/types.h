// Stand-in for CANN's ge:: element types, formats and status codes, with CANN's values.
#pragma once

#include <cstdint>

namespace ge {

using char_t = char;
using graphStatus = uint32_t;

constexpr graphStatus GRAPH_SUCCESS = 0;
constexpr graphStatus GRAPH_FAILED = 0xFFFFFFFF;
constexpr graphStatus GRAPH_PARAM_INVALID = 50331649;

constexpr int64_t UNKNOWN_DIM = -1;
constexpr int64_t UNKNOWN_DIM_NUM = -2;

enum DataType {
#define SIM_DTYPE(constant, value, bits, name, mindspore_name, kernel_type) constant = value,
#include "../../dtypes.inc"
  DT_UNDEFINED = 28,
};

enum Format { FORMAT_NCHW = 0, FORMAT_NHWC = 1, FORMAT_ND = 2 };

// GetSizeByDataType gives bytes, or for a type narrower than a byte this offset plus its bits.
constexpr int32_t kDataTypeSizeBitOffset = 1000;

inline int GetSizeByDataType(DataType type) {
#define SIM_DTYPE(constant, value, bits, name, mindspore_name, kernel_type) \
  if (type == constant) return bits < 8 ? kDataTypeSizeBitOffset + bits : bits / 8;
#include "../../dtypes.inc"
  return -1;
}

}  // namespace ge
