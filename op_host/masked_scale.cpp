#include "common/context.h"
#include "common/definition.h"
#include "masked_scale/plan.h"

namespace ms_ops {
namespace {

ge::graphStatus Tile(gert::TilingContext* context) {
  const TensorSpec x = InputOf(context, 0);
  MaskedScaleProblem problem;
  std::string error = Describe(x, InputOf(context, 1), Attr<float>(context, 0), &problem);
  if (error.empty()) error = CheckOutputs(context, "masked_scale", {{"y", x.dtype, x.shape}});
  if (!error.empty()) return Refuse(error);
  return Launch(context, PlanMaskedScale(problem, ChipOf(context)));
}

void Define(ops::OpDef& op) {
  const DTypes masks = {DType::kBool,    DType::kUInt8,    DType::kInt8,
                        DType::kFloat16, DType::kBFloat16, DType::kFloat32};
  DeclareTensors(op, {"x", "mask"}, {"y"}, Columns(Product({FloatTypes(), masks}), {0, 1, 0}));
  op.Attr("scale").AttrType(ops::REQUIRED).Float();
  op.SetInferShape(InferShapeLike<0>).SetInferDataType(InferDTypeLike<0>);
  op.AICore().SetTiling(Tile);
}

}  // namespace
}  // namespace ms_ops

namespace ops {

class MsOpsMaskedScale : public OpDef {
 public:
  explicit MsOpsMaskedScale(const char* name) : OpDef(name) { ms_ops::Define(*this); }
};

OP_ADD(MsOpsMaskedScale);

}  // namespace ops
