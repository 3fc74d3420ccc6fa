// Lets a kernel pass a call as a function pointer, as in `Apply(dst, src, AscendC::Abs)`.
//
// No real overload has CANN's exact signature: each ends in a SIM_SITE. These take theirs from the pointer's
// type. Their result can be deduced only from that, so a plain call never chooses them.
#pragma once

#include "arithmetic.h"
#include "library/math.h"

namespace AscendC {

#define SIM_ADDRESSABLE(Name, flag)                                            \
  template <typename T, bool option = flag, typename Void, typename... Others> \
  Void Name(const LocalTensor<T>& dst, Others... others) {                     \
    if constexpr (option == flag) {                                            \
      Name<T>(dst, others...);                                                 \
    } else {                                                                   \
      Name<T, option>(dst, others...);                                         \
    }                                                                          \
  }
#define SIM_BASIC(Name) SIM_ADDRESSABLE(Name, true)        // isSetMask
#define SIM_HIGH_LEVEL(Name) SIM_ADDRESSABLE(Name, false)  // isReuseSource

// clang-format off
SIM_BASIC(Add) SIM_BASIC(Sub) SIM_BASIC(Mul) SIM_BASIC(Div) SIM_BASIC(Max) SIM_BASIC(Min) SIM_BASIC(And) SIM_BASIC(Or)
SIM_BASIC(Adds) SIM_BASIC(Muls) SIM_BASIC(Maxs) SIM_BASIC(Mins)
SIM_BASIC(Abs) SIM_BASIC(Exp) SIM_BASIC(Ln) SIM_BASIC(Sqrt) SIM_BASIC(Rsqrt) SIM_BASIC(Reciprocal) SIM_BASIC(Relu)
SIM_HIGH_LEVEL(Sin) SIM_HIGH_LEVEL(Cos) SIM_HIGH_LEVEL(Tan) SIM_HIGH_LEVEL(Sinh) SIM_HIGH_LEVEL(Cosh) SIM_HIGH_LEVEL(Tanh)
SIM_HIGH_LEVEL(Asin) SIM_HIGH_LEVEL(Acos) SIM_HIGH_LEVEL(Atan) SIM_HIGH_LEVEL(Erf) SIM_HIGH_LEVEL(Erfc)
SIM_HIGH_LEVEL(Log) SIM_HIGH_LEVEL(Log2) SIM_HIGH_LEVEL(Log10) SIM_HIGH_LEVEL(Power) SIM_HIGH_LEVEL(Sigmoid) SIM_HIGH_LEVEL(Sign)
// clang-format on

#undef SIM_ADDRESSABLE
#undef SIM_BASIC
#undef SIM_HIGH_LEVEL

}  // namespace AscendC
