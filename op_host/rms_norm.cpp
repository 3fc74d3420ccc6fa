#include "common/definition.h"
#include "rms_norm/shapes.h"
#include "rowwise/plan.h"

namespace ops {

class MsOpsRmsNorm : public OpDef {
 public:
  explicit MsOpsRmsNorm(const char* name) : OpDef(name) {
    ms_ops::Define<ms_ops::RmsNormCall, ms_ops::rowwise::Tiling, ms_ops::PlanRows<ms_ops::RmsNormProblem>>(
        *this, ms_ops::Binaries::kOneForAllDTypes);
  }
};

OP_ADD(MsOpsRmsNorm);

}  // namespace ops
