// Stand-in for CANN's gert::InferShapeContext.
#pragma once

#include "extended_kernel_context.h"

namespace gert {

class InferShapeContext : public ExtendedKernelContext {
 public:
  using ExtendedKernelContext::ExtendedKernelContext;

  const Shape* GetInputShape(size_t index) const {
    return In(index) ? &In(index)->shape.GetOriginShape() : nullptr;
  }
  const Shape* GetRequiredInputShape(size_t index) const { return GetInputShape(index); }
  Shape* GetOutputShape(size_t index) {
    return Out(index) ? &Out(index)->shape.MutableOriginShape() : nullptr;
  }
};

}  // namespace gert
