#include "common/context.h"
#include "common/definition.h"
#include "hc_post/plan.h"

namespace ms_ops {
namespace {

ge::graphStatus Tile(gert::TilingContext* context) {
  const TensorSpec residual = InputOf(context, 1);
  HcPostProblem problem;
  std::string error =
      Describe(InputOf(context, 0), residual, InputOf(context, 2), InputOf(context, 3), &problem);
  if (error.empty()) error = CheckOutputs(context, "hc_post", {{"y", residual.dtype, residual.shape}});
  if (!error.empty()) return Refuse(error);
  return Launch(context, PlanHcPost(problem, ChipOf(context)));
}

void Define(ops::OpDef& op) {
  DeclareTensors(op, {"x", "residual", "post", "comb"}, {"y"},
                 Columns(Product({FloatTypes(), FloatTypes()}), {0, 0, 1, 1, 0}));
  op.SetInferShape(InferShapeLike<1>).SetInferDataType(InferDTypeLike<1>);
  op.AICore().SetTiling(Tile);
}

}  // namespace
}  // namespace ms_ops

namespace ops {

class MsOpsHcPost : public OpDef {
 public:
  explicit MsOpsHcPost(const char* name) : OpDef(name) { ms_ops::Define(*this); }
};

OP_ADD(MsOpsHcPost);

}  // namespace ops
