// Sorting, largest score first. 910B and 950 sort 8-byte pairs of a score and an index; 310P sorts region
// proposals, which have eight fields.
#pragma once

#include "layout.h"

namespace AscendC {

constexpr uint8_t MRG_SORT_ELEMENT_LEN = 4;

template <typename T>
struct MrgSortSrcList {
  MrgSortSrcList() {}
  MrgSortSrcList(const LocalTensor<T>& a, const LocalTensor<T>& b, const LocalTensor<T>& c,
                 const LocalTensor<T>& d)
      : src1(a), src2(b), src3(c), src4(d) {}

  LocalTensor<T> src1, src2, src3, src4;
};

struct MrgSort4Info {
  MrgSort4Info() {}
  MrgSort4Info(const uint16_t* lengths, bool suspends, uint16_t valid, uint16_t repeats)
      : elementLengths{lengths[0], lengths[1], lengths[2], lengths[3]},
        ifExhaustedSuspension(suspends),
        validBit(valid),
        repeatTimes(repeats) {}

  uint16_t elementLengths[MRG_SORT_ELEMENT_LEN] = {};
  bool ifExhaustedSuspension = false;
  uint16_t validBit = 0, repeatTimes = 1;
};

#define SIM_MERGE(Name, of_proposals)                                                                        \
  template <typename T>                                                                                      \
  void Name(const LocalTensor<T>& dst, const MrgSortSrcList<T>& src, const MrgSort4Info& params, SIM_SITE) { \
    const uint16_t* lengths = params.elementLengths;                                                         \
    const sim::SortedLists lists{                                                                            \
        {src.src1.sim_ref(), src.src2.sim_ref(), src.src3.sim_ref(), src.src4.sim_ref()},                    \
        {lengths[0], lengths[1], lengths[2], lengths[3]},                                                    \
        params.validBit,                                                                                     \
        params.repeatTimes,                                                                                  \
        params.ifExhaustedSuspension};                                                                       \
    sim::runtime::MergeSorted(sim::CallOf(#Name, site, dst, src.src1), lists, of_proposals);                 \
  }
SIM_MERGE(MrgSort, false)
SIM_MERGE(MrgSort4, true)
#undef SIM_MERGE

inline void GetMrgSortResult(uint16_t& list1, uint16_t& list2, uint16_t& list3, uint16_t& list4, SIM_SITE) {
  uint16_t* const counts[] = {&list1, &list2, &list3, &list4};
  for (uint32_t i = 0; i < MRG_SORT_ELEMENT_LEN; ++i) *counts[i] = sim::runtime::MergedCount(i, site);
}

template <typename T, bool isExhaustedSuspension = false>
void MrgSort(const LocalTensor<T>& dst, const MrgSortSrcList<T>& sortList, const uint16_t* elementCountList,
             uint32_t* sortedNum, uint16_t validBit, int32_t repeatTime, SIM_SITE) {
  const MrgSort4Info params(elementCountList, isExhaustedSuspension, validBit, repeatTime);
  __NPU_ARCH__ == 2002 ? MrgSort4(dst, sortList, params, site) : MrgSort(dst, sortList, params, site);
  for (uint32_t i = 0; isExhaustedSuspension && i < MRG_SORT_ELEMENT_LEN; ++i) {
    sortedNum[i] = sim::runtime::MergedCount(i, site);
  }
}

template <typename T>
void Sort32(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<uint32_t>& src1,
            int32_t repeatTime, SIM_SITE) {
  sim::runtime::SortPairs(sim::CallOf("Sort32", site, dst, src0), sim::Strided(src1), repeatTime, false);
}

template <typename T>
void RpSort16(const LocalTensor<T>& dst, const LocalTensor<T>& src, int32_t repeatTime, SIM_SITE) {
  sim::runtime::SortProposals(sim::CallOf("RpSort16", site, dst, src), repeatTime);
}

template <typename T>
void ProposalConcat(const LocalTensor<T>& dst, const LocalTensor<T>& src, int32_t repeatTime,
                    int32_t modeNumber, SIM_SITE) {
  sim::runtime::MoveProposalField(sim::CallOf("ProposalConcat", site, dst, src), repeatTime, modeNumber,
                                  true);
}

template <typename T>
void ProposalExtract(const LocalTensor<T>& dst, const LocalTensor<T>& src, int32_t repeatTime,
                     int32_t modeNumber, SIM_SITE) {
  sim::runtime::MoveProposalField(sim::CallOf("ProposalExtract", site, dst, src), repeatTime, modeNumber,
                                  false);
}

// In elements of T.
template <typename T>
constexpr uint32_t GetSortLen(uint32_t elemCount) {
  return elemCount * (__NPU_ARCH__ == 2002 ? 8 : 8 / sizeof(T));
}
template <typename T>
constexpr uint32_t GetSortOffset(uint32_t elemOffset) {
  return GetSortLen<T>(elemOffset);
}

#if __NPU_ARCH__ != 2002
// Only 310P has to rearrange the scores.
template <typename T>
void Concat(LocalTensor<T>& concat, const LocalTensor<T>& src, const LocalTensor<T>&, int32_t) {
  concat = src;
}

template <typename T, bool isFullSort>
void Sort(const LocalTensor<T>& dst, const LocalTensor<T>& concat, const LocalTensor<uint32_t>& index,
          const LocalTensor<T>& tmp, int32_t repeatTime, SIM_SITE) {
  sim::runtime::SortPairs(sim::CallOf("Sort", site, dst, concat, tmp), sim::Strided(index), repeatTime,
                          isFullSort);
}

template <typename T>
void Extract(const LocalTensor<T>& dstValue, const LocalTensor<uint32_t>& dstIndex,
             const LocalTensor<T>& sorted, int32_t repeatTime, SIM_SITE) {
  sim::runtime::ExtractPairs(sim::CallOf("Extract", site, dstValue, sorted), sim::Strided(dstIndex),
                             repeatTime);
}
#endif

}  // namespace AscendC
