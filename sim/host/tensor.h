// A tensor as the launcher sees it.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "include/graph/types.h"

namespace sim::host {

struct DType {
  ge::DataType value;
  const char* constant;  // "DT_FLOAT16"
  int bits;
  const char* name;
  const char* mindspore_name;
  const char* kernel_type;
};

inline constexpr DType kDTypes[] = {
#define SIM_DTYPE(constant, value, bits, name, mindspore_name, kernel_type) \
  {ge::constant, #constant, bits, name, mindspore_name, kernel_type},
#include "dtypes.inc"
};

// Both give null for a type that is not in the table.
inline const DType* FindDType(ge::DataType value) {
  for (const DType& dtype : kDTypes) {
    if (dtype.value == value) return &dtype;
  }
  return nullptr;
}

inline const DType* FindDType(std::string_view name) {
  for (const DType& dtype : kDTypes) {
    if (name == dtype.name || name == dtype.mindspore_name) return &dtype;
  }
  return nullptr;
}

struct Tensor {
  const DType* dtype = nullptr;
  std::vector<int64_t> shape;
  void* data = nullptr;

  // MindSpore hands CANN an int4 tensor with a shape that counts bytes.
  uint64_t Bytes() const {
    uint64_t bytes = (dtype->bits + 7) / 8;
    for (int64_t extent : shape) bytes *= extent;
    return bytes;
  }

  std::string ToString() const {
    std::string text = std::string(dtype->name) + " [";
    for (size_t i = 0; i < shape.size(); ++i) text += (i ? ", " : "") + std::to_string(shape[i]);
    return text + "]";
  }
};

}  // namespace sim::host
