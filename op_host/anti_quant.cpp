#include "anti_quant/plan.h"
#include "common/context.h"
#include "common/definition.h"

namespace ms_ops {
namespace {

enum Attribute : size_t { kHasOffset, kTranspose, kGroupSize, kInt4, kOutType, kInverts };

ge::graphStatus Tile(gert::TilingContext* context) {
  const AntiQuantOptions options = {Attr<bool>(context, kHasOffset),
                                    Attr<bool>(context, kTranspose),
                                    Attr<int64_t>(context, kGroupSize),
                                    Attr<bool>(context, kInt4),
                                    static_cast<DType>(Attr<int64_t>(context, kOutType)),
                                    Attr<int64_t>(context, kInverts)};
  const TensorSpec x = InputOf(context, 0);
  const Shape values = AntiQuantValueShape(x.shape, x.dtype, options.int4);
  AntiQuantProblem problem;
  std::string error = Describe(x, InputOf(context, 1), InputOf(context, 2), options, &problem);
  if (error.empty()) error = CheckOutputs(context, "anti_quant", {{"y", options.out_type, values}});
  if (!error.empty()) return Refuse(error);
  return Launch(context, PlanAntiQuant(problem, ChipOf(context)));
}

ge::graphStatus InferShape(gert::InferShapeContext* context) {
  const DType container = FromGe(context->GetInputDesc(0)->GetDataType());
  return SetOutputShape(context, 0,
                        AntiQuantValueShape(InputShapeOf(context, 0), container, Attr<bool>(context, kInt4)));
}

void Define(ops::OpDef& op) {
  const DTypes containers = {DType::kInt8,       DType::kInt32,      DType::kInt4,
                             DType::kFloat8E4M3, DType::kFloat8E5M2, DType::kHiFloat8};
  DeclareTensors(op, {"x", "scale", "offset"}, {"y"},
                 Columns(Product({containers, FloatTypes(), FloatTypes()}), {0, 1, 1, 2}));
  op.Attr("has_offset").AttrType(ops::REQUIRED).Bool();
  op.Attr("transpose").AttrType(ops::REQUIRED).Bool();
  op.Attr("group_size").AttrType(ops::REQUIRED).Int();
  op.Attr("int4").AttrType(ops::REQUIRED).Bool();
  op.Attr("out_type").AttrType(ops::REQUIRED).Int();
  op.Attr("inverts").AttrType(ops::REQUIRED).Int();
  op.SetInferShape(InferShape).SetInferDataType(InferDTypeFromAttr<kOutType>);
  op.AICore().SetTiling(Tile);
}

}  // namespace
}  // namespace ms_ops

namespace ops {

class MsOpsAntiQuant : public OpDef {
 public:
  explicit MsOpsAntiQuant(const char* name) : OpDef(name) { ms_ops::Define(*this); }
};

OP_ADD(MsOpsAntiQuant);

}  // namespace ops
