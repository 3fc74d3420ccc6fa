// The vector calls that move elements between lanes.
#pragma once

#include "vector.h"

namespace AscendC {

struct BrcbRepeatParams {
  BrcbRepeatParams() {}
  BrcbRepeatParams(int64_t dstBlk, int64_t dstRep) : dstBlkStride(dstBlk), dstRepStride(dstRep) {}

  int64_t dstBlkStride = 1, dstRepStride = 8;
};

struct GatherRepeatParams : BrcbRepeatParams {
  using BrcbRepeatParams::BrcbRepeatParams;
};

struct GatherMaskParams {
  GatherMaskParams() {}
  GatherMaskParams(int64_t src0Blk, int64_t repeats, int64_t src0Rep, int64_t src1Rep)
      : src0BlockStride(src0Blk),
        repeatTimes(repeats),
        src0RepeatStride(src0Rep),
        src1RepeatStride(src1Rep) {}

  int64_t src0BlockStride = 1, repeatTimes = 0, src0RepeatStride = 8, src1RepeatStride = 8;
};

struct TransDataTo5HDParams {
  TransDataTo5HDParams() {}
  TransDataTo5HDParams(bool dstHigh, bool srcHigh, int64_t repeats, int64_t dstRep, int64_t srcRep)
      : dstHighHalf(dstHigh),
        srcHighHalf(srcHigh),
        repeatTimes(repeats),
        dstRepStride(dstRep),
        srcRepStride(srcRep) {}

  bool dstHighHalf = false, srcHighHalf = false;
  int64_t repeatTimes = 1, dstRepStride = 0, srcRepStride = 0;
};

constexpr int32_t NCHW_CONV_ADDR_LIST_SIZE = 16;

}  // namespace AscendC

namespace sim {

// Whole repeats, for the calls that have no mask.
inline Extent Repeats(int64_t repeats) { return {Extent::kBits, true, ~uint64_t{0}, ~uint64_t{0}, repeats}; }

template <typename T>
uint64_t GatherMask(const AscendC::LocalTensor<T>& dst, const AscendC::LocalTensor<T>& src, Operand pattern,
                    uint8_t fixed_pattern, bool by_count, uint32_t count,
                    const AscendC::GatherMaskParams& params, Site site) {
  Extent extent = by_count ? Count(count) : Repeats(0);
  extent.repeats = params.repeatTimes;
  return runtime::GatherMask({Op::kGatherMask, site, extent, Strided(dst),
                              Strided(src, params.src0BlockStride, params.src0RepeatStride), pattern,
                              fixed_pattern});
}

}  // namespace sim

namespace AscendC {

template <typename T>
void Brcb(const LocalTensor<T>& dst, const LocalTensor<T>& src, int64_t repeatTime,
          const BrcbRepeatParams& params, SIM_SITE) {
  sim::runtime::Brcb({sim::Op::kBrcb, site, sim::Repeats(repeatTime),
                      sim::Strided(dst, params.dstBlkStride, params.dstRepStride), sim::Strided(src)});
}

template <typename T>
void CreateVecIndex(LocalTensor<T> dst, const T& firstValue, uint32_t count, SIM_SITE) {
  sim::runtime::CreateVecIndex(sim::FillCall(sim::Op::kCreateVecIndex, site, sim::Count(count),
                                             sim::Strided(dst), sim::ToBits(firstValue)));
}

template <typename T>
void Gather(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& srcOffset,
            uint32_t srcBaseAddr, uint32_t count, SIM_SITE) {
  sim::runtime::Gather({sim::Op::kGather, site, sim::Count(count), sim::Strided(dst), sim::Strided(src),
                        sim::Strided(srcOffset), srcBaseAddr});
}

template <typename T>
void Gather(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& srcOffset,
            uint32_t srcBaseAddr, sim::Mask mask, int64_t repeatTime, int64_t dstRepStride, SIM_SITE) {
  sim::runtime::Gather({sim::Op::kGather, site, mask.Times<T>(repeatTime), sim::Strided(dst, 1, dstRepStride),
                        sim::Strided(src), sim::Strided(srcOffset), srcBaseAddr});
}

template <typename T>
void Gatherb(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& offset,
             int64_t repeatTime, const GatherRepeatParams& params, SIM_SITE) {
  const sim::Operand blocks =
      sim::Strided(dst, params.dstBlkStride ? params.dstBlkStride : 1, params.dstRepStride);
  sim::runtime::Gather(
      {sim::Op::kGatherb, site, sim::Repeats(repeatTime), blocks, sim::Strided(src), sim::Strided(offset)});
}

template <typename T>
void GatherMask(const LocalTensor<T>& dst, const LocalTensor<T>& src0, uint8_t src1Pattern, bool reduceMode,
                uint32_t mask, const GatherMaskParams& params, uint64_t& rsvdCnt, SIM_SITE) {
  rsvdCnt = sim::GatherMask(dst, src0, {}, src1Pattern, reduceMode, mask, params, site);
}

template <typename T, typename U>
void GatherMask(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<U>& src1Pattern,
                bool reduceMode, uint32_t mask, const GatherMaskParams& params, uint64_t& rsvdCnt, SIM_SITE) {
  static_assert(SupportType<U, uint8_t, uint16_t, uint32_t>() && sizeof(U) == sizeof(T),
                "the pattern must be unsigned and as wide as the elements");
  rsvdCnt = sim::GatherMask(dst, src0, sim::Strided(src1Pattern, 1, params.src1RepeatStride), 0, reduceMode,
                            mask, params, site);
}

template <typename T>
void Transpose(const LocalTensor<T>& dst, const LocalTensor<T>& src, SIM_SITE) {
  sim::runtime::Transpose({sim::Op::kTranspose, site, sim::Repeats(2), sim::Strided(dst), sim::Strided(src)});
}

template <typename T>
void TransDataTo5HD(const uint64_t* dstList, const uint64_t* srcList, const TransDataTo5HDParams& params,
                    SIM_SITE) {
  const sim::Operand dst{{}, sim::kTypeOf<T>, 1, params.dstRepStride},
      src{{}, dst.type, 1, params.srcRepStride};
  sim::VectorCall call{sim::Op::kTransDataTo5HD, site, sim::Repeats(params.repeatTimes), dst, src};
  call.mode = 2 * params.dstHighHalf + params.srcHighHalf;
  sim::runtime::TransDataTo5HD(call, dstList, srcList);
}

template <typename T>
void TransDataTo5HD(const LocalTensor<T> (&dstList)[NCHW_CONV_ADDR_LIST_SIZE],
                    const LocalTensor<T> (&srcList)[NCHW_CONV_ADDR_LIST_SIZE],
                    const TransDataTo5HDParams& params, SIM_SITE) {
  uint64_t dst[NCHW_CONV_ADDR_LIST_SIZE], src[NCHW_CONV_ADDR_LIST_SIZE];
  for (int i = 0; i < NCHW_CONV_ADDR_LIST_SIZE; ++i) {
    dst[i] = dstList[i].GetPhyAddr();
    src[i] = srcList[i].GetPhyAddr();
  }
  TransDataTo5HD<T>(dst, src, params, site);
}

}  // namespace AscendC
