#include "common/definition.h"
#include "dynamic_quant/plan.h"

namespace ops {

class MsOpsDynamicQuant : public OpDef {
 public:
  explicit MsOpsDynamicQuant(const char* name) : OpDef(name) {
    ms_ops::Define<ms_ops::DynamicQuantCall, ms_ops::dynamic_quant::Tiling, ms_ops::PlanDynamicQuant>(*this);
  }
};

OP_ADD(MsOpsDynamicQuant);

}  // namespace ops
