// The register calls that choose between lanes, move them or reduce them.
#pragma once

#include "types.h"

namespace AscendC::Reg {

template <typename T = DefaultType, typename U>
void Select(U& dst, U& where_set, U& elsewhere, MaskReg& mask, SIM_SITE) {
  sim::reg::Select(SIM_FORM(Select, T, U), dst, where_set, elsewhere, mask, site);
}

inline void Select(MaskReg& dst, MaskReg& where_set, MaskReg& elsewhere, MaskReg& mask, SIM_SITE) {
  sim::reg::Select(sim::reg::MaskForm(SIM_CALL(Select)), dst, where_set, elsewhere, mask, site);
}

template <typename T = DefaultType, HighLowPart part = HighLowPart::LOWEST,
          MaskMergeMode mode = MaskMergeMode::ZEROING, typename S>
void Duplicate(S& dst, S& src, MaskReg& mask, SIM_SITE) {
  static_assert(part == HighLowPart::LOWEST, "950 broadcasts only the lowest lane");
  sim::reg::BroadcastLowest(SIM_FORM(Duplicate, T, S, mode), dst, src, mask, site);
}

#define SIM_PACKING(name)                                                                               \
  template <typename T = DefaultType, typename U = DefaultType, HighLowPart part = HighLowPart::LOWEST, \
            typename S, typename V>                                                                     \
  void name(S& dst, V& src, SIM_SITE) {                                                                 \
    constexpr sim::reg::Form kForm{SIM_CALL(name), sim::reg::LaneOf<T, S>(), sim::reg::LaneOf<U, V>(),  \
                                   MaskMergeMode::ZEROING, static_cast<uint8_t>(part)};                 \
    sim::reg::Pack(kForm, dst, src, site);                                                              \
  }                                                                                                     \
  template <HighLowPart part = HighLowPart::LOWEST>                                                     \
  void name(MaskReg& dst, MaskReg& src, SIM_SITE) {                                                     \
    sim::reg::Pack(sim::reg::MaskForm(SIM_CALL(name), part), dst, src, site);                           \
  }
SIM_PACKING(Pack)
SIM_PACKING(UnPack)
#undef SIM_PACKING

#define SIM_INTERLEAVING(name)                                                           \
  template <typename T = DefaultType, typename U>                                        \
  void name(U& dst0, U& dst1, U& src0, U& src1, SIM_SITE) {                              \
    sim::reg::Interleave(SIM_FORM(name, T, U), dst0, dst1, src0, src1, site);            \
  }                                                                                      \
  template <typename T>                                                                  \
  void name(MaskReg& dst0, MaskReg& dst1, MaskReg& src0, MaskReg& src1, SIM_SITE) {      \
    sim::reg::Interleave(SIM_FORM(name, T, RegTensor<T>), dst0, dst1, src0, src1, site); \
  }
SIM_INTERLEAVING(Interleave)
SIM_INTERLEAVING(DeInterleave)
#undef SIM_INTERLEAVING

template <typename T = DefaultType, typename U = DefaultType, typename S, typename V>
void Gather(S& dst, S& src, V& indices, SIM_SITE) {
  static_assert(sizeof(typename S::ActualT) == sizeof(typename V::ActualT), "an index is as wide as a lane");
  sim::reg::Gather(SIM_FORM(Gather, U, V, MaskMergeMode::ZEROING, 1), dst, src, indices, site);
}

template <typename T = DefaultType, GatherMaskMode store = GatherMaskMode::NO_STORE_REG, typename U>
void Squeeze(U& dst, U& src, MaskReg& mask, SIM_SITE) {
  const uint32_t bytes = sim::reg::Squeeze(SIM_FORM(Squeeze, T, U), dst, src, mask, site);
  sim::Squeezed& counted = sim::reg::SqueezedBytes();
  if (store == GatherMaskMode::STORE_REG) counted = {counted.total + bytes, bytes};
}

template <typename T = DefaultType, typename U>
void Unsqueeze(U& dst, MaskReg& mask, SIM_SITE) {
  sim::reg::Unsqueeze(SIM_FORM(Unsqueeze, T, U), dst, mask, site);
}

template <typename T = DefaultType, typename U = DefaultType, HistogramsBinType bins, HistogramsType type,
          typename S, typename V>
void Histograms(V& dst, S& src, MaskReg& mask, SIM_SITE) {
  static_assert(sim::reg::LaneOf<U, V>() == sim::Type::kUint16, "the counts are uint16_t");
  constexpr int kMode = (bins == HistogramsBinType::BIN1 ? sim::reg::kUpperBins : 0) |
                        (type == HistogramsType::ACCUMULATE ? sim::reg::kCumulative : 0);
  sim::reg::Histograms(SIM_FORM(Histograms, T, S, MaskMergeMode::ZEROING, kMode), dst, src, mask, site);
}

template <ReduceType type = ReduceType::SUM, typename T = DefaultType, typename U = DefaultType,
          MaskMergeMode mode = MaskMergeMode::ZEROING, typename S>
void Reduce(S& dst, const S& src, const MaskReg& mask, SIM_SITE) {
  sim::reg::Reduce(SIM_FORM(Reduce, T, S, mode, type), dst, src, mask, site);
}

template <ReduceType type = ReduceType::SUM, typename T = DefaultType,
          MaskMergeMode mode = MaskMergeMode::ZEROING, typename U>
void ReduceDataBlock(U& dst, const U& src, const MaskReg& mask, SIM_SITE) {
  sim::reg::Reduce(SIM_FORM(ReduceDataBlock, T, U, mode, type), dst, src, mask, site);
}

template <PairReduce = PairReduce::SUM, typename T = DefaultType, MaskMergeMode mode = MaskMergeMode::ZEROING,
          typename U>
void PairReduceElem(U& dst, const U& src, const MaskReg& mask, SIM_SITE) {
  sim::reg::Reduce(SIM_FORM(PairReduceElem, T, U, mode, ReduceType::SUM), dst, src, mask, site);
}

}  // namespace AscendC::Reg
