// The calls that fill tensors, or move elements as a shape says.
#pragma once

#include "../../kernel_tiling/kernel_tiling.h"
#include "../allocators.h"
#include "../arithmetic.h"
#include "../copy.h"
#include "../rearrange.h"
#include "operands.h"

namespace AscendC {

// CANN 8.5 renamed BroadCast, and kept both.
#define SIM_BROADCAST(Name)                                                                               \
  template <typename T, int32_t dim, int32_t axis, bool isReuseSource = false>                            \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const uint32_t* dstShape,               \
            const uint32_t* srcShape, sim::Scratch sharedTmpBuffer = {}, SIM_SITE) {                      \
    static_assert((dim == 1 || dim == 2) && (axis == 0 || axis == 1), "dim is 1 or 2, and axis 0 or 1");  \
    sim::runtime::BroadcastAxis(sim::CallOf(#Name, site, dst, src, sharedTmpBuffer), dim, axis, dstShape, \
                                srcShape);                                                                \
  }
SIM_BROADCAST(Broadcast)
SIM_BROADCAST(BroadCast)
#undef SIM_BROADCAST

struct PadParams {
  uint16_t leftPad = 0, rightPad = 0;
  int32_t padValue = 0;
};

template <typename T>
void Pad(const LocalTensor<T>& dst, const LocalTensor<T>& src, const PadParams& params,
         sim::Scratch sharedTmpBuffer, const PadTiling& tiling, SIM_SITE) {
  sim::runtime::Pad(sim::CallOf("Pad", site, dst, src, sharedTmpBuffer),
                    {tiling.srcHeight, tiling.srcOriWidth, tiling.srcWidth}, params.leftPad, params.rightPad,
                    sim::ToBits(static_cast<T>(params.padValue)));
}

template <typename T>
void Pad(const LocalTensor<T>& dst, const LocalTensor<T>& src, const PadParams& params,
         const PadTiling& tiling, SIM_SITE) {
  Pad(dst, src, params, {}, tiling, site);
}

struct UnPadParams {
  uint16_t leftPad = 0, rightPad = 0;
};

template <typename T>
void UnPad(const LocalTensor<T>& dst, const LocalTensor<T>& src, const UnPadParams& params,
           sim::Scratch sharedTmpBuffer, const UnPadTiling& tiling, SIM_SITE) {
  sim::runtime::UnPad(sim::CallOf("UnPad", site, dst, src, sharedTmpBuffer),
                      {tiling.srcHeight, tiling.srcWidth - params.rightPad, tiling.srcWidth});
}

template <typename T>
void UnPad(const LocalTensor<T>& dst, const LocalTensor<T>& src, const UnPadParams& params,
           const UnPadTiling& tiling, SIM_SITE) {
  UnPad(dst, src, params, {}, tiling, site);
}

enum class TransposeType : uint8_t {
  TRANSPOSE_TYPE_NONE,
  TRANSPOSE_NZ2ND_0213,
  TRANSPOSE_NZ2NZ_0213,
  TRANSPOSE_NZ2NZ_012_WITH_N,
  TRANSPOSE_NZ2ND_012_WITH_N,
  TRANSPOSE_NZ2ND_012_WITHOUT_N,
  TRANSPOSE_NZ2NZ_012_WITHOUT_N,
  TRANSPOSE_ND2ND_ONLY,
  TRANSPOSE_ND_UB_GM,
  TRANSPOSE_GRAD_ND_UB_GM,
  TRANSPOSE_ND2ND_B16,
  TRANSPOSE_NCHW2NHWC,
  TRANSPOSE_NHWC2NCHW,
  TRANSPOSE_ND2ND_021,
  TRANSPOSE_ND2ND_102,
  TRANSPOSE_ND2ND_210,
};

// CANN 8.5 renamed ConfusionTranspose, and kept both.
#define SIM_TRANSPOSE(Name)                                                                             \
  template <typename T>                                                                                 \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, sim::Scratch sharedTmpBuffer,         \
            TransposeType type, const ConfusionTransposeTiling& tiling, SIM_SITE) {                     \
    sim::runtime::Permute(sim::CallOf("Transpose", site, dst, src, sharedTmpBuffer),                    \
                          static_cast<uint32_t>(type),                                                  \
                          {tiling.param0, tiling.param1, tiling.param2, tiling.param3, tiling.param4}); \
  }                                                                                                     \
  template <typename T>                                                                                 \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, TransposeType type,                   \
            const ConfusionTransposeTiling& tiling, SIM_SITE) {                                         \
    Name(dst, src, {}, type, tiling, site);                                                             \
  }
SIM_TRANSPOSE(Transpose)
SIM_TRANSPOSE(ConfusionTranspose)
#undef SIM_TRANSPOSE

struct TransposeParamsExt {
  uint16_t nSize = 0, cSize = 0, hSize = 0, wSize = 0;
  TransposeType transposeType = TransposeType::TRANSPOSE_ND2ND_B16;
};

template <typename T>
void Transpose(const LocalTensor<T>& dst, const LocalTensor<T>& src,
               const LocalTensor<uint8_t>& sharedTmpBuffer, const TransposeParamsExt& params, SIM_SITE) {
  if (params.transposeType == TransposeType::TRANSPOSE_ND2ND_B16) return Transpose(dst, src, site);
  sim::runtime::Permute(sim::CallOf("Transpose", site, dst, src, sharedTmpBuffer),
                        static_cast<uint32_t>(params.transposeType),
                        {params.nSize, params.cSize, uint32_t{params.hSize} * params.wSize});
}

struct SelectWithBytesMaskShapeInfo {
  uint32_t firstAxis = 0, srcLastAxis = 0, maskLastAxis = 0;
};

// CANN 8.5 renamed SelectWithBytesMask, and kept both. The rest are the two sources, `src` and `scalar`.
#define SIM_SELECT(Name, scalar_first, ...)                                                               \
  template <typename T, typename U, bool isReuseMask = true>                                              \
  void Name(const LocalTensor<T>& dst, __VA_ARGS__, const LocalTensor<U>& mask,                           \
            const LocalTensor<uint8_t>& sharedTmpBuffer, const SelectWithBytesMaskShapeInfo& info,        \
            SIM_SITE) {                                                                                   \
    sim::runtime::SelectByBytes(sim::CallOf(#Name, site, dst, src, sharedTmpBuffer), sim::ToBits(scalar), \
                                scalar_first, sim::Strided(mask),                                         \
                                {info.firstAxis, info.srcLastAxis, info.maskLastAxis});                   \
  }
SIM_SELECT(Select, false, const LocalTensor<T>& src, T scalar)
SIM_SELECT(Select, true, T scalar, const LocalTensor<T>& src)
SIM_SELECT(SelectWithBytesMask, false, const LocalTensor<T>& src, T scalar)
SIM_SELECT(SelectWithBytesMask, true, T scalar, const LocalTensor<T>& src)
#undef SIM_SELECT

template <typename T>
void Scatter(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& dstOffset,
             uint32_t dstBaseAddr, uint32_t count, SIM_SITE) {
  sim::runtime::Scatter({sim::Op::kLibrary, site, sim::Count(count), sim::Strided(dst), sim::Strided(src),
                         sim::Strided(dstOffset), dstBaseAddr});
}

template <typename T>
void Scatter(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& dstOffset,
             uint32_t dstBaseAddr, sim::Mask mask, int64_t repeatTime, int64_t srcRepStride, SIM_SITE) {
  sim::runtime::Scatter({sim::Op::kLibrary, site, mask.Times<T>(repeatTime), sim::Strided(dst),
                         sim::Strided(src, 1, srcRepStride), sim::Strided(dstOffset), dstBaseAddr});
}

template <typename T>
void Arange(const LocalTensor<T>& dst, T firstValue, T diffValue, int32_t count, SIM_SITE) {
  CreateVecIndex(dst, T(0), count, site);
  PipeBarrier<PIPE_V>(site);
  Muls(dst, dst, diffValue, count, site);
  PipeBarrier<PIPE_V>(site);
  Adds(dst, dst, firstValue, count, site);
}

// Its name before CANN 8.5.
template <typename T>
void ArithProgression(const LocalTensor<T>& dst, T firstValue, T diffValue, int32_t count, SIM_SITE) {
  Arange(dst, firstValue, diffValue, count, site);
}

// It goes through the space that the buffers leave, and does not wait for its copies.
template <typename T>
void Fill(const GlobalTensor<T>& dst, uint64_t size, T value, SIM_SITE) {
  LocalTensor<T> tile;
  PopStackBuffer<T, TPosition::LCM>(tile, site);
  constexpr uint32_t kPerBlock = ONE_BLK_SIZE / sizeof(T), kMost = MAX_REPEAT_TIMES * kPerBlock;
  const uint32_t length = tile.GetSize() == 0 ? kPerBlock : tile.GetSize() < kMost ? tile.GetSize() : kMost;
  Duplicate(tile, value, length, site);
  const TEventID id = GetTPipePtr(site)->FetchEventID(HardEvent::V_MTE3, site);
  SetFlag<HardEvent::V_MTE3>(id, site);
  WaitFlag<HardEvent::V_MTE3>(id, site);
  for (uint64_t done = 0; done < size; done += length) {
    const uint32_t count = size - done < length ? size - done : length;
    if (__NPU_ARCH__ == 2002) {
      DataCopy(dst[done], tile, (count + kPerBlock - 1) / kPerBlock * kPerBlock, site);
    } else {
      DataCopyPad(dst[done], tile, DataCopyExtParams(1, count * sizeof(T), 0, 0, 0), site);
    }
  }
}

// Its older names.
template <typename T>
void InitGlobalMemory(const GlobalTensor<T>& dst, uint64_t size, T value, SIM_SITE) {
  Fill(dst, size, value, site);
}
template <typename T>
void InitOutput(const GlobalTensor<T>& dst, uint32_t size, T value = 0, SIM_SITE) {
  Fill(dst, size, value, site);
}

#if __NPU_ARCH__ == 3510
struct BroadcastTiling {
  uint32_t rank;
};

template <typename T, int constRank = -1, uint32_t* = nullptr, uint32_t* = nullptr>
void GetBroadcastTilingInfo(uint32_t rank, const uint32_t*, const uint32_t*, bool srcInnerPad,
                            BroadcastTiling& tiling, SIM_SITE) {
  sim::runtime::Require(!srcInnerPad, "Broadcast from padded rows", site);
  tiling.rank = rank;
}

template <typename T, int constRank = -1, uint32_t* = nullptr, uint32_t* = nullptr, bool = false>
void Broadcast(const LocalTensor<T>& dst, const LocalTensor<T>& src, const uint32_t* dstShape,
               const uint32_t* srcShape, const BroadcastTiling* tiling, SIM_SITE) {
  sim::runtime::Broadcast(sim::CallOf("Broadcast", site, dst, src), tiling->rank, dstShape, srcShape);
}

#define SIM_INTERLEAVING(Name, undoes)                                                                     \
  template <typename T>                                                                                    \
  void Name(const LocalTensor<T>& dst0, const LocalTensor<T>& dst1, const LocalTensor<T>& src0,            \
            const LocalTensor<T>& src1, int32_t count, SIM_SITE) {                                         \
    sim::runtime::Interleave(sim::CallOf(#Name, site, dst0, src0), sim::Strided(dst1), sim::Strided(src1), \
                             count, undoes);                                                               \
  }
SIM_INTERLEAVING(Interleave, false)
SIM_INTERLEAVING(DeInterleave, true)
#undef SIM_INTERLEAVING

template <typename T>
void DeInterleave(const LocalTensor<T>& dst0, const LocalTensor<T>& dst1, const LocalTensor<T>& src,
                  int32_t srcCount, SIM_SITE) {
  sim::runtime::Interleave(sim::CallOf("DeInterleave", site, dst0, src), sim::Strided(dst1), {}, srcCount / 2,
                           true);
}
#endif

}  // namespace AscendC
