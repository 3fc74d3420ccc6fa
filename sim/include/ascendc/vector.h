// What all vector calls share: masks, repeats and strides.
#pragma once

#include "constants.h"
#include "tensor.h"

namespace sim {

// Either of CANN's mask parameters: a number of leading lanes, or an array with a bit for each lane.
class Mask {
 public:
  Mask(uint64_t leading) : leading_(leading) {}
  Mask(const uint64_t* bits) : bits_(bits) {}

  // `Widest` is the widest element type of the call. Only 16-bit lanes are known to have a second word.
  template <typename Widest, bool sets_mask = true>
  Extent Times(int64_t repeats) const {
    if (!bits_) return {Extent::kLeading, sets_mask, leading_, 0, repeats};
    return {Extent::kBits, sets_mask, bits_[0], sizeof(Widest) <= 2 ? bits_[1] : 0, repeats};
  }

 private:
  uint64_t leading_ = 0;
  const uint64_t* bits_ = nullptr;
};

template <typename T>
Operand Strided(const AscendC::LocalTensor<T>& tensor, int64_t block_stride = 1,
                int64_t repeat_stride = kBlocksPerRepeat) {
  static_assert(!std::is_same_v<T, double>, "a double can only be copied");
  return {tensor.sim_ref(), kTypeOf<T>, block_stride, repeat_stride};
}

template <typename T, typename U>
using Wider = typename AscendC::Conditional<(sizeof(T) > sizeof(U)), T, U>::type;

}  // namespace sim

namespace AscendC {

struct UnaryRepeatParams {
  constexpr UnaryRepeatParams() {}
  constexpr UnaryRepeatParams(int64_t dstBlk, int64_t srcBlk, int64_t dstRep, int64_t srcRep)
      : dstBlkStride(dstBlk), srcBlkStride(srcBlk), dstRepStride(dstRep), srcRepStride(srcRep) {}

  int64_t dstBlkStride = 1, srcBlkStride = 1, dstRepStride = 8, srcRepStride = 8;
};

struct BinaryRepeatParams {
  constexpr BinaryRepeatParams() {}
  constexpr BinaryRepeatParams(int64_t dstBlk, int64_t src0Blk, int64_t src1Blk, int64_t dstRep,
                               int64_t src0Rep, int64_t src1Rep)
      : dstBlkStride(dstBlk),
        src0BlkStride(src0Blk),
        src1BlkStride(src1Blk),
        dstRepStride(dstRep),
        src0RepStride(src0Rep),
        src1RepStride(src1Rep) {}

  int64_t dstBlkStride = 1, src0BlkStride = 1, src1BlkStride = 1;
  int64_t dstRepStride = 8, src0RepStride = 8, src1RepStride = 8;
};

enum class MaskMode : uint8_t { NORMAL, COUNTER };

inline void SetMaskCount(SIM_SITE) { sim::runtime::SetCounterMode(true, site); }
inline void SetMaskNorm(SIM_SITE) { sim::runtime::SetCounterMode(false, site); }
inline void ResetMask() { sim::runtime::SetMask(~uint64_t{0}, ~uint64_t{0}); }

template <typename T, MaskMode = MaskMode::NORMAL>
void SetVectorMask(uint64_t maskHigh, uint64_t maskLow) {
  sim::runtime::SetMask(maskHigh, maskLow);
}

template <typename T, MaskMode mode = MaskMode::NORMAL>
void SetVectorMask(int32_t len, SIM_SITE) {
  if (mode == MaskMode::COUNTER) return sim::runtime::SetMask(0, len);
  sim::runtime::SetMaskLength(sim::kTypeOf<T>, len, site);
}

}  // namespace AscendC

namespace sim {

template <typename T, typename U, typename Mode = int>
VectorCall UnaryCall(Op op, Site site, Extent extent, const AscendC::LocalTensor<T>& dst,
                     const AscendC::LocalTensor<U>& src, const AscendC::UnaryRepeatParams& strides,
                     uint64_t scalar = 0, Mode mode = 0) {
  const Operand to = Strided(dst, strides.dstBlkStride, strides.dstRepStride);
  const Operand from = Strided(src, strides.srcBlkStride, strides.srcRepStride);
  return {op, site, extent, to, from, {}, scalar, static_cast<uint8_t>(mode)};
}

template <typename T, typename U, typename Mode = int>
VectorCall BinaryCall(Op op, Site site, Extent extent, const AscendC::LocalTensor<T>& dst,
                      const AscendC::LocalTensor<U>& src0, const AscendC::LocalTensor<U>& src1,
                      const AscendC::BinaryRepeatParams& strides, Mode mode = 0) {
  const Operand to = Strided(dst, strides.dstBlkStride, strides.dstRepStride);
  const Operand left = Strided(src0, strides.src0BlkStride, strides.src0RepStride);
  const Operand right = Strided(src1, strides.src1BlkStride, strides.src1RepStride);
  return {op, site, extent, to, left, right, 0, static_cast<uint8_t>(mode)};
}

// For the calls that have no source tensor.
inline VectorCall FillCall(Op op, Site site, Extent extent, Operand dst, uint64_t scalar) {
  return {op, site, extent, dst, {}, {}, scalar};
}

}  // namespace sim
