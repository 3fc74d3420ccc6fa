#include "common/definition.h"
#include "dequantize/plan.h"

namespace ops {

class MsOpsDequantize : public OpDef {
 public:
  explicit MsOpsDequantize(const char* name) : OpDef(name) {
    ms_ops::Define<ms_ops::DequantizeCall, ms_ops::DequantizeTiling, ms_ops::PlanDequantize>(*this);
  }
};

OP_ADD(MsOpsDequantize);

}  // namespace ops
