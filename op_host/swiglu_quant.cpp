#include "common/definition.h"
#include "rowwise/plan.h"
#include "swiglu_quant/shapes.h"

namespace ops {

class MsOpsSwigluQuant : public OpDef {
 public:
  explicit MsOpsSwigluQuant(const char* name) : OpDef(name) {
    ms_ops::Define<ms_ops::SwigluQuantCall, ms_ops::rowwise::Tiling,
                   ms_ops::PlanRows<ms_ops::SwigluQuantProblem>>(*this, ms_ops::Binaries::kOneForAllDTypes);
  }
};

OP_ADD(MsOpsSwigluQuant);

}  // namespace ops
