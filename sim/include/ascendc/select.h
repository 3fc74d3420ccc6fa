// Comparisons, which give a bit for each element, and Select, which takes such bits.
#pragma once

#include "vector.h"

namespace sim {

template <typename U>
UbRef Selector(const AscendC::LocalTensor<U>& bits) {
  static_assert(AscendC::SupportType<U, uint8_t, uint16_t, uint32_t, uint64_t>(), "selMask must be unsigned");
  return bits.sim_ref();
}

}  // namespace sim

namespace AscendC {

enum class CMPMODE : uint8_t { LT, GT, EQ, LE, GE, NE };
enum class SELMODE : uint8_t { VSEL_CMPMASK_SPR, VSEL_TENSOR_SCALAR_MODE, VSEL_TENSOR_TENSOR_MODE };

template <typename T, typename U>
void Compare(const LocalTensor<U>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1, CMPMODE mode,
             uint32_t count, SIM_SITE) {
  sim::runtime::Compare(
      sim::BinaryCall(sim::Op::kCompare, site, sim::Count(count), dst, src0, src1, {}, mode));
}

template <typename T, typename U, bool isSetMask = true>
void Compare(const LocalTensor<U>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1, CMPMODE mode,
             sim::Mask mask, int64_t repeatTime, const BinaryRepeatParams& params, SIM_SITE) {
  sim::runtime::Compare(sim::BinaryCall(sim::Op::kCompare, site, mask.Times<T, isSetMask>(repeatTime), dst,
                                        src0, src1, params, mode));
}

// CANN 8.5 renamed CompareScalar to Compares, and kept both.
#define SIM_COMPARE_SCALAR(Name)                                                                          \
  template <typename T, typename U>                                                                       \
  void Name(const LocalTensor<U>& dst, const LocalTensor<T>& src, T scalar, CMPMODE mode, uint32_t count, \
            SIM_SITE) {                                                                                   \
    sim::runtime::Compare(sim::UnaryCall(sim::Op::kCompareScalar, site, sim::Count(count), dst, src, {},  \
                                         sim::ToBits(scalar), mode));                                     \
  }                                                                                                       \
  template <typename T, typename U, bool isSetMask = true>                                                \
  void Name(const LocalTensor<U>& dst, const LocalTensor<T>& src, T scalar, CMPMODE mode, sim::Mask mask, \
            int64_t repeatTime, const UnaryRepeatParams& params, SIM_SITE) {                              \
    sim::runtime::Compare(sim::UnaryCall(sim::Op::kCompareScalar, site,                                   \
                                         mask.Times<T, isSetMask>(repeatTime), dst, src, params,          \
                                         sim::ToBits(scalar), mode));                                     \
  }

SIM_COMPARE_SCALAR(CompareScalar)
SIM_COMPARE_SCALAR(Compares)
#undef SIM_COMPARE_SCALAR

template <typename T, typename U>
void Select(const LocalTensor<T>& dst, const LocalTensor<U>& selMask, const LocalTensor<T>& src0,
            const LocalTensor<T>& src1, SELMODE mode, uint32_t count, SIM_SITE) {
  sim::runtime::Select(sim::BinaryCall(sim::Op::kSelect, site, sim::Count(count), dst, src0, src1, {}, mode),
                       sim::Selector(selMask));
}

template <typename T, typename U, bool isSetMask = true>
void Select(const LocalTensor<T>& dst, const LocalTensor<U>& selMask, const LocalTensor<T>& src0,
            const LocalTensor<T>& src1, SELMODE mode, sim::Mask mask, int64_t repeatTime,
            const BinaryRepeatParams& params, SIM_SITE) {
  sim::runtime::Select(sim::BinaryCall(sim::Op::kSelect, site, mask.Times<T, isSetMask>(repeatTime), dst,
                                       src0, src1, params, mode),
                       sim::Selector(selMask));
}

template <typename T, typename U>
void Select(const LocalTensor<T>& dst, const LocalTensor<U>& selMask, const LocalTensor<T>& src0, T src1,
            SELMODE mode, uint32_t count, SIM_SITE) {
  sim::runtime::Select(
      sim::UnaryCall(sim::Op::kSelect, site, sim::Count(count), dst, src0, {}, sim::ToBits(src1), mode),
      sim::Selector(selMask));
}

template <typename T, typename U, bool isSetMask = true>
void Select(const LocalTensor<T>& dst, const LocalTensor<U>& selMask, const LocalTensor<T>& src0, T src1,
            SELMODE mode, sim::Mask mask, int64_t repeatTime, const BinaryRepeatParams& params, SIM_SITE) {
  const UnaryRepeatParams strides{params.dstBlkStride, params.src0BlkStride, params.dstRepStride,
                                  params.src0RepStride};
  sim::runtime::Select(sim::UnaryCall(sim::Op::kSelect, site, mask.Times<T, isSetMask>(repeatTime), dst, src0,
                                      strides, sim::ToBits(src1), mode),
                       sim::Selector(selMask));
}

// The compare mask register holds what the last two Selects take no parameter for: the scalar, the bits or
// their address.
template <typename T>
void SetCmpMask(const LocalTensor<T>& src, SIM_SITE) {
  sim::runtime::SetCompareMask(src.sim_ref(), site);
}

template <typename T>
void GetCmpMask(const LocalTensor<T>& dst, SIM_SITE) {
  sim::runtime::GetCompareMask(dst.sim_ref(), site);
}

template <typename T, bool isSetMask = true>
void Compare(const LocalTensor<T>& src0, const LocalTensor<T>& src1, CMPMODE mode, sim::Mask mask,
             const BinaryRepeatParams& params, SIM_SITE) {
  sim::runtime::CompareToMask(
      sim::BinaryCall(sim::Op::kCompare, site, mask.Times<T, isSetMask>(1), src0, src0, src1, params, mode));
}

template <typename T, typename U>
void Select(const LocalTensor<T>& dst, const LocalTensor<U>& selMask, const LocalTensor<T>& src0,
            int64_t repeatTime, const BinaryRepeatParams& params, SIM_SITE) {
  const T scalar = sim::FromBits<T>(sim::runtime::CompareMask(sim::kTypeOf<T>, site));
  Select<T, U, false>(dst, selMask, src0, scalar, SELMODE::VSEL_TENSOR_SCALAR_MODE, MASK_PLACEHOLDER,
                      repeatTime, params, site);
}

template <typename T, SELMODE mode>
void Select(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1,
            int64_t repeatTime, const BinaryRepeatParams& params, SIM_SITE) {
  const sim::Extent extent = sim::Mask(uint64_t{MASK_PLACEHOLDER}).Times<T, false>(repeatTime);
  sim::runtime::SelectByCompareMask(
      sim::BinaryCall(sim::Op::kSelect, site, extent, dst, src0, src1, params, mode));
}

}  // namespace AscendC
