// The vector calls that compute each element from the same element of their sources.
#pragma once

#include "vector.h"

namespace AscendC {

// `Source` is the sources' type, and the rest are the template's type parameters.
#define SIM_BINARY_OF(Name, Source, ...)                                                                    \
  template <__VA_ARGS__>                                                                                    \
  void Name(const LocalTensor<T>& dst, const LocalTensor<Source>& src0, const LocalTensor<Source>& src1,    \
            int32_t count, SIM_SITE) {                                                                      \
    sim::runtime::Elementwise(                                                                              \
        sim::BinaryCall(sim::Op::k##Name, site, sim::Count(count), dst, src0, src1, {}));                   \
  }                                                                                                         \
  template <__VA_ARGS__, bool isSetMask = true>                                                             \
  void Name(const LocalTensor<T>& dst, const LocalTensor<Source>& src0, const LocalTensor<Source>& src1,    \
            sim::Mask mask, int64_t repeatTime, const BinaryRepeatParams& params, SIM_SITE) {               \
    sim::runtime::Elementwise(sim::BinaryCall(sim::Op::k##Name, site, mask.Times<T, isSetMask>(repeatTime), \
                                              dst, src0, src1, params));                                    \
  }
#define SIM_BINARY(Name) SIM_BINARY_OF(Name, T, typename T)

#define SIM_UNARY(Name)                                                                                  \
  template <typename T>                                                                                  \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, int32_t count, SIM_SITE) {             \
    sim::runtime::Elementwise(sim::UnaryCall(sim::Op::k##Name, site, sim::Count(count), dst, src, {}));  \
  }                                                                                                      \
  template <typename T, bool isSetMask = true>                                                           \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, sim::Mask mask, int64_t repeatTime,    \
            const UnaryRepeatParams& params, SIM_SITE) {                                                 \
    sim::runtime::Elementwise(                                                                           \
        sim::UnaryCall(sim::Op::k##Name, site, mask.Times<T, isSetMask>(repeatTime), dst, src, params)); \
  }

#define SIM_WITH_SCALAR(Name)                                                                                \
  template <typename T, bool isSetMask = true>                                                               \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const T& scalar, int32_t count,            \
            SIM_SITE) {                                                                                      \
    sim::runtime::Elementwise(sim::UnaryCall(sim::Op::k##Name, site, sim::Count(count, isSetMask), dst, src, \
                                             {}, sim::ToBits(scalar)));                                      \
  }                                                                                                          \
  template <typename T, bool isSetMask = true>                                                               \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const T& scalar, sim::Mask mask,           \
            int64_t repeatTime, const UnaryRepeatParams& params, SIM_SITE) {                                 \
    sim::runtime::Elementwise(sim::UnaryCall(sim::Op::k##Name, site, mask.Times<T, isSetMask>(repeatTime),   \
                                             dst, src, params, sim::ToBits(scalar)));                        \
  }

SIM_BINARY(Add)
SIM_BINARY(Sub)
SIM_BINARY(Mul)
SIM_BINARY(Max)
SIM_BINARY(Min)
SIM_BINARY(And)
SIM_BINARY(Or)
SIM_BINARY(FusedMulAdd)
SIM_BINARY_OF(MulAddDst, U, typename T, typename U)
SIM_UNARY(Abs)
SIM_UNARY(Exp)
SIM_UNARY(Ln)
SIM_UNARY(Sqrt)
SIM_UNARY(Rsqrt)
SIM_UNARY(Reciprocal)
SIM_UNARY(Relu)
SIM_UNARY(Not)
SIM_WITH_SCALAR(Adds)
SIM_WITH_SCALAR(Muls)
SIM_WITH_SCALAR(Maxs)
SIM_WITH_SCALAR(Mins)
SIM_WITH_SCALAR(LeakyRelu)
SIM_WITH_SCALAR(ShiftLeft)
SIM_WITH_SCALAR(ShiftRight)

#if __NPU_ARCH__ == 3510
enum class DivAlgo {
  INTRINSIC,
  DIFF_COMPENSATION,
  PRECISION_1ULP_FTZ_TRUE,
  PRECISION_0ULP_FTZ_TRUE,
  PRECISION_0ULP_FTZ_FALSE,
  PRECISION_1ULP_FTZ_FALSE,
};
struct DivConfig {
  DivAlgo algo = DivAlgo::INTRINSIC;
};
inline constexpr DivConfig DEFAULT_DIV_CONFIG{};

template <typename T, const DivConfig& config = DEFAULT_DIV_CONFIG>
void Div(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1, int32_t count,
         SIM_SITE) {
  sim::runtime::Elementwise(
      sim::BinaryCall(sim::Op::kDiv, site, sim::Count(count), dst, src0, src1, {}, config.algo));
}

template <typename T, bool isSetMask = true, const DivConfig& config = DEFAULT_DIV_CONFIG>
void Div(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1, sim::Mask mask,
         int64_t repeatTime, const BinaryRepeatParams& params, SIM_SITE) {
  sim::runtime::Elementwise(sim::BinaryCall(sim::Op::kDiv, site, mask.Times<T, isSetMask>(repeatTime), dst,
                                            src0, src1, params, config.algo));
}
#else
SIM_BINARY(Div)
#endif

#undef SIM_BINARY
#undef SIM_BINARY_OF
#undef SIM_UNARY
#undef SIM_WITH_SCALAR

template <typename T, typename U>
void Axpy(const LocalTensor<T>& dst, const LocalTensor<U>& src, const U& scalar, int32_t count, SIM_SITE) {
  sim::runtime::Elementwise(
      sim::UnaryCall(sim::Op::kAxpy, site, sim::Count(count), dst, src, {}, sim::ToBits(scalar)));
}

template <typename T, typename U, bool isSetMask = true>
void Axpy(const LocalTensor<T>& dst, const LocalTensor<U>& src, const U& scalar, sim::Mask mask,
          int64_t repeatTime, const UnaryRepeatParams& params, SIM_SITE) {
  sim::runtime::Elementwise(sim::UnaryCall(sim::Op::kAxpy, site, mask.Times<T, isSetMask>(repeatTime), dst,
                                           src, params, sim::ToBits(scalar)));
}

enum class RoundMode : uint8_t {
  CAST_NONE,
  CAST_RINT,
  CAST_FLOOR,
  CAST_CEIL,
  CAST_ROUND,
  CAST_TRUNC,
  CAST_ODD,
  CAST_HYBRID,
  UNKNOWN = 0xFF,
};

template <typename T, typename U>
void Cast(const LocalTensor<T>& dst, const LocalTensor<U>& src, RoundMode roundMode, uint32_t count,
          SIM_SITE) {
  sim::runtime::Elementwise(
      sim::UnaryCall(sim::Op::kCast, site, sim::Count(count), dst, src, {}, 0, roundMode));
}

template <typename T, typename U, bool isSetMask = true>
void Cast(const LocalTensor<T>& dst, const LocalTensor<U>& src, RoundMode roundMode, sim::Mask mask,
          int64_t repeatTime, const UnaryRepeatParams& params, SIM_SITE) {
  sim::runtime::Elementwise(sim::UnaryCall(sim::Op::kCast, site,
                                           mask.Times<sim::Wider<T, U>, isSetMask>(repeatTime), dst, src,
                                           params, 0, roundMode));
}

inline void SetDeqScale(half scale) { sim::runtime::SetDeqScale(sim::ToBits(scale)); }

template <typename T>
void Duplicate(const LocalTensor<T>& dst, const T& scalar, int32_t count, SIM_SITE) {
  sim::runtime::Elementwise(
      sim::FillCall(sim::Op::kDuplicate, site, sim::Count(count), sim::Strided(dst), sim::ToBits(scalar)));
}

template <typename T, bool isSetMask = true>
void Duplicate(const LocalTensor<T>& dst, const T& scalar, sim::Mask mask, int64_t repeatTime,
               int64_t dstBlockStride, int64_t dstRepeatStride, SIM_SITE) {
  sim::runtime::Elementwise(sim::FillCall(sim::Op::kDuplicate, site, mask.Times<T, isSetMask>(repeatTime),
                                          sim::Strided(dst, dstBlockStride, dstRepeatStride),
                                          sim::ToBits(scalar)));
}

template <typename T>
void Duplicate(const LocalTensor<T>& dst, const LocalTensor<T>& src, int32_t count, SIM_SITE) {
  sim::runtime::Require(__NPU_ARCH__ == 3510, "Duplicate from a tensor", site);
  sim::runtime::Elementwise(sim::UnaryCall(sim::Op::kDuplicate, site, sim::Count(count), dst, src, {}));
}

struct CopyRepeatParams {
  CopyRepeatParams() {}
  CopyRepeatParams(int64_t dstBlk, int64_t srcBlk, int64_t dstRep, int64_t srcRep)
      : dstStride(dstBlk), srcStride(srcBlk), dstRepeatSize(dstRep), srcRepeatSize(srcRep) {}

  int64_t dstStride = 0, srcStride = 0, dstRepeatSize = 8, srcRepeatSize = 8;
};

template <typename T, bool isSetMask = true>
void Copy(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint32_t count, SIM_SITE) {
  sim::runtime::Require(__NPU_ARCH__ == 3510, "Copy by count", site);
  sim::runtime::Elementwise(sim::UnaryCall(sim::Op::kCopy, site, sim::Count(count), dst, src, {}));
}

template <typename T, bool isSetMask = true>
void Copy(const LocalTensor<T>& dst, const LocalTensor<T>& src, sim::Mask mask, int64_t repeatTime,
          const CopyRepeatParams& params, SIM_SITE) {
  sim::runtime::Elementwise(
      sim::UnaryCall(sim::Op::kCopy, site, mask.Times<T, isSetMask>(repeatTime), dst, src,
                     {params.dstStride, params.srcStride, params.dstRepeatSize, params.srcRepeatSize}));
}

}  // namespace AscendC
