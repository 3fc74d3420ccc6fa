#include "common/context.h"
#include "common/definition.h"
#include "dequantize/plan.h"

namespace ms_ops {
namespace {

enum Attribute : size_t { kMode, kConvention, kOutType };

ge::graphStatus Tile(gert::TilingContext* context) {
  const DequantizeOptions options = {static_cast<DequantizeMode>(Attr<int64_t>(context, kMode)),
                                     static_cast<Convention>(Attr<int64_t>(context, kConvention)),
                                     static_cast<DType>(Attr<int64_t>(context, kOutType))};
  const TensorSpec x = InputOf(context, 0);
  DequantizeProblem problem;
  std::string error = Describe(x, InputOf(context, 1), InputOf(context, 2), options, &problem);
  if (error.empty()) error = CheckOutputs(context, "dequantize", {{"y", options.out_type, x.shape}});
  if (!error.empty()) return Refuse(error);
  return Launch(context, PlanDequantize(problem, ChipOf(context)));
}

void Define(ops::OpDef& op) {
  const DTypes codes = {DType::kInt8, DType::kUInt8, DType::kInt32};
  DeclareTensors(op, {"x", "min_range", "max_range"}, {"y"},
                 Product({codes, {DType::kFloat32}, {DType::kFloat32}, FloatTypes()}));
  op.Attr("mode").AttrType(ops::REQUIRED).Int();
  op.Attr("convention").AttrType(ops::REQUIRED).Int();
  op.Attr("out_type").AttrType(ops::REQUIRED).Int();
  op.SetInferShape(InferShapeLike<0>).SetInferDataType(InferDTypeFromAttr<kOutType>);
  op.AICore().SetTiling(Tile);
}

}  // namespace
}  // namespace ms_ops

namespace ops {

class MsOpsDequantize : public OpDef {
 public:
  explicit MsOpsDequantize(const char* name) : OpDef(name) { ms_ops::Define(*this); }
};

OP_ADD(MsOpsDequantize);

}  // namespace ops
