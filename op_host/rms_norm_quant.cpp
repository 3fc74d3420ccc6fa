#include "common/definition.h"
#include "rms_norm_quant/shapes.h"
#include "rowwise/plan.h"

namespace ops {

class MsOpsRmsNormQuant : public OpDef {
 public:
  explicit MsOpsRmsNormQuant(const char* name) : OpDef(name) {
    ms_ops::Define<ms_ops::RmsNormQuantCall, ms_ops::rowwise::Tiling,
                   ms_ops::PlanRows<ms_ops::RmsNormQuantProblem>>(*this, ms_ops::Binaries::kOneForAllDTypes);
  }
};

OP_ADD(MsOpsRmsNormQuant);

}  // namespace ops
