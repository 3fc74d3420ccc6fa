// Stand-in for what CANN's inference and tiling contexts share: an operator's tensors and attributes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "../../graph/types.h"
#include "shape.h"

namespace gert {

class CompileTimeTensorDesc {
 public:
  ge::DataType GetDataType() const { return type_; }
  void SetDataType(ge::DataType type) { type_ = type; }
  ge::Format GetOriginFormat() const { return ge::FORMAT_ND; }
  ge::Format GetStorageFormat() const { return ge::FORMAT_ND; }

 private:
  ge::DataType type_ = ge::DT_UNDEFINED;
};

}  // namespace gert

namespace sim {
namespace host {

struct NodeTensor {
  gert::StorageShape shape;
  gert::CompileTimeTensorDesc desc;
};

// Like CANN, the contexts hand out an attribute's bytes without looking at the type asked for.
union AttrValue {
  int64_t as_int;
  float as_float;
  bool as_bool;
};

// One call of an operator. The launcher fills it, and the contexts are views of it.
struct Node {
  const char* type;
  std::vector<NodeTensor> inputs;
  std::vector<NodeTensor> outputs;
  std::vector<AttrValue> attrs;
};

}  // namespace host
}  // namespace sim

namespace gert {

class RuntimeAttrs {
 public:
  explicit RuntimeAttrs(const sim::host::Node& node) : values_(node.attrs) {}

  size_t GetAttrNum() const { return values_.size(); }
  template <typename T>
  const T* GetAttrPointer(size_t index) const {
    return index < values_.size() ? reinterpret_cast<const T*>(&values_[index]) : nullptr;
  }
  const int64_t* GetInt(size_t index) const { return GetAttrPointer<int64_t>(index); }
  const float* GetFloat(size_t index) const { return GetAttrPointer<float>(index); }
  const bool* GetBool(size_t index) const { return GetAttrPointer<bool>(index); }

 private:
  const std::vector<sim::host::AttrValue>& values_;
};

// An index past the last tensor or attribute gives null.
class ExtendedKernelContext {
 public:
  explicit ExtendedKernelContext(sim::host::Node& node) : node_(node), attrs_(node) {}

  const ge::char_t* GetNodeType() const { return node_.type; }
  const ge::char_t* GetNodeName() const { return node_.type; }
  size_t GetComputeNodeInputNum() const { return node_.inputs.size(); }
  size_t GetComputeNodeOutputNum() const { return node_.outputs.size(); }
  const RuntimeAttrs* GetAttrs() const { return &attrs_; }

  const CompileTimeTensorDesc* GetInputDesc(size_t index) const {
    return In(index) ? &In(index)->desc : nullptr;
  }
  const CompileTimeTensorDesc* GetRequiredInputDesc(size_t index) const { return GetInputDesc(index); }
  const CompileTimeTensorDesc* GetOutputDesc(size_t index) const {
    return Out(index) ? &Out(index)->desc : nullptr;
  }

 protected:
  using NodeTensor = sim::host::NodeTensor;
  const NodeTensor* In(size_t index) const {
    return index < node_.inputs.size() ? &node_.inputs[index] : nullptr;
  }
  NodeTensor* Out(size_t index) const {
    return index < node_.outputs.size() ? &node_.outputs[index] : nullptr;
  }

 private:
  sim::host::Node& node_;
  RuntimeAttrs attrs_;
};

}  // namespace gert
