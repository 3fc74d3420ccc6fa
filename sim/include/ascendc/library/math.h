// The high-level calls that compute each element by a formula.
#pragma once

#include "operands.h"

namespace sim {

// What may follow the operands: a temporary buffer, a count, both or neither.
struct Rest {
  template <typename Count, typename = std::enable_if_t<std::is_convertible_v<Count, uint32_t>>>
  Rest(Count count) : count(static_cast<uint32_t>(count)) {}
  Rest(const AscendC::LocalTensor<uint8_t>& buffer) : scratch(buffer) {}
  Rest() {}

  Scratch scratch;
  int64_t count = -1;
};

template <typename T>
void Formula(const char* name, Site site, const AscendC::LocalTensor<T>& dst, Rest first, Rest second, Term a,
             Term b = {}, Term c = {}) {
  const UbRef source = (a.kind == Term::kTensor ? a : b).operand.ref;
  const int64_t whole = (source.end - source.address) * 8 / BitsOf(a.operand.type);
  const int64_t count = second.count >= 0 ? second.count : first.count >= 0 ? first.count : whole;
  runtime::ApplyFormula({name, site, Count(count), Strided(dst), {a, b, c}, first.scratch});
}

}  // namespace sim

namespace AscendC {

// A config chooses among CANN's approximations. The simulator gives the function's own value for all.
#define SIM_ALGORITHMS(Name, initial, ...) \
  enum class Name##Algo{__VA_ARGS__};      \
  struct Name##Config {                    \
    Name##Algo algo{};                     \
  };                                       \
  inline constexpr Name##Config initial{};
SIM_ALGORITHMS(Atan, defaultAtanConfig, TAYLOR_EXPANSION, POLYNOMIAL_APPROXIMATION)
SIM_ALGORITHMS(Cos, defaultCosConfig, POLYNOMIAL_APPROXIMATION, RADIAN_REDUCTION)
SIM_ALGORITHMS(Erf, defaultErfConfig, PADE_APPROXIMATION, SUBSECTION_POLYNOMIAL_APPROXIMATION)
SIM_ALGORITHMS(Power, defaultPowerConfig, INTRINSIC, DOUBLE_FLOAT_TECH)
SIM_ALGORITHMS(Sin, defaultSinConfig, POLYNOMIAL_APPROXIMATION, RADIAN_REDUCTION)
SIM_ALGORITHMS(Tanh, DEFAULT_TANH_CONFIG, INTRINSIC, SUBSECTION_COMPENSATION)
#undef SIM_ALGORITHMS

enum class FmodAlgo { NORMAL, ITERATION_COMPENSATION };
struct FmodConfig {
  FmodAlgo algo = FmodAlgo::NORMAL;
  uint32_t iterationNum = 11;
};
inline constexpr FmodConfig DEFAULT_FMOD_CONFIG{};

#define SIM_REST sim::Rest first = {}, sim::Rest second = {}, SIM_SITE
#define SIM_PLAIN typename T, bool isReuseSource = false
#define SIM_PRECISIONS typename T, bool highPrecision = false, bool highPerformance = false

// The rest are the template's parameters.
#define SIM_OF_ONE(Name, ...)                                                 \
  template <__VA_ARGS__>                                                      \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, SIM_REST) { \
    sim::Formula(#Name, site, dst, first, second, src);                       \
  }
#define SIM_OF_TWO(Name, ...)                                                                              \
  template <__VA_ARGS__>                                                                                   \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1, SIM_REST) { \
    sim::Formula(#Name, site, dst, first, second, src0, src1);                                             \
  }

// clang-format off
SIM_OF_ONE(Acos, SIM_PLAIN) SIM_OF_ONE(Acosh, SIM_PLAIN) SIM_OF_ONE(Asin, SIM_PLAIN) SIM_OF_ONE(Asinh, SIM_PLAIN)
SIM_OF_ONE(Atanh, SIM_PLAIN) SIM_OF_ONE(Cosh, SIM_PLAIN) SIM_OF_ONE(Sinh, SIM_PLAIN) SIM_OF_ONE(Tan, SIM_PLAIN)
SIM_OF_ONE(Ceil, SIM_PLAIN) SIM_OF_ONE(Floor, SIM_PLAIN) SIM_OF_ONE(Round, SIM_PLAIN) SIM_OF_ONE(Trunc, SIM_PLAIN)
SIM_OF_ONE(Frac, SIM_PLAIN) SIM_OF_ONE(Sign, SIM_PLAIN) SIM_OF_ONE(Erfc, SIM_PLAIN) SIM_OF_ONE(Lgamma, SIM_PLAIN)
SIM_OF_ONE(Log, SIM_PLAIN) SIM_OF_ONE(Log2, SIM_PLAIN) SIM_OF_ONE(Log10, SIM_PLAIN)
SIM_OF_ONE(Sigmoid, SIM_PLAIN) SIM_OF_ONE(Silu, SIM_PLAIN)
SIM_OF_ONE(Gelu, SIM_PRECISIONS) SIM_OF_ONE(FasterGelu, SIM_PRECISIONS) SIM_OF_ONE(FasterGeluV2, SIM_PRECISIONS)
SIM_OF_ONE(Atan, SIM_PLAIN, const AtanConfig& = defaultAtanConfig)
SIM_OF_ONE(Cos, SIM_PLAIN, const CosConfig& = defaultCosConfig)
SIM_OF_ONE(Erf, SIM_PLAIN, const ErfConfig& = defaultErfConfig)
SIM_OF_ONE(Sin, SIM_PLAIN, const SinConfig& = defaultSinConfig)
SIM_OF_ONE(Tanh, SIM_PLAIN, const TanhConfig& = DEFAULT_TANH_CONFIG)
SIM_OF_TWO(Hypot, SIM_PLAIN) SIM_OF_TWO(Xor, SIM_PLAIN) SIM_OF_TWO(GeGLU, SIM_PLAIN) SIM_OF_TWO(ReGlu, SIM_PLAIN)
SIM_OF_TWO(Fmod, SIM_PLAIN, const FmodConfig& = DEFAULT_FMOD_CONFIG)
    // clang-format on

    template <SIM_PLAIN, const PowerConfig& = defaultPowerConfig, typename Base, typename Exponent>
    void Power(const LocalTensor<T>& dst, const Base& src0, const Exponent& src1, SIM_REST) {
  static_assert(sim::kIsTensor<Base> || sim::kIsTensor<Exponent>, "one operand must be a tensor");
  sim::Formula("Power", site, dst, first, second, sim::TermOf<T>(src0), sim::TermOf<T>(src1));
}

template <typename T, uint8_t taylorExpandLevel, bool isReuseSource = false>
void Exp(const LocalTensor<T>& dst, const LocalTensor<T>& src, sim::Rest first, sim::Rest second = {},
         SIM_SITE) {
  sim::Formula("Exp", site, dst, first, second, src);
}

template <SIM_PLAIN>
void Swish(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint32_t dataSize, T scalarValue, SIM_SITE) {
  sim::Formula("Swish", site, dst, dataSize, {}, src, sim::TermOf<T>(scalarValue));
}

template <typename T, typename U, bool isReuseSource = false>
void Axpy(const LocalTensor<T>& dst, const LocalTensor<U>& src, U scalarValue,
          const LocalTensor<uint8_t>& sharedTmpBuffer, uint32_t calCount, SIM_SITE) {
  sim::Formula("Axpy", site, dst, sharedTmpBuffer, calCount, src, sim::TermOf<U>(scalarValue), dst);
}

#define SIM_CLAMP(Name)                                                                                    \
  template <SIM_PLAIN>                                                                                     \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, T scalar, uint32_t calCount, SIM_SITE) { \
    sim::Formula(#Name, site, dst, calCount, {}, src, sim::TermOf<T>(scalar));                             \
  }                                                                                                        \
  template <SIM_PLAIN>                                                                                     \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src,                                          \
            const LocalTensor<uint8_t>& sharedTmpBuffer, T scalar, uint32_t calCount, SIM_SITE) {          \
    sim::Formula(#Name, site, dst, sharedTmpBuffer, calCount, src, sim::TermOf<T>(scalar));                \
  }
SIM_CLAMP(ClampMin)
SIM_CLAMP(ClampMax)
#undef SIM_CLAMP

#if __NPU_ARCH__ == 3510
// Declares a call's config, and begins the call's template.
#define SIM_CONFIGURED(Name, NAME, ...)                    \
  struct Name##Config {                                    \
    bool isReuseSource;                                    \
    int8_t scalarTensorIndex = 1;                          \
  };                                                       \
  inline constexpr Name##Config DEFAULT_##NAME##_CONFIG{}; \
  template <const Name##Config& config = DEFAULT_##NAME##_CONFIG, __VA_ARGS__>
#define SIM_CONFIGURED_OF_ONE(Name, NAME)                                     \
  SIM_CONFIGURED(Name, NAME, typename T, typename U)                          \
  void Name(const LocalTensor<T>& dst, const LocalTensor<U>& src, SIM_REST) { \
    sim::Formula(#Name, site, dst, first, second, src);                       \
  }
#define SIM_CONFIGURED_OF_TWO(Name, NAME)                                                      \
  SIM_CONFIGURED(Name, NAME, typename T, typename U)                                           \
  void Name(const LocalTensor<T>& dst, const LocalTensor<U>& src0, const LocalTensor<U>& src1, \
            uint32_t count, SIM_SITE) {                                                        \
    sim::Formula(#Name, site, dst, count, {}, src0, src1);                                     \
  }

// clang-format off
SIM_CONFIGURED_OF_ONE(Rint, RINT) SIM_CONFIGURED_OF_ONE(IsNan, IS_NAN) SIM_CONFIGURED_OF_ONE(IsInf, IS_INF)
SIM_CONFIGURED_OF_ONE(BitwiseNot, BITWISE_NOT) SIM_CONFIGURED_OF_ONE(LogicalNot, LOGICAL_NOT)
SIM_CONFIGURED_OF_TWO(BitwiseAnd, BITWISE_AND) SIM_CONFIGURED_OF_TWO(LogicalAnd, LOGICAL_AND)
SIM_CONFIGURED_OF_TWO(BitwiseOr, BITWISE_OR) SIM_CONFIGURED_OF_TWO(LogicalOr, LOGICAL_OR)
SIM_CONFIGURED_OF_TWO(BitwiseXor, BITWISE_XOR) SIM_CONFIGURED_OF_TWO(LogicalXor, LOGICAL_XOR)
// clang-format on

#define SIM_LOGICAL_WITH_SCALAR(Name, NAME)                                                      \
  SIM_CONFIGURED(Name, NAME, typename T, typename U, typename S)                                 \
  void Name(const LocalTensor<T>& dst, const U& src0, const S& src1, uint32_t count, SIM_SITE) { \
    const auto [a, b] = sim::WithOneScalar(src0, src1, config.scalarTensorIndex);                \
    sim::Formula(#Name, site, dst, count, {}, a, b);                                             \
  }
                    SIM_LOGICAL_WITH_SCALAR(LogicalAnds, LOGICAL_ANDS)
                        SIM_LOGICAL_WITH_SCALAR(LogicalOrs, LOGICAL_ORS)

                            SIM_CONFIGURED(Clamp, CLAMP, typename T, typename U,
                                           typename S) void Clamp(const LocalTensor<T>& dst,
                                                                  const LocalTensor<T>& src, const U& min,
                                                                  const S& max, uint32_t count, SIM_SITE) {
  sim::Formula("Clamp", site, dst, count, {}, src, sim::TermOf<T>(min), sim::TermOf<T>(max));
}

SIM_CONFIGURED(Fma, FMA, typename T)
void Fma(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1,
         const LocalTensor<T>& src2, SIM_REST) {
  sim::Formula("Fma", site, dst, first, second, src0, src1, src2);
}

SIM_CONFIGURED(SinCos, SINCOS, typename T)
void SinCos(const LocalTensor<T>& dst0, const LocalTensor<T>& dst1, const LocalTensor<T>& src, SIM_REST) {
  Sin(dst0, src, first, second, site);
  Cos(dst1, src, second.count >= 0 ? second : first, {}, site);
}

template <typename T, typename U>
void IsFinite(const LocalTensor<U>& dst, const LocalTensor<T>& src, uint32_t calCount, SIM_SITE) {
  sim::Formula("IsFinite", site, dst, calCount, {}, src);
}

template <typename T, typename U, typename S>
void Where(const LocalTensor<T>& dst, const U& src0, const S& src1, const LocalTensor<bool>& condition,
           uint32_t count, SIM_SITE) {
  sim::Formula("Where", site, dst, count, {}, sim::TermOf<T>(src0), sim::TermOf<T>(src1), condition);
}

#undef SIM_CONFIGURED
#undef SIM_CONFIGURED_OF_ONE
#undef SIM_CONFIGURED_OF_TWO
#undef SIM_LOGICAL_WITH_SCALAR
#endif

#undef SIM_REST
#undef SIM_PLAIN
#undef SIM_PRECISIONS
#undef SIM_OF_ONE
#undef SIM_OF_TWO

}  // namespace AscendC
