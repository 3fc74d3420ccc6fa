// `dst = a + b` and its kin, which cover the whole of dst, or for a comparison the whole of `a`.
#pragma once

#include "select.h"

namespace sim {

// An operator takes no default argument, so the right operand's conversion notes the caller's place.
template <typename T>
struct RightOperand {
  using Type = RightOperand;
  RightOperand(const AscendC::LocalTensor<T>& tensor, Site site = Site()) : tensor(tensor), site(site) {}

  AscendC::LocalTensor<T> tensor;
  Site site;
};

template <typename T>
struct Expression {
  template <typename U>
  void AssignTo(const AscendC::LocalTensor<U>& dst) const {
    const bool compares = op == Op::kCompare;
    const VectorCall call = BinaryCall(op, right.site, Count(compares ? left.GetSize() : dst.GetSize()), dst,
                                       left, right.tensor, {}, mode);
    compares ? runtime::Compare(call) : runtime::Elementwise(call);
  }

  Op op;
  AscendC::CMPMODE mode;
  AscendC::LocalTensor<T> left;
  RightOperand<T> right;
};

}  // namespace sim

namespace AscendC {

#define SIM_OPERATOR(symbol, Name, mode)                                          \
  template <typename T>                                                           \
  sim::Expression<T> operator symbol(const LocalTensor<T>& left,                  \
                                     typename sim::RightOperand<T>::Type right) { \
    return {sim::Op::k##Name, mode, left, right};                                 \
  }

SIM_OPERATOR(+, Add, {})
SIM_OPERATOR(-, Sub, {})
SIM_OPERATOR(*, Mul, {})
SIM_OPERATOR(/, Div, {})
SIM_OPERATOR(&, And, {})
SIM_OPERATOR(|, Or, {})
SIM_OPERATOR(<, Compare, CMPMODE::LT)
SIM_OPERATOR(>, Compare, CMPMODE::GT)
SIM_OPERATOR(==, Compare, CMPMODE::EQ)
SIM_OPERATOR(<=, Compare, CMPMODE::LE)
SIM_OPERATOR(>=, Compare, CMPMODE::GE)
SIM_OPERATOR(!=, Compare, CMPMODE::NE)
#undef SIM_OPERATOR

}  // namespace AscendC
