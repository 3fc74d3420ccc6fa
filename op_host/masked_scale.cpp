#include "common/definition.h"
#include "masked_scale/plan.h"

namespace ops {

class MsOpsMaskedScale : public OpDef {
 public:
  explicit MsOpsMaskedScale(const char* name) : OpDef(name) {
    ms_ops::Define<ms_ops::MaskedScaleCall, ms_ops::MaskedScaleTiling, ms_ops::PlanMaskedScale>(*this);
  }
};

OP_ADD(MsOpsMaskedScale);

}  // namespace ops
