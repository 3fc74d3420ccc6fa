#include "common/context.h"
#include "common/definition.h"
#include "dynamic_quant/plan.h"

namespace ms_ops {
namespace {

template <typename Context>
DynamicQuantOptions OptionsOf(const Context* context) {
  return {Attr<bool>(context, 0),
          Attr<bool>(context, 1),
          static_cast<DType>(Attr<int64_t>(context, 2)),
          Attr<bool>(context, 3),
          static_cast<QuantMode>(Attr<int64_t>(context, 4)),
          Attr<float>(context, 5)};
}

ge::graphStatus Tile(gert::TilingContext* context) {
  const DynamicQuantOptions options = OptionsOf(context);
  const TensorSpec x = InputOf(context, 0);
  DynamicQuantProblem problem;
  std::string error = Describe(x, InputOf(context, 1), InputOf(context, 2), options, &problem);
  if (error.empty()) {
    const Shape codes = DynamicQuantCodeShape(x.shape, options.code_type);
    const Shape scales = QuantScaleShape(x.shape, options.mode);
    error = CheckOutputs(context, "dynamic_quant",
                         {{"y", DynamicQuantStorageType(options.code_type), codes},
                          {"scale", DType::kFloat32, scales},
                          {"offset", DType::kFloat32, scales}});
  }
  if (!error.empty()) return Refuse(error);
  const Plan<dynamic_quant::Tiling> plan = PlanDynamicQuant(problem, ChipOf(context));
  // Cores that wait for each other could deadlock with another stream's unless they all start together.
  constexpr uint32_t kAllCoresAtOnce = 1;
  if (plan.tiling.team_size > 1) context->SetScheduleMode(kAllCoresAtOnce);
  return Launch(context, plan);
}

ge::graphStatus InferShape(gert::InferShapeContext* context) {
  const DynamicQuantOptions options = OptionsOf(context);
  const Shape x = InputShapeOf(context, 0);
  SetOutputShape(context, 0, DynamicQuantCodeShape(x, options.code_type));
  SetOutputShape(context, 1, QuantScaleShape(x, options.mode));
  return SetOutputShape(context, 2, QuantScaleShape(x, options.mode));
}

ge::graphStatus InferDType(gert::InferDataTypeContext* context) {
  context->SetOutputDataType(0, ToGe(DynamicQuantStorageType(OptionsOf(context).code_type)));
  context->SetOutputDataType(1, ge::DT_FLOAT);
  return context->SetOutputDataType(2, ge::DT_FLOAT);
}

void Define(ops::OpDef& op) {
  const DTypes indices = {DType::kInt32, DType::kInt64};
  const DTypes codes = {DType::kInt8, DType::kFloat8E4M3, DType::kFloat8E5M2, DType::kHiFloat8};
  DeclareTensors(op, {"x", "smooth_scales", "group_index"}, {"y", "scale", "offset"},
                 Product({FloatTypes(), FloatTypes(), indices, codes, {DType::kFloat32}, {DType::kFloat32}}));
  op.Attr("has_smooth").AttrType(ops::REQUIRED).Bool();
  op.Attr("has_group").AttrType(ops::REQUIRED).Bool();
  op.Attr("code_type").AttrType(ops::REQUIRED).Int();
  op.Attr("symmetric").AttrType(ops::REQUIRED).Bool();
  op.Attr("mode").AttrType(ops::REQUIRED).Int();
  op.Attr("dtype_max").AttrType(ops::REQUIRED).Float();
  op.SetInferShape(InferShape).SetInferDataType(InferDType);
  op.AICore().SetTiling(Tile);
}

}  // namespace
}  // namespace ms_ops

namespace ops {

class MsOpsDynamicQuant : public OpDef {
 public:
  explicit MsOpsDynamicQuant(const char* name) : OpDef(name) { ms_ops::Define(*this); }
};

OP_ADD(MsOpsDynamicQuant);

}  // namespace ops
