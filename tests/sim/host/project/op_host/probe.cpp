// An operator that the launcher has never heard of, and that misbehaves on request. Then broken OpDefs.
#include "../op_kernel/probe_tiling.h"
#include "register/op_def_registry.h"
#include "tiling/platform/platform_ascendc.h"

namespace {

int64_t FaultOf(const gert::ExtendedKernelContext* context) { return *context->GetAttrs()->GetInt(0); }

ge::graphStatus InferShape(gert::InferShapeContext* context) {
  *context->GetOutputShape(0) = *context->GetInputShape(0);
  return FaultOf(context) == kInferenceRefuses ? ge::GRAPH_FAILED : ge::GRAPH_SUCCESS;
}

ge::graphStatus InferDataType(gert::InferDataTypeContext* context) {
  if (FaultOf(context) == kNoOutputDType) return ge::GRAPH_SUCCESS;
  const bool stray = FaultOf(context) == kOutputDTypeOffTheRows;
  return context->SetOutputDataType(0, stray ? ge::DT_INT16 : context->GetInputDataType(0));
}

ge::graphStatus Tile(gert::TilingContext* context) {
  const platform_ascendc::PlatformAscendC platform(context->GetPlatformInfo());
  ProbeTiling* tiling = context->GetTilingData<ProbeTiling>();
  tiling->count = context->GetInputShape(0)->GetStorageShape().GetShapeSize();
  platform.GetCoreMemSize(platform_ascendc::CoreMemType::UB, tiling->ub_bytes);
  tiling->cores = platform.GetCoreNumAiv();
  tiling->soc_version = static_cast<int32_t>(platform.GetSocVersion());
  tiling->gain = *context->GetAttrs()->GetFloat(1);
  tiling->flag = *context->GetAttrs()->GetBool(2);
  context->GetWorkspaceSizes(1)[0] =
      FaultOf(context) >= kMixedKernelWithoutWorkspace ? 0 : platform.GetLibApiWorkSpaceSize() + 4096;
  context->SetTilingKey(FaultOf(context));
  context->SetBlockDim(FaultOf(context) == kNoBlocks ? 0 : 1);
  return FaultOf(context) == kTilingRefuses ? ge::GRAPH_FAILED : ge::GRAPH_SUCCESS;
}

}  // namespace

namespace ops {

class Probe : public OpDef {
 public:
  explicit Probe(const char* name) : OpDef(name) {
    Input("x").ParamType(REQUIRED).DataType({ge::DT_FLOAT, ge::DT_BF16}).FormatList({ge::FORMAT_ND});
    Input("label").ParamType(REQUIRED).DataTypeList({ge::DT_INT8, ge::DT_INT4}).FormatList({ge::FORMAT_ND});
    Output("y").ParamType(REQUIRED).DataType({ge::DT_FLOAT, ge::DT_BF16}).FormatList({ge::FORMAT_ND});
    Attr("fault").AttrType(REQUIRED).Int();
    Attr("gain").AttrType(REQUIRED).Float();
    Attr("flag").AttrType(REQUIRED).Bool();
    SetInferShape(InferShape).SetInferDataType(InferDataType);
    OpAICoreConfig paired;
    paired.Input("x").DataType({ge::DT_FLOAT, ge::DT_FLOAT16});
    paired.Input("label").DataType({ge::DT_INT8, ge::DT_INT4});
    paired.Output("y").DataType({ge::DT_FLOAT, ge::DT_FLOAT16});
    AICore().SetTiling(Tile).AddConfig("ascend910b").AddConfig("ascend950").AddConfig("ascend310p", paired);
  }
};
OP_ADD(Probe);

struct RaggedRows : Probe {
  explicit RaggedRows(const char* name) : Probe(name) { Output("y").DataType({ge::DT_FLOAT}); }
};
OP_ADD(RaggedRows);

struct StrayConfig : Probe {
  explicit StrayConfig(const char* name) : Probe(name) {
    OpAICoreConfig config;
    config.Input("z").DataType({ge::DT_FLOAT});
    AICore().AddConfig("ascend910_93", config);
  }
};
OP_ADD(StrayConfig);

struct NoTiling : Probe {
  explicit NoTiling(const char* name) : Probe(name) { AICore().SetTiling(nullptr); }
};
OP_ADD(NoTiling);

struct NoKernel : Probe {
  using Probe::Probe;
};
OP_ADD(NoKernel);

}  // namespace ops
