#include "common/definition.h"
#include "rowwise/plan.h"
#include "swiglu/shapes.h"

namespace ops {

class MsOpsSwiglu : public OpDef {
 public:
  explicit MsOpsSwiglu(const char* name) : OpDef(name) {
    ms_ops::Define<ms_ops::SwigluCall, ms_ops::rowwise::Tiling, ms_ops::PlanRows<ms_ops::SwigluProblem>>(
        *this, ms_ops::Binaries::kOneForAllDTypes);
  }
};

OP_ADD(MsOpsSwiglu);

}  // namespace ops
