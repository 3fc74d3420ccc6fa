// Each operator's entry: it checks a launch against the shape rules, then runs it.
#include "op_cpu/kernels.h"
#include "op_cpu/mindspore/aot.h"

namespace ms_ops::aot {
namespace {

void RunDynamicQuant(const Launch& launch) {
  enum {
    kX,
    kSmooth,
    kGroup,
    kHasSmooth,
    kHasGroup,
    kCodeType,
    kSymmetric,
    kMode,
    kDTypeMax,
    kY,
    kScale,
    kOffset
  };
  const DynamicQuantOptions options = {launch.Scalar<bool>(kHasSmooth), launch.Scalar<bool>(kHasGroup),
                                       launch.Choice<DType>(kCodeType), launch.Scalar<bool>(kSymmetric),
                                       launch.Choice<QuantMode>(kMode), launch.Scalar<float>(kDTypeMax)};
  void* const* data = launch.data;
  DynamicQuantProblem problem;
  std::string error = Describe(launch.Spec(kX), launch.Spec(kSmooth), launch.Spec(kGroup), options, &problem);
  if (error.empty() && problem.has_group) {
    error = problem.group_type == DType::kInt32
                ? CheckGroupIndex(static_cast<int32_t*>(data[kGroup]), problem)
                : CheckGroupIndex(static_cast<int64_t*>(data[kGroup]), problem);
  }
  if (!launch.IsForCpu(error)) return;
  cpu::DynamicQuant(problem, data[kX], data[kSmooth], data[kGroup], data[kY],
                    static_cast<float*>(data[kScale]), static_cast<float*>(data[kOffset]));
}

std::vector<Shape> InferDynamicQuant(Shapes inputs, Attributes* attributes) {
  const Shape scale = QuantScaleShape(inputs[0], static_cast<QuantMode>(attributes->Int("ms_ops_mode")));
  return {DynamicQuantCodeShape(inputs[0], static_cast<DType>(attributes->Int("ms_ops_code_type"))), scale,
          scale};
}

void RunDequantize(const Launch& launch) {
  enum { kX, kMinRange, kMaxRange, kMode, kConvention, kOutType, kY };
  const DequantizeOptions options = {launch.Choice<DequantizeMode>(kMode),
                                     launch.Choice<Convention>(kConvention), launch.Choice<DType>(kOutType)};
  void* const* data = launch.data;
  DequantizeProblem problem;
  const std::string error =
      Describe(launch.Spec(kX), launch.Spec(kMinRange), launch.Spec(kMaxRange), options, &problem);
  if (!launch.IsForCpu(error)) return;
  cpu::Dequantize(problem, data[kX], static_cast<float*>(data[kMinRange]),
                  static_cast<float*>(data[kMaxRange]), data[kY]);
}

void RunMaskedScale(const Launch& launch) {
  enum { kX, kMask, kScale, kY };
  MaskedScaleProblem problem;
  const std::string error =
      Describe(launch.Spec(kX), launch.Spec(kMask), launch.Scalar<float>(kScale), &problem);
  if (launch.IsForCpu(error)) cpu::MaskedScale(problem, launch.data[kX], launch.data[kMask], launch.data[kY]);
}

void RunAntiQuant(const Launch& launch) {
  enum { kX, kScale, kOffset, kHasOffset, kTranspose, kGroupSize, kInt4, kOutType, kInverts, kY };
  const AntiQuantOptions options = {launch.Scalar<bool>(kHasOffset),    launch.Scalar<bool>(kTranspose),
                                    launch.Scalar<int64_t>(kGroupSize), launch.Scalar<bool>(kInt4),
                                    launch.Choice<DType>(kOutType),     launch.Scalar<int64_t>(kInverts)};
  void* const* data = launch.data;
  AntiQuantProblem problem;
  const std::string error =
      Describe(launch.Spec(kX), launch.Spec(kScale), launch.Spec(kOffset), options, &problem);
  if (launch.IsForCpu(error)) cpu::AntiQuant(problem, data[kX], data[kScale], data[kOffset], data[kY]);
}

Shape InferAntiQuant(Shapes inputs, Attributes* attributes) {
  return AntiQuantValueShape(inputs[0], static_cast<DType>(attributes->Int("ms_ops_container")),
                             attributes->Int("ms_ops_int4") != 0);
}

void RunHcPost(const Launch& launch) {
  enum { kX, kResidual, kPost, kComb, kY };
  void* const* data = launch.data;
  HcPostProblem problem;
  const std::string error =
      Describe(launch.Spec(kX), launch.Spec(kResidual), launch.Spec(kPost), launch.Spec(kComb), &problem);
  if (launch.IsForCpu(error))
    cpu::HcPost(problem, data[kX], data[kResidual], data[kPost], data[kComb], data[kY]);
}

template <int kInput>
Shape SameAsInput(Shapes inputs, Attributes*) {
  return inputs[kInput];
}

}  // namespace

MS_OPS_EXPORT_OPERATOR(MsOpsDynamicQuant, RunDynamicQuant, InferDynamicQuant)
MS_OPS_EXPORT_OPERATOR(MsOpsDequantize, RunDequantize, SameAsInput<0>)
MS_OPS_EXPORT_OPERATOR(MsOpsMaskedScale, RunMaskedScale, SameAsInput<0>)
MS_OPS_EXPORT_OPERATOR(MsOpsAntiQuant, RunAntiQuant, InferAntiQuant)
MS_OPS_EXPORT_OPERATOR(MsOpsHcPost, RunHcPost, SameAsInput<1>)

}  // namespace ms_ops::aot
