// The basic API's instructions that do two steps in one, and the elementwise calls that 950 adds.
#pragma once

#include "../arithmetic.h"
#include "math.h"

namespace AscendC {

// `Source` is the sources' type, `third` the formula's last term, and the rest are the template's types.
#define SIM_COMPOUND(Name, Source, third, ...)                                                           \
  template <__VA_ARGS__>                                                                                 \
  void Name(const LocalTensor<T>& dst, const LocalTensor<Source>& src0, const LocalTensor<Source>& src1, \
            int32_t count, SIM_SITE) {                                                                   \
    const sim::Operand to = sim::Strided(dst);                                                           \
    sim::runtime::ApplyFormula({#Name, site, sim::Count(count), to, {src0, src1, third}});               \
  }                                                                                                      \
  template <__VA_ARGS__, bool isSetMask = true>                                                          \
  void Name(const LocalTensor<T>& dst, const LocalTensor<Source>& src0, const LocalTensor<Source>& src1, \
            sim::Mask mask, int64_t repeatTime, const BinaryRepeatParams& params, SIM_SITE) {            \
    const sim::VectorCall call =                                                                         \
        sim::BinaryCall({}, site, mask.Times<Source, isSetMask>(repeatTime), dst, src0, src1, params);   \
    const sim::Operand to = call.dst;                                                                    \
    sim::runtime::ApplyFormula({#Name, site, call.extent, to, {call.src0, call.src1, third}});           \
  }
SIM_COMPOUND(AddRelu, T, {}, typename T)
SIM_COMPOUND(SubRelu, T, {}, typename T)
SIM_COMPOUND(MulAddRelu, T, to, typename T)
SIM_COMPOUND(FusedMulAddRelu, T, to, typename T)
SIM_COMPOUND(AddReluCast, U, {}, typename T, typename U)
SIM_COMPOUND(SubReluCast, U, {}, typename T, typename U)
SIM_COMPOUND(MulCast, U, {}, typename T, typename U)
#undef SIM_COMPOUND

#if __NPU_ARCH__ == 3510
struct BinaryConfig {
  int8_t scalarTensorIndex = 1;
};
inline constexpr BinaryConfig DEFAULT_BINARY_CONFIG{};
struct BinaryDefaultType {};

// `primitive` is the call's Op where every chip has it for a scalar on the right.
#define SIM_WITH_SCALAR(Name, primitive)                                                                 \
  template <typename = BinaryDefaultType, bool isSetMask = true,                                         \
            const BinaryConfig& config = DEFAULT_BINARY_CONFIG, typename T, typename S, typename V>      \
  void Name(const LocalTensor<T>& dst, const S& src0, const V& src1, int32_t count, SIM_SITE) {          \
    const auto [a, b] = sim::WithOneScalar(src0, src1, config.scalarTensorIndex);                        \
    sim::runtime::ApplyWithScalar({#Name, site, sim::Count(count), sim::Strided(dst), {a, b}},           \
                                  sim::Op::k##primitive);                                                \
  }                                                                                                      \
  template <typename = BinaryDefaultType, bool isSetMask = true,                                         \
            const BinaryConfig& config = DEFAULT_BINARY_CONFIG, typename T, typename S, typename V>      \
  void Name(const LocalTensor<T>& dst, const S& src0, const V& src1, sim::Mask mask, int64_t repeatTime, \
            const UnaryRepeatParams& params, SIM_SITE) {                                                 \
    auto [a, b] = sim::WithOneScalar(src0, src1, config.scalarTensorIndex);                              \
    a.operand.block_stride = b.operand.block_stride = params.srcBlkStride;                               \
    a.operand.repeat_stride = b.operand.repeat_stride = params.srcRepStride;                             \
    sim::runtime::ApplyWithScalar({#Name,                                                                \
                                   site,                                                                 \
                                   mask.Times<T, isSetMask>(repeatTime),                                 \
                                   sim::Strided(dst, params.dstBlkStride, params.dstRepStride),          \
                                   {a, b}},                                                              \
                                  sim::Op::k##primitive);                                                \
  }
SIM_WITH_SCALAR(Adds, Adds)
SIM_WITH_SCALAR(Muls, Muls)
SIM_WITH_SCALAR(Maxs, Maxs)
SIM_WITH_SCALAR(Mins, Mins)
SIM_WITH_SCALAR(Subs, Library)
SIM_WITH_SCALAR(Divs, Library)
SIM_WITH_SCALAR(Ands, Library)
SIM_WITH_SCALAR(Ors, Library)
#undef SIM_WITH_SCALAR

#define SIM_OF_TWO(Name, First, Second, ...)                                                            \
  template <__VA_ARGS__>                                                                                \
  void Name(const LocalTensor<T>& dst, const LocalTensor<First>& src0, const LocalTensor<Second>& src1, \
            uint32_t count, SIM_SITE) {                                                                 \
    sim::Formula(#Name, site, dst, count, {}, src0, src1);                                              \
  }
SIM_OF_TWO(AbsSub, T, T, typename T)
SIM_OF_TWO(Prelu, T, T, typename T)
SIM_OF_TWO(ExpSub, U, U, typename T, typename U)
SIM_OF_TWO(ShiftLeft, T, U, typename T, typename U)
SIM_OF_TWO(ShiftRight, T, U, typename T, typename U)
#undef SIM_OF_TWO

template <typename T>
void Neg(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint32_t count, SIM_SITE) {
  sim::Formula("Neg", site, dst, count, {}, src);
}

template <typename T, RoundMode roundMode>
void Truncate(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint32_t count, SIM_SITE) {
  static_assert(roundMode >= RoundMode::CAST_RINT && roundMode <= RoundMode::CAST_TRUNC, "no such rounding");
  sim::Formula("Truncate", site, dst, count, {}, src, sim::TermOf<uint8_t>(roundMode));
}
#endif

}  // namespace AscendC
