#include "common/definition.h"
#include "hc_pre/plan.h"

namespace ops {

class MsOpsHcPre : public OpDef {
 public:
  explicit MsOpsHcPre(const char* name) : OpDef(name) {
    ms_ops::Define<ms_ops::HcPreCall, ms_ops::hc_pre::Tiling, ms_ops::PlanHcPre>(
        *this, ms_ops::Binaries::kOneForAllDTypes);
  }
};

OP_ADD(MsOpsHcPre);

}  // namespace ops
