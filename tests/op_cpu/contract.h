// The contract, one scalar at a time. Each function runs an operator everywhere and holds it to that.
#pragma once

#include "harness.h"

namespace ms_ops::testing {

// `group_ends` is empty without group_index.
void CheckDynamicQuant(const Tensor& x, const Tensor& smooth_scales, const std::vector<int64_t>& group_ends,
                       const DynamicQuantOptions& options);
void CheckDequantize(const Tensor& x, const Tensor& min_range, const Tensor& max_range,
                     const DequantizeOptions& options);
void CheckMaskedScale(const Tensor& x, const Tensor& mask, float scale);
void CheckAntiQuant(const Tensor& x, const Tensor& scale, const Tensor& offset,
                    const AntiQuantOptions& options);
void CheckHcPost(const Tensor& x, const Tensor& residual, const Tensor& post, const Tensor& comb);

}  // namespace ms_ops::testing
