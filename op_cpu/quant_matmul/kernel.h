// y = x times the weight that the codes stand for, plus bias. Every product is an integer one.
#pragma once

#include "op_cpu/quant_matmul/few_rows.h"
#include "op_cpu/quant_matmul/many_rows.h"
#include "op_cpu/quant_matmul/one_row.h"

namespace ms_ops::cpu::MS_OPS_ISA {

template <typename Path>
void RunInParts(const Schedule& schedule, const Product& product) {
  for (int64_t row = 0; row < product.rows; row += Path::kMostRows) {
    Path::Run(schedule, product.Rows(row, Smaller<int64_t>(Path::kMostRows, product.rows - row)));
  }
}

template <typename Dots>
void MultiplyWith(const Schedule& schedule, const Product& product) {
  if constexpr (Dots::kCodeType == DType::kInt4) {
    if (OneRow<Dots>::Suits(product)) return OneRow<Dots>::Run(schedule, product);
  }
  // With fewer rows than this, too many lanes of ManyRows would be idle.
  const bool is_few = product.rows <= Larger(FewRows<Dots>::kMostRows, kLanes / 2);
  (is_few && FewRows<Dots>::Suits(product.p) ? RunInParts<FewRows<Dots>>
                                             : RunInParts<ManyRows<Dots>>)(schedule, product);
}

inline void WriteBias(const Schedule&, const Product& product) {
  const Product::Sums zeros = {};
  const double one = 1;
  for (int64_t row = 0; row < product.rows; ++row) {
    for (int64_t first = 0; first < product.p.channels; first += Product::kMostChannels) {
      product.Rows(row, 1).Write(&zeros, &one, first,
                                 Smaller<int64_t>(Product::kMostChannels, product.p.channels - first));
    }
  }
}

inline void QuantMatmul(const Schedule& schedule, const QuantMatmulProblem& p, const void* x,
                        const void* weight, const void* scale, const void* offset, const void* bias,
                        const float* token_scale, const void* group_index, const float* smooth_scales,
                        void* y) {
  const auto multiply = WithConstant<DType::kInt8, DType::kInt4>(p.code_type, [&](auto code) {
    return p.HasInt8Rows() ? &MultiplyWith<Int8Dots<code>> : &MultiplyWith<ShortDots<code>>;
  });
  ForEachExpert(WholeProduct(p, x, weight, scale, offset, bias, token_scale, smooth_scales, y), group_index,
                [&](const Product& product) { (p.depth == 0 ? WriteBias : multiply)(schedule, product); });
}

}  // namespace ms_ops::cpu::MS_OPS_ISA
