#include "anti_quant/plan.h"
#include "common/definition.h"

namespace ops {

class MsOpsAntiQuant : public OpDef {
 public:
  explicit MsOpsAntiQuant(const char* name) : OpDef(name) {
    ms_ops::Define<ms_ops::AntiQuantCall, ms_ops::AntiQuantTiling, ms_ops::PlanAntiQuant>(*this);
  }
};

OP_ADD(MsOpsAntiQuant);

}  // namespace ops
