// Reads and writes the contexts that CANN hands to tiling and shape inference.
#pragma once

#include <cstdio>
#include <string>

#include "base/err_msg.h"
#include "chip.h"
#include "dtypes.h"
#include "launch.h"
#include "register/op_def_registry.h"
#include "signature.h"
#include "tiling/platform/platform_ascendc.h"

namespace ms_ops {

inline Chip ChipOf(gert::TilingContext* context) {
  constexpr int64_t kKiB = 1024;
  constexpr int64_t kReservedBytes = 8 * kKiB;  // At the top of UB, for CANN's own calls.
  const platform_ascendc::PlatformAscendC platform(context->GetPlatformInfo());
  uint64_t ub_bytes = 0, l2_bytes = 0;
  platform.GetCoreMemSize(platform_ascendc::CoreMemType::UB, ub_bytes);
  platform.GetCoreMemSize(platform_ascendc::CoreMemType::L2, l2_bytes);
  // CANN's releases disagree on 950's name, so it is told from 910B by its larger UB.
  const bool is_310p = platform.GetSocVersion() == platform_ascendc::SocVersion::ASCEND310P;
  const Family family = is_310p ? Family::k310P : ub_bytes > 192 * kKiB ? Family::k950 : Family::k910B;
  // Some releases report the UB's size with the reserve, and some without.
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

inline TensorSpec InputOf(const gert::InferShapeContext* context, size_t index) {
  return {FromGe(context->GetInputDesc(index)->GetDataType()), FromGert(*context->GetInputShape(index))};
}

inline TensorSpec InputOf(const gert::InferDataTypeContext* context, size_t index) {
  return {FromGe(context->GetInputDataType(index)), {kUnknownRank}};
}

template <typename Context>
struct ContextReader {
  const Context* context;
  size_t inputs, attributes;  // Read so far.

  void Input(const char*, TensorSpec& tensor) { tensor = InputOf(context, inputs++); }
  template <typename T>
  void Attribute(const char*, T& value) {
    value = static_cast<T>(*context->GetAttrs()->template GetAttrPointer<ScalarOf<T>>(attributes++));
  }
};

template <typename Call, typename Context>
Call CallOf(const Context* context) {
  Call call;
  call.Visit(ContextReader<Context>{context, 0, 0});
  return call;
}

// aclGetRecentErrMsg returns the message, and so it reaches the framework's exception.
inline ge::graphStatus Refuse(const std::string& message) {
  auto report = &ge::ReportUserDefinedErrMsg;  // CANN declares it weak.
  if (report == nullptr || report("EU0001", "%s", message.c_str()) != 0) {
    std::fprintf(stderr, "%s\n", message.c_str());
  }
  return ge::GRAPH_FAILED;
}

// aclnn runs no inference: it takes the caller's outputs on trust, and the kernel would overrun a small one.
template <typename Call>
std::string CheckOutputs(const gert::TilingContext* context, const Call& call) {
  Verdict verdict(Call::Name());
  size_t index = 0;
  for (const OutputSpec& needed : call.Outputs()) {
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
  constexpr uint32_t kAllCoresAtOnce = 1;
  if (plan.cores_wait_for_each_other) context->SetScheduleMode(kAllCoresAtOnce);
  context->SetTilingKey(plan.key);
  return context->SetBlockDim(static_cast<uint32_t>(plan.blocks));
}

// Turns a problem into a launch: the Plan<Op> function of <op>/plan.h.
template <typename Call, typename Tiling>
using PlanFunction = Plan<Tiling> (*)(const typename Call::Problem&, const Chip&);

template <typename Call, typename Tiling, PlanFunction<Call, Tiling> kPlan>
ge::graphStatus Tile(gert::TilingContext* context) {
  const Call call = CallOf<Call>(context);
  typename Call::Problem problem;
  std::string error = Describe(call, &problem);
  if (error.empty()) error = CheckOutputs(context, call);
  return error.empty() ? Launch(context, kPlan(problem, ChipOf(context))) : Refuse(error);
}

template <typename Call>
ge::graphStatus InferShape(gert::InferShapeContext* context) {
  size_t index = 0;
  for (const OutputSpec& output : CallOf<Call>(context).Outputs()) {
    gert::Shape* shape = context->GetOutputShape(index++);
    shape->SetDimNum(0);
    for (int64_t extent : output.shape) shape->AppendDim(extent);
  }
  for (size_t input : Call::Updated()) *context->GetOutputShape(index++) = *context->GetInputShape(input);
  return ge::GRAPH_SUCCESS;
}

template <typename Call>
ge::graphStatus InferDType(gert::InferDataTypeContext* context) {
  size_t index = 0;
  for (const OutputSpec& output : CallOf<Call>(context).Outputs()) {
    if (context->SetOutputDataType(index++, ToGe(output.dtype)) != ge::GRAPH_SUCCESS) return ge::GRAPH_FAILED;
  }
  for (size_t input : Call::Updated()) context->SetOutputDataType(index++, context->GetInputDataType(input));
  return ge::GRAPH_SUCCESS;
}

}  // namespace ms_ops
