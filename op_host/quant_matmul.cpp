#include "common/definition.h"
#include "quant_matmul/plan.h"

namespace ops {

class MsOpsQuantMatmul : public OpDef {
 public:
  explicit MsOpsQuantMatmul(const char* name) : OpDef(name) {
    ms_ops::Define<ms_ops::QuantMatmulCall, ms_ops::quant_matmul::Tiling, ms_ops::PlanQuantMatmul>(
        *this, ms_ops::Binaries::kOneForAllDTypes);
  }
};

OP_ADD(MsOpsQuantMatmul);

}  // namespace ops
