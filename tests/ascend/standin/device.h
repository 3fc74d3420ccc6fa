// What the generated aclnn functions call in place of an NPU: the simulator.
#pragma once

#include <cstring>

#include "aclnn.h"

namespace standin {

// An attribute as the tiling function reads it. aclnn takes a Float attribute as a double.
struct Attribute {
  Attribute(bool value) : dtype("bool") { std::memcpy(bytes, &value, sizeof(value)); }
  Attribute(int64_t value) : dtype("int64") { std::memcpy(bytes, &value, sizeof(value)); }
  Attribute(double value) : dtype("float32") { new (bytes) float(value); }

  const char* dtype;
  alignas(8) char bytes[8];
};

struct Operator {
  const char* type;
  size_t input_count;
  bool auto_contiguous;
  uint64_t updated;  // A bit for each input that is written in place.
};

extern const char* const kProject;
extern const std::vector<const char*> kBuildCommand;

aclnnStatus PlanOperator(Operator op, const std::vector<const aclTensor*>& tensors,
                         std::vector<Attribute> attributes, uint64_t* workspace_bytes,
                         aclOpExecutor** executor);

}  // namespace standin
