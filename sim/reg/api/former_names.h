// The names that CANN 8.5 and 9.0 gave the register calls, and that 9.1 still accepts. The loads and stores
// get theirs in memory.h.
#pragma once

#include "compute.h"
#include "memory.h"
#include "rearrange.h"

namespace AscendC::Reg {

#define SIM_REDUCTION(Name, Call, type)                                                        \
  template <typename T = DefaultType, MaskMergeMode mode = MaskMergeMode::ZEROING, typename U> \
  void Name(U& dst, const U& src, const MaskReg& mask, SIM_SITE) {                             \
    sim::reg::Reduce(SIM_FORM(Call, T, U, mode, ReduceType::type), dst, src, mask, site);      \
  }
SIM_REDUCTION(ReduceSum, Reduce, SUM)
SIM_REDUCTION(ReduceMax, Reduce, MAX)
SIM_REDUCTION(ReduceMin, Reduce, MIN)
SIM_REDUCTION(ReduceSumWithDataBlock, ReduceDataBlock, SUM)
SIM_REDUCTION(ReduceMaxWithDataBlock, ReduceDataBlock, MAX)
SIM_REDUCTION(ReduceMinWithDataBlock, ReduceDataBlock, MIN)
SIM_REDUCTION(PairReduceSum, PairReduceElem, SUM)
#undef SIM_REDUCTION

#define SIM_BINARY(Name, Call)                                                                 \
  template <typename T = DefaultType, MaskMergeMode mode = MaskMergeMode::ZEROING, typename U> \
  void Name(U& dst, U& src0, U& src1, MaskReg& mask, SIM_SITE) {                               \
    Call<T, mode>(dst, src0, src1, mask, site);                                                \
  }
SIM_BINARY(FusedMulDstAdd, MulDstAdd)
SIM_BINARY(FusedAbsSub, AbsSub)
SIM_BINARY(Mula, MulAddDst)
#undef SIM_BINARY

template <typename T = DefaultType, typename U = DefaultType, RegLayout layout = RegLayout::ZERO,
          MaskMergeMode mode = MaskMergeMode::ZEROING, typename S, typename V>
void FusedExpSub(S& dst, V& src0, V& src1, MaskReg& mask, SIM_SITE) {
  ExpSub<T, U, layout, mode>(dst, src0, src1, mask, site);
}

template <typename T = DefaultType, CMPMODE mode = CMPMODE::EQ, typename U, typename S>
void CompareScalar(MaskReg& dst, U& src, S scalar, MaskReg& mask, SIM_SITE) {
  Compares<T, mode>(dst, src, scalar, mask, site);
}

template <typename T = DefaultType, MaskMergeMode mode = MaskMergeMode::MERGING, typename U>
void Copy(U& dst, U& src, MaskReg mask, SIM_SITE) {
  Move<T, mode>(dst, src, mask, site);
}

template <typename T = DefaultType, typename U>
void Copy(U& dst, U& src, SIM_SITE) {
  Move<T>(dst, src, site);
}

template <typename T0 = DefaultType, typename T1, typename T2 = DefaultType, typename T3, typename T4>
void DataCopyGather(T3& dst, T1* base, T4& indices, MaskReg& mask, SIM_SITE) {
  Gather<T0, T1, T2>(dst, base, indices, mask, site);
}

template <typename T = DefaultType, typename U = DefaultType, typename S, typename V>
void DataCopyScatter(T* base, S& src, V& indices, MaskReg& mask, SIM_SITE) {
  Scatter<T, U>(base, src, indices, mask, site);
}

#define SIM_ON_MASKS(Name, Call)                                                          \
  inline void Name(MaskReg& dst, MaskReg& src0, MaskReg& src1, MaskReg& mask, SIM_SITE) { \
    Call(dst, src0, src1, mask, site);                                                    \
  }
SIM_ON_MASKS(MaskAnd, And)
SIM_ON_MASKS(MaskOr, Or)
SIM_ON_MASKS(MaskXor, Xor)
SIM_ON_MASKS(MaskSel, Select)
#undef SIM_ON_MASKS

inline void MaskNot(MaskReg& dst, MaskReg& src, MaskReg& mask, SIM_SITE) { Not(dst, src, mask, site); }

template <HighLowPart part = HighLowPart::LOWEST>
void MaskPack(MaskReg& dst, MaskReg& src, SIM_SITE) {
  Pack<part>(dst, src, site);
}

template <HighLowPart part = HighLowPart::LOWEST>
void MaskUnPack(MaskReg& dst, MaskReg& src, SIM_SITE) {
  UnPack<part>(dst, src, site);
}

}  // namespace AscendC::Reg
