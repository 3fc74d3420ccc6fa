// Stand-in for CANN's gert::InferDataTypeContext.
#pragma once

#include "extended_kernel_context.h"

namespace gert {

class InferDataTypeContext : public ExtendedKernelContext {
 public:
  using ExtendedKernelContext::ExtendedKernelContext;

  ge::DataType GetInputDataType(size_t index) const { return TypeOf(In(index)); }
  ge::DataType GetRequiredInputDataType(size_t index) const { return TypeOf(In(index)); }
  ge::DataType GetOutputDataType(size_t index) const { return TypeOf(Out(index)); }
  ge::graphStatus SetOutputDataType(size_t index, ge::DataType type) {
    if (!Out(index)) return ge::GRAPH_FAILED;
    Out(index)->desc.SetDataType(type);
    return ge::GRAPH_SUCCESS;
  }

 private:
  static ge::DataType TypeOf(const NodeTensor* tensor) {
    return tensor ? tensor->desc.GetDataType() : ge::DT_UNDEFINED;
  }
};

}  // namespace gert
