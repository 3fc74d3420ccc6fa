// Checks that dequantize's ranges broadcast, and reduces a call to a flat problem.
#pragma once

#include "../../op_kernel/dequantize/tiling.h"
#include "signature.h"

namespace ms_ops {

// x as `rank` axes, outermost first, after dropping axes of 1 and merging neighbours that broadcast alike.
// A range's stride, in elements, is 0 along an axis that it is broadcast over; on the last it is 0 or 1.
struct DequantizeProblem {
  DType x_type, out_type;
  DequantizeMode mode;
  Convention convention;
  int64_t count;
  int rank;  // At least 1.
  int64_t extent[kMaxRank];
  int64_t min_stride[kMaxRank];
  int64_t max_stride[kMaxRank];
};

constexpr DequantizeRule RuleOf(DType x_type, DequantizeMode mode, Convention convention) {
  using Rule = DequantizeRule;
  using Mode = DequantizeMode;
  return mode == Mode::kMinCombined                                         ? Rule::kFromMin
         : mode == Mode::kMinFirst && convention == Convention::kTensorFlow ? Rule::kWholeBase
         : mode == Mode::kMinFirst ? (x_type == DType::kInt32 ? Rule::kFromMin : Rule::kWholeShift)
         : convention == Convention::kTensorFlow && x_type != DType::kUInt8 ? Rule::kScaledToEither
                                                                            : Rule::kScaledToMax;
}

namespace dequantize_rules {

// The stride of `range` along each axis of `shape`, which it is aligned with at the end.
inline Shape BroadcastStrides(const char* name, const TensorSpec& range, const TensorSpec& x,
                              const Shape& shape, Verdict* verdict) {
  Shape strides(shape.size(), 0);
  bool fits = range.shape.size() <= shape.size();
  int64_t stride = 1;
  for (int place = 1; fits && place <= range.Rank(); ++place) {
    const int64_t extent = range.FromEnd(place);
    fits = extent == 1 || extent == shape[shape.size() - place];
    if (extent != 1) strides[shape.size() - place] = stride;
    stride *= extent;
  }
  if (!fits) verdict->RefuseShape(name, range, "broadcast to " + ToString(x.shape) + ", the shape of x");
  return strides;
}

}  // namespace dequantize_rules

inline std::string Describe(const DequantizeCall& call, DequantizeProblem* problem) {
  const TensorSpec& x = call.x;
  Verdict verdict = call.Check();
  const Shape shape = x.shape.empty() ? Shape{1} : x.shape;
  const Shape min_strides =
      dequantize_rules::BroadcastStrides("min_range", call.min_range, x, shape, &verdict);
  const Shape max_strides =
      dequantize_rules::BroadcastStrides("max_range", call.max_range, x, shape, &verdict);
  if (verdict.Failed()) return verdict.Error();

  DequantizeProblem& p = *problem;
  p = DequantizeProblem();
  p.x_type = x.dtype;
  p.out_type = call.options.out_type;
  p.mode = call.options.mode;
  p.convention = call.options.convention;
  p.count = CountOf(shape);
  for (size_t axis = 0; axis < shape.size() && p.count > 0; ++axis) {
    if (shape[axis] == 1) continue;
    const bool merges = p.rank > 0 && p.min_stride[p.rank - 1] == min_strides[axis] * shape[axis] &&
                        p.max_stride[p.rank - 1] == max_strides[axis] * shape[axis];
    if (!merges) p.extent[p.rank++] = 1;
    p.extent[p.rank - 1] *= shape[axis];
    p.min_stride[p.rank - 1] = min_strides[axis];
    p.max_stride[p.rank - 1] = max_strides[axis];
  }
  if (p.rank == 0) p.extent[p.rank++] = p.count;
  return "";
}

}  // namespace ms_ops
