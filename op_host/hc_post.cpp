#include "common/definition.h"
#include "hc_post/plan.h"

namespace ops {

class MsOpsHcPost : public OpDef {
 public:
  explicit MsOpsHcPost(const char* name) : OpDef(name) {
    ms_ops::Define<ms_ops::HcPostCall, ms_ops::HcPostTiling, ms_ops::PlanHcPost>(*this);
  }
};

OP_ADD(MsOpsHcPost);

}  // namespace ops
