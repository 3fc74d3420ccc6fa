// The objects of aclnn's two-step calls: <name>GetWorkspaceSize makes an executor, and <name> runs it.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

using aclnnStatus = int32_t;
using aclrtStream = void*;
using aclDataType = int;  // Numbered as ge::DataType.

struct aclTensor {
  aclDataType dtype;
  std::vector<int64_t> shape;
  std::vector<int64_t> strides;
  int64_t offset;
  char* storage;

  const char* DTypeName() const;
  size_t ItemBytes() const;
  int64_t Count() const;
  char* At(int64_t index) const;  // The element at that place in row-major order.
};

struct aclScalar {
  aclDataType dtype;
  char bytes[16];
};

struct aclIntArray {
  std::vector<int64_t> values;
};

struct Workspace {
  void* address;
  uint64_t bytes;
};

// MindSpore keeps an executor for reuse, and points its tensors at new memory with aclSetTensorAddr.
struct aclOpExecutor {
  std::vector<aclTensor> tensors;                           // Inputs, then outputs.
  std::function<std::string(std::vector<aclTensor>&)> run;  // Returns an error, or "".
  uint64_t needed_bytes = 0;                                // Of workspace.
  Workspace workspace = {};                                 // As given for this run.
};

namespace standin {

// Keeps the message for aclGetRecentErrMsg.
aclnnStatus Fail(const std::string& message);
aclnnStatus Plan(const std::vector<const aclTensor*>& tensors, decltype(aclOpExecutor::run) run,
                 uint64_t* workspace_bytes, aclOpExecutor** executor);
aclnnStatus Execute(aclOpExecutor* executor, Workspace workspace = {});

}  // namespace standin
