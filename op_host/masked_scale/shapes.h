// The shape rules of masked_scale. y has the shape and dtype of x.
#ifndef MS_OPS_OP_HOST_MASKED_SCALE_SHAPES_H_
#define MS_OPS_OP_HOST_MASKED_SCALE_SHAPES_H_

#include "../common/shape.h"

namespace ms_ops {

struct MaskedScaleProblem {
  DType x_type, mask_type;
  int64_t count;
  float scale;
};

inline std::string Describe(const TensorSpec& x, const TensorSpec& mask, float scale,
                            MaskedScaleProblem* problem) {
  Verdict verdict("masked_scale");
  verdict.NeedFloat("x", x);
  verdict.NeedDType(
      "mask", mask,
      {DType::kBool, DType::kUInt8, DType::kInt8, DType::kFloat16, DType::kBFloat16, DType::kFloat32});
  verdict.NeedRank("x", x, 0);
  verdict.NeedShape("mask", mask, x.shape, "the shape of x");
  *problem = {x.dtype, mask.dtype, CountOf(x.shape), scale};
  return verdict.Error();
}

}  // namespace ms_ops

#endif  // MS_OPS_OP_HOST_MASKED_SCALE_SHAPES_H_
