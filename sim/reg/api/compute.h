// Masks, and the register calls that compute each lane from the same lane of their sources.
#pragma once

#include "types.h"

namespace sim::reg {

constexpr Merge MergeOf(Merge merge) { return merge; }
constexpr Merge MergeOf(const AscendC::Reg::DivSpecificMode* mode) { return mode->mrgMode; }

constexpr int DivideFlagsOf(Merge) { return 0; }
// CANN's documentation has DIFF_COMPENSATION round correctly, but its headers need precisionMode for that.
constexpr int DivideFlagsOf(const AscendC::Reg::DivSpecificMode* mode) {
  using AscendC::DivAlgo;
  if (mode->algo == DivAlgo::PRECISION_0ULP_FTZ_FALSE) return kRoundsCorrectly | kKeepsSubnormals;
  if (mode->precisionMode || mode->algo == DivAlgo::PRECISION_0ULP_FTZ_TRUE) return kRoundsCorrectly;
  return mode->algo == DivAlgo::PRECISION_1ULP_FTZ_FALSE ? kKeepsSubnormals : 0;
}

constexpr Round RoundOf(AscendC::RoundMode mode) {
  return mode == AscendC::RoundMode::UNKNOWN ? Round::kNone : static_cast<Round>(mode);
}

template <typename Scalar>
int16_t ShiftAmount(Scalar amount) {
  static_assert(AscendC::SupportType<Scalar, int16_t>(), "CANN takes the amount of a shift only as int16_t");
  return amount;
}

inline constexpr AscendC::Reg::CastTrait kUnknownTrait = {};
template <Layout layout>
inline constexpr AscendC::Reg::CastTrait kFusedCast = {layout, Saturation::NO_SAT, Merge::ZEROING,
                                                       AscendC::RoundMode::CAST_ROUND};

}  // namespace sim::reg

namespace AscendC::Reg {

template <typename T, MaskPattern mode = MaskPattern::ALL, const RegTrait& = RegTraitNumOne>
MaskReg CreateMask(SIM_SITE) {
  MaskReg mask;
  sim::reg::MakeMask(SIM_FORM(CreateMask, T, RegTensor<T>, MaskMergeMode::ZEROING, mode), mask, 0, site);
  return mask;
}

// Selects the first `count` lanes, and takes a register's worth off `count`.
template <typename T, const RegTrait& = RegTraitNumOne>
MaskReg UpdateMask(uint32_t& count, SIM_SITE) {
  MaskReg mask;
  sim::reg::MakeMask(SIM_FORM(UpdateMask, T, RegTensor<T>), mask, count, site);
  constexpr uint32_t kLanes = VECTOR_REG_WIDTH / sizeof(T);
  count = count < kLanes ? 0 : count - kLanes;
  return mask;
}

#define SIM_UNARY(name)                                                                        \
  template <typename T = DefaultType, MaskMergeMode mode = MaskMergeMode::ZEROING, typename U> \
  void name(U& dst, U& src, MaskReg& mask, SIM_SITE) {                                         \
    sim::reg::Compute(SIM_FORM(name, T, U, mode), dst, src, src, &mask, site);                 \
  }
SIM_UNARY(Abs)
SIM_UNARY(Neg)
SIM_UNARY(Exp)
SIM_UNARY(Sqrt)
SIM_UNARY(Ln)
SIM_UNARY(Log2)
SIM_UNARY(Log10)
SIM_UNARY(Relu)
SIM_UNARY(Not)
#undef SIM_UNARY

template <typename T = DefaultType, MaskMergeMode mode = MaskMergeMode::ZEROING, typename U>
void Log(U& dst, U& src, MaskReg& mask, SIM_SITE) {
  Ln<T, mode>(dst, src, mask, site);
}

#define SIM_BINARY(name)                                                                       \
  template <typename T = DefaultType, MaskMergeMode mode = MaskMergeMode::ZEROING, typename U> \
  void name(U& dst, U& src0, U& src1, MaskReg& mask, SIM_SITE) {                               \
    sim::reg::Compute(SIM_FORM(name, T, U, mode), dst, src0, src1, &mask, site);               \
  }
SIM_BINARY(Add)
SIM_BINARY(Sub)
SIM_BINARY(Mul)
SIM_BINARY(Max)
SIM_BINARY(Min)
SIM_BINARY(MulAddDst)
SIM_BINARY(MulDstAdd)
SIM_BINARY(AbsSub)
SIM_BINARY(Prelu)
SIM_BINARY(And)
SIM_BINARY(Or)
SIM_BINARY(Xor)
#undef SIM_BINARY

// `bits` is the scalar as the runtime takes it.
#define SIM_WITH_SCALAR(name, bits)                                                                        \
  template <typename T = DefaultType, typename U, MaskMergeMode mode = MaskMergeMode::ZEROING, typename S> \
  void name(S& dst, S& src, U scalar, MaskReg& mask, SIM_SITE) {                                           \
    sim::reg::Compute(SIM_FORM(name, T, S, mode), dst, src, bits, &mask, site);                            \
  }
SIM_WITH_SCALAR(Adds, sim::reg::LaneBits<S>(scalar))
SIM_WITH_SCALAR(Muls, sim::reg::LaneBits<S>(scalar))
SIM_WITH_SCALAR(Maxs, sim::reg::LaneBits<S>(scalar))
SIM_WITH_SCALAR(Mins, sim::reg::LaneBits<S>(scalar))
SIM_WITH_SCALAR(LeakyRelu, sim::reg::LaneBits<S>(scalar))
SIM_WITH_SCALAR(Axpy, sim::reg::LaneBits<S>(scalar))
SIM_WITH_SCALAR(ShiftLefts, sim::reg::ShiftAmount(scalar))
SIM_WITH_SCALAR(ShiftRights, sim::reg::ShiftAmount(scalar))
#undef SIM_WITH_SCALAR

#define SIM_SHIFT(name)                                                                                      \
  template <typename T = DefaultType, typename U = DefaultType, MaskMergeMode mode = MaskMergeMode::ZEROING, \
            typename S, typename V>                                                                          \
  void name(S& dst, S& src, V& amounts, MaskReg& mask, SIM_SITE) {                                           \
    constexpr sim::reg::Form kForm{SIM_CALL(name), sim::reg::LaneOf<T, S>(), sim::reg::LaneOf<U, V>(),       \
                                   mode};                                                                    \
    sim::reg::Compute(kForm, dst, src, amounts, &mask, site);                                                \
  }
SIM_SHIFT(ShiftLeft)
SIM_SHIFT(ShiftRight)
#undef SIM_SHIFT

#define SIM_ON_MASKS(name)                                                                \
  inline void name(MaskReg& dst, MaskReg& src0, MaskReg& src1, MaskReg& mask, SIM_SITE) { \
    sim::reg::Compute(sim::reg::MaskForm(SIM_CALL(name)), dst, src0, src1, &mask, site);  \
  }
SIM_ON_MASKS(And)
SIM_ON_MASKS(Or)
SIM_ON_MASKS(Xor)
#undef SIM_ON_MASKS

inline void Not(MaskReg& dst, MaskReg& src, MaskReg& mask, SIM_SITE) {
  sim::reg::Compute(sim::reg::MaskForm(SIM_CALL(Xor)), dst, src, 1, &mask, site);
}

inline void Move(MaskReg& dst, MaskReg& src, MaskReg& mask, SIM_SITE) { And(dst, src, src, mask, site); }
inline void Move(MaskReg& dst, MaskReg& src, SIM_SITE) { And(dst, src, src, src, site); }

template <typename T = DefaultType, int16_t offset, typename U>
void MaskGenWithRegTensor(MaskReg& dst, U& src, SIM_SITE) {
  constexpr int kWidth = sizeof(typename U::ActualT);
  static_assert(kWidth >= 2 && offset >= 0 && offset < 8 * kWidth, "the register has no such part");
  sim::reg::MaskFromBits(SIM_FORM(MaskGenWithRegTensor, T, U, MaskMergeMode::ZEROING, offset), dst, src,
                         site);
}

template <typename T = DefaultType, auto mode = MaskMergeMode::ZEROING, typename U>
void Div(U& dst, U& src0, U& src1, MaskReg& mask, SIM_SITE) {
  sim::reg::Compute(SIM_FORM(Div, T, U, sim::reg::MergeOf(mode), sim::reg::DivideFlagsOf(mode)), dst, src0,
                    src1, &mask, site);
}

template <typename T = DefaultType, RoundMode round = RoundMode::CAST_NONE,
          MaskMergeMode mode = MaskMergeMode::ZEROING, typename S>
void Truncate(S& dst, S& src, MaskReg& mask, SIM_SITE) {
  sim::reg::Compute(SIM_FORM(Truncate, T, S, mode, sim::reg::RoundOf(round)), dst, src, src, &mask, site);
}

template <typename T = DefaultType, MaskMergeMode mode = MaskMergeMode::MERGING, typename U>
void Move(U& dst, U& src, MaskReg mask, SIM_SITE) {
  sim::reg::Compute(SIM_FORM(Move, T, U, mode), dst, src, src, &mask, site);
}

template <typename T = DefaultType, typename U>
void Move(U& dst, U& src, SIM_SITE) {
  sim::reg::Compute(SIM_FORM(Move, T, U, MaskMergeMode::MERGING), dst, src, src, nullptr, site);
}

template <typename T = DefaultType, typename U, typename S>
void Duplicate(S& dst, U scalar, SIM_SITE) {
  sim::reg::Compute(SIM_FORM(Duplicate, T, S), dst, dst, sim::reg::LaneBits<S>(scalar), nullptr, site);
}

template <typename T = DefaultType, MaskMergeMode mode = MaskMergeMode::ZEROING, typename U, typename S>
void Duplicate(S& dst, U scalar, MaskReg& mask, SIM_SITE) {
  sim::reg::Compute(SIM_FORM(Duplicate, T, S, mode), dst, dst, sim::reg::LaneBits<S>(scalar), &mask, site);
}

template <typename T = DefaultType, IndexOrder order = IndexOrder::INCREASE_ORDER, typename U, typename S>
void Arange(S& dst, U least, SIM_SITE) {
  sim::reg::Compute(SIM_FORM(Arange, T, S, MaskMergeMode::ZEROING, order), dst, dst,
                    sim::reg::LaneBits<S>(least), nullptr, site);
}

template <typename T = DefaultType, CMPMODE mode = CMPMODE::EQ, typename U>
void Compare(MaskReg& dst, U& src0, U& src1, MaskReg& mask, SIM_SITE) {
  sim::reg::Compute(SIM_FORM(Compare, T, U, MaskMergeMode::ZEROING, mode), dst, src0, src1, &mask, site);
}

template <typename T = DefaultType, CMPMODE mode = CMPMODE::EQ, typename U, typename S>
void Compares(MaskReg& dst, U& src, S scalar, MaskReg& mask, SIM_SITE) {
  sim::reg::Compute(SIM_FORM(Compares, T, U, MaskMergeMode::ZEROING, mode), dst, src,
                    sim::reg::LaneBits<U>(scalar), &mask, site);
}

template <typename T = DefaultType, typename U = DefaultType,
          const CastTrait& trait = sim::reg::kUnknownTrait, typename S, typename V>
void Cast(S& dst, V& src, MaskReg& mask, SIM_SITE) {
  constexpr sim::reg::Form kForm{SIM_CALL(Cast),
                                 sim::reg::LaneOf<T, S>(),
                                 sim::reg::LaneOf<U, V>(),
                                 trait.mrgMode,
                                 static_cast<uint8_t>(sim::reg::RoundOf(trait.roundMode)),
                                 trait.layoutMode,
                                 trait.satMode};
  sim::reg::Cast(kForm, dst, src, mask, site);
}

// Of half sources it takes every other lane, as `layout` says.
template <typename T = DefaultType, typename U = DefaultType, RegLayout layout = RegLayout::ZERO,
          MaskMergeMode mode = MaskMergeMode::ZEROING, typename S, typename V>
void ExpSub(S& dst, V& src0, V& src1, MaskReg& mask, SIM_SITE) {
  if constexpr (std::is_same_v<S, V>) {
    sim::reg::Compute(SIM_FORM(ExpSub, T, S, mode), dst, src0, src1, &mask, site);
  } else {
    S wide0, wide1;
    Cast<T, U, sim::reg::kFusedCast<layout>>(wide0, src0, mask, site);
    Cast<T, U, sim::reg::kFusedCast<layout>>(wide1, src1, mask, site);
    ExpSub<T, T, layout, mode>(dst, wide0, wide1, mask, site);
  }
}

template <typename T0 = DefaultType, typename T1 = DefaultType, typename T2,
          RegLayout layout = RegLayout::ZERO, typename T3, typename T4>
void MulsCast(T3& dst, T4& src, T2 scalar, MaskReg& mask, SIM_SITE) {
  T4 product;
  Muls(product, src, scalar, mask, site);
  Cast<T0, T1, sim::reg::kFusedCast<layout>>(dst, product, mask, site);
}

}  // namespace AscendC::Reg
