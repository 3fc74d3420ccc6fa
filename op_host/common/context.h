// Reads and writes the contexts that CANN hands to tiling and shape inference.
#ifndef MS_OPS_OP_HOST_COMMON_CONTEXT_H_
#define MS_OPS_OP_HOST_COMMON_CONTEXT_H_

#include <cstdio>
#include <initializer_list>
#include <string>

#include "base/err_msg.h"
#include "chip.h"
#include "dtypes.h"
#include "launch.h"
#include "register/op_def_registry.h"
#include "shape.h"
#include "tiling/platform/platform_ascendc.h"

namespace ms_ops {

inline Chip ChipOf(gert::TilingContext* context) {
  constexpr int64_t kKiB = 1024;
  constexpr int64_t kReservedBytes = 8 * kKiB;  // At the top of UB, for CANN's own calls.
  const platform_ascendc::PlatformAscendC platform(context->GetPlatformInfo());
  uint64_t ub_bytes = 0, l2_bytes = 0;
  platform.GetCoreMemSize(platform_ascendc::CoreMemType::UB, ub_bytes);
  platform.GetCoreMemSize(platform_ascendc::CoreMemType::L2, l2_bytes);
  // CANN's releases disagree on 950's name, so its larger UB tells it from 910B. Some count the reserve in
  // UB.
  const bool is_310p = platform.GetSocVersion() == platform_ascendc::SocVersion::ASCEND310P;
  const Family family = is_310p ? Family::k310P : ub_bytes > 192 * kKiB ? Family::k950 : Family::k910B;
  const int64_t whole_ub = (family == Family::k910B ? 192 : 256) * kKiB;
  return {family, platform.GetCoreNumAiv(),
          Smaller(static_cast<int64_t>(ub_bytes), whole_ub - kReservedBytes), static_cast<int64_t>(l2_bytes)};
}

inline Shape FromGert(const gert::Shape& shape) {
  Shape result;
  for (size_t axis = 0; axis < shape.GetDimNum(); ++axis) result.push_back(shape.GetDim(axis));
  return result;
}

inline TensorSpec InputOf(const gert::TilingContext* context, size_t index) {
  return {FromGe(context->GetInputDesc(index)->GetDataType()),
          FromGert(context->GetInputShape(index)->GetStorageShape())};
}

// T is bool, int64_t or float.
template <typename T, typename Context>
T Attr(const Context* context, size_t index) {
  return *context->GetAttrs()->template GetAttrPointer<T>(index);
}

// aclGetRecentErrMsg returns the message, and so it reaches the framework's exception.
inline ge::graphStatus Refuse(const std::string& message) {
  auto report = &ge::ReportUserDefinedErrMsg;  // CANN declares it weak.
  if (report == nullptr || report("EU0001", "%s", message.c_str()) != 0) {
    std::fprintf(stderr, "%s\n", message.c_str());
  }
  return ge::GRAPH_FAILED;
}

struct NeededOutput {
  const char* name;
  DType dtype;
  Shape shape;
};

// aclnn runs no inference: it takes the caller's outputs on trust, and the kernel would overrun a small one.
inline std::string CheckOutputs(const gert::TilingContext* context, const char* op,
                                std::initializer_list<NeededOutput> outputs) {
  Verdict verdict(op);
  size_t index = 0;
  for (const NeededOutput& needed : outputs) {
    const TensorSpec given = {FromGe(context->GetOutputDesc(index)->GetDataType()),
                              FromGert(context->GetOutputShape(index)->GetStorageShape())};
    verdict.NeedDType(needed.name, given, {needed.dtype});
    // Only the size matters, and a runtime may turn a scalar into [1].
    if (CountOf(given.shape) != CountOf(needed.shape)) {
      verdict.NeedShape(needed.name, given, needed.shape, "to hold the result");
    }
    ++index;
  }
  return verdict.Error();
}

template <typename Tiling>
ge::graphStatus Launch(gert::TilingContext* context, const Plan<Tiling>& plan) {
  Tiling* tiling = context->GetTilingData<Tiling>();
  size_t* workspace = context->GetWorkspaceSizes(1);
  if (tiling == nullptr || workspace == nullptr) {
    return Refuse(context->GetNodeType() + std::string(": CANN left no room for the tiling data"));
  }
  *tiling = plan.tiling;
  const platform_ascendc::PlatformAscendC platform(context->GetPlatformInfo());
  *workspace = plan.workspace_bytes > 0 ? platform.GetLibApiWorkSpaceSize() + plan.workspace_bytes : 0;
  context->SetTilingKey(plan.key);
  return context->SetBlockDim(static_cast<uint32_t>(plan.blocks));
}

inline Shape InputShapeOf(const gert::InferShapeContext* context, size_t index) {
  return FromGert(*context->GetInputShape(index));
}

inline ge::graphStatus SetOutputShape(gert::InferShapeContext* context, size_t index, const Shape& shape) {
  gert::Shape* output = context->GetOutputShape(index);
  output->SetDimNum(0);
  for (int64_t extent : shape) output->AppendDim(extent);
  return ge::GRAPH_SUCCESS;
}

// Inference for an operator whose one output is like its input `kInput`.
template <size_t kInput>
ge::graphStatus InferShapeLike(gert::InferShapeContext* context) {
  return SetOutputShape(context, 0, InputShapeOf(context, kInput));
}

template <size_t kInput>
ge::graphStatus InferDTypeLike(gert::InferDataTypeContext* context) {
  return context->SetOutputDataType(0, context->GetInputDataType(kInput));
}

// For an output whose DType is attribute `kAttribute`.
template <size_t kAttribute>
ge::graphStatus InferDTypeFromAttr(gert::InferDataTypeContext* context) {
  return context->SetOutputDataType(0, ToGe(static_cast<DType>(Attr<int64_t>(context, kAttribute))));
}

}  // namespace ms_ops

#endif  // MS_OPS_OP_HOST_COMMON_CONTEXT_H_
