// The register calls that choose between lanes, move them or reduce them.
#pragma once

#include "types.h"

namespace AscendC::Reg {

template <typename T = DefaultType, typename U>
void Select(U& dst, U& where_set, U& elsewhere, MaskReg& mask, SIM_SITE) {
  constexpr auto kForm = sim::reg::FormOf<T, U>(SIM_CALL(Select));
  sim::reg::Select(kForm, dst.sim_vector, where_set.sim_vector, elsewhere.sim_vector, mask.sim_vector, site);
}

inline void Select(MaskReg& dst, MaskReg& where_set, MaskReg& elsewhere, MaskReg& mask, SIM_SITE) {
  constexpr auto kForm = sim::reg::MaskForm(SIM_CALL(Select));
  sim::reg::Select(kForm, dst.sim_vector, where_set.sim_vector, elsewhere.sim_vector, mask.sim_vector, site);
}

template <typename T = DefaultType, HighLowPart part = HighLowPart::LOWEST,
          MaskMergeMode mode = MaskMergeMode::ZEROING, typename S>
void Duplicate(S& dst, S& src, MaskReg& mask, SIM_SITE) {
  static_assert(part == HighLowPart::LOWEST, "950 broadcasts only the lowest lane");
  constexpr auto kForm = sim::reg::FormOf<T, S>(SIM_CALL(Duplicate), mode);
  sim::reg::BroadcastLowest(kForm, dst.sim_vector, src.sim_vector, mask.sim_vector, site);
}

#define SIM_PACKING(name)                                                                               \
  template <typename T = DefaultType, typename U = DefaultType, HighLowPart part = HighLowPart::LOWEST, \
            typename S, typename V>                                                                     \
  void name(S& dst, V& src, SIM_SITE) {                                                                 \
    constexpr sim::reg::Form kForm{SIM_CALL(name), sim::reg::LaneOf<T, S>(), sim::reg::LaneOf<U, V>(),  \
                                   MaskMergeMode::ZEROING, static_cast<uint8_t>(part)};                 \
    sim::reg::Pack(kForm, dst.sim_vector, src.sim_vector, site);                                        \
  }                                                                                                     \
  template <HighLowPart part = HighLowPart::LOWEST>                                                     \
  void name(MaskReg& dst, MaskReg& src, SIM_SITE) {                                                     \
    sim::reg::Pack(sim::reg::MaskForm(SIM_CALL(name), part), dst.sim_vector, src.sim_vector, site);     \
  }
SIM_PACKING(Pack)
SIM_PACKING(UnPack)
#undef SIM_PACKING

#define SIM_INTERLEAVING(name)                                                                             \
  template <typename T = DefaultType, typename U>                                                          \
  void name(U& dst0, U& dst1, U& src0, U& src1, SIM_SITE) {                                                \
    constexpr auto kForm = sim::reg::FormOf<T, U>(SIM_CALL(name));                                         \
    sim::reg::Interleave(kForm, dst0.sim_vector, dst1.sim_vector, src0.sim_vector, src1.sim_vector, site); \
  }                                                                                                        \
  template <typename T>                                                                                    \
  void name(MaskReg& dst0, MaskReg& dst1, MaskReg& src0, MaskReg& src1, SIM_SITE) {                        \
    constexpr auto kForm = sim::reg::FormOf<T, RegTensor<T>>(SIM_CALL(name));                              \
    sim::reg::Interleave(kForm, dst0.sim_vector, dst1.sim_vector, src0.sim_vector, src1.sim_vector, site); \
  }
SIM_INTERLEAVING(Interleave)
SIM_INTERLEAVING(DeInterleave)
#undef SIM_INTERLEAVING

template <typename T = DefaultType, typename U = DefaultType, typename S, typename V>
void Gather(S& dst, S& src, V& indices, SIM_SITE) {
  static_assert(sizeof(typename S::ActualT) == sizeof(typename V::ActualT), "an index is as wide as a lane");
  constexpr auto kForm = sim::reg::FormOf<U, V>(SIM_CALL(Gather), MaskMergeMode::ZEROING, 1);
  sim::reg::Gather(kForm, dst.sim_vector, src.sim_vector, indices.sim_vector, site);
}

template <ReduceType type = ReduceType::SUM, typename T = DefaultType, typename U = DefaultType,
          MaskMergeMode mode = MaskMergeMode::ZEROING, typename S>
void Reduce(S& dst, const S& src, const MaskReg& mask, SIM_SITE) {
  constexpr auto kForm = sim::reg::FormOf<T, S>(SIM_CALL(Reduce), mode, type);
  sim::reg::Reduce(kForm, dst.sim_vector, src.sim_vector, mask.sim_vector, site);
}

template <ReduceType type = ReduceType::SUM, typename T = DefaultType,
          MaskMergeMode mode = MaskMergeMode::ZEROING, typename U>
void ReduceDataBlock(U& dst, const U& src, const MaskReg& mask, SIM_SITE) {
  constexpr auto kForm = sim::reg::FormOf<T, U>(SIM_CALL(ReduceDataBlock), mode, type);
  sim::reg::Reduce(kForm, dst.sim_vector, src.sim_vector, mask.sim_vector, site);
}

template <PairReduce = PairReduce::SUM, typename T = DefaultType, MaskMergeMode mode = MaskMergeMode::ZEROING,
          typename U>
void PairReduceElem(U& dst, const U& src, const MaskReg& mask, SIM_SITE) {
  constexpr auto kForm = sim::reg::FormOf<T, U>(SIM_CALL(PairReduceElem), mode, ReduceType::SUM);
  sim::reg::Reduce(kForm, dst.sim_vector, src.sim_vector, mask.sim_vector, site);
}

}  // namespace AscendC::Reg
