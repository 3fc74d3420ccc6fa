// Copies between global memory and UB, and DataCopy within UB.
#pragma once

#include "tensor.h"

namespace AscendC {

// Lengths and gaps are in 32-byte blocks for DataCopy. DataCopyPad counts the length and the gap in global
// memory in bytes.
struct DataCopyParams {
  DataCopyParams() {}
  DataCopyParams(int64_t count, int64_t len, int64_t src, int64_t dst)
      : blockCount(count), blockLen(len), srcStride(src), dstStride(dst) {}

  int64_t blockCount = 1, blockLen = 0;
  union {
    int64_t srcStride = 0, srcGap;
  };
  union {
    int64_t dstStride = 0, dstGap;
  };
};

struct DataCopyExtParams {
  DataCopyExtParams() {}
  DataCopyExtParams(int64_t count, int64_t len, int64_t src, int64_t dst, uint32_t reserved)
      : blockCount(count), blockLen(len), srcStride(src), dstStride(dst), rsv(reserved) {}

  int64_t blockCount = 1, blockLen = 0, srcStride = 0, dstStride = 0;
  uint32_t rsv = 0;
};

template <typename T>
struct DataCopyPadExtParams {
  DataCopyPadExtParams() {}
  DataCopyPadExtParams(bool pad, int64_t left, int64_t right, T value)
      : isPad(pad), leftPadding(left), rightPadding(right), paddingValue(value) {}

  bool isPad = false;
  int64_t leftPadding = 0, rightPadding = 0;
  T paddingValue{};
};

// Its paddingValue is the element's bits.
struct DataCopyPadParams : DataCopyPadExtParams<uint64_t> {
  using DataCopyPadExtParams::DataCopyPadExtParams;
};

enum class PaddingMode : uint8_t { Normal, Compact };

}  // namespace AscendC

namespace sim {

template <typename T, typename Params>
Bursts BurstsOf(const Params& params, Bursts::Form form) {
  return {form, kTypeOf<T>, params.blockCount, params.blockLen, params.srcStride, params.dstStride};
}

template <typename T>
Padding PaddingOf(const AscendC::DataCopyPadExtParams<T>& params) {
  return {params.isPad, params.leftPadding, params.rightPadding, ToBits(params.paddingValue)};
}

constexpr Bursts::Form FormOf(AscendC::PaddingMode mode) {
  return mode == AscendC::PaddingMode::Compact ? Bursts::kCompact : Bursts::kPaddedExt;
}

}  // namespace sim

namespace AscendC {

#define SIM_DATA_COPY(Dst, Src, Copy)                                                                        \
  template <typename T>                                                                                      \
  void DataCopy(const Dst<T>& dst, const Src<T>& src, uint32_t count, SIM_SITE) {                            \
    sim::runtime::Copy(dst.sim_ref(), src.sim_ref(), {sim::Bursts::kCount, sim::kTypeOf<T>, 1, count, 0, 0}, \
                       site);                                                                                \
  }                                                                                                          \
  template <typename T>                                                                                      \
  void DataCopy(const Dst<T>& dst, const Src<T>& src, const DataCopyParams& params, SIM_SITE) {              \
    sim::runtime::Copy(dst.sim_ref(), src.sim_ref(), sim::BurstsOf<T>(params, sim::Bursts::kBlocks), site);  \
  }
SIM_DATA_COPY(LocalTensor, GlobalTensor, CopyIn)
SIM_DATA_COPY(GlobalTensor, LocalTensor, CopyOut)
SIM_DATA_COPY(LocalTensor, LocalTensor, CopyUb)
#undef SIM_DATA_COPY

template <typename T, PaddingMode mode = PaddingMode::Normal>
void DataCopyPad(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const DataCopyExtParams& params,
                 const DataCopyPadExtParams<T>& padParams, SIM_SITE) {
  sim::runtime::CopyIn(dst.sim_ref(), src.sim_ref(), sim::BurstsOf<T>(params, sim::FormOf(mode)), site,
                       sim::PaddingOf(padParams));
}

template <typename T, PaddingMode mode = PaddingMode::Normal>
void DataCopyPad(const GlobalTensor<T>& dst, const LocalTensor<T>& src, const DataCopyExtParams& params,
                 SIM_SITE) {
  sim::runtime::CopyOut(dst.sim_ref(), src.sim_ref(), sim::BurstsOf<T>(params, sim::FormOf(mode)), site);
}

template <typename T>
void DataCopyPad(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const DataCopyParams& params,
                 const DataCopyPadParams& padParams, SIM_SITE) {
  sim::runtime::CopyIn(dst.sim_ref(), src.sim_ref(), sim::BurstsOf<T>(params, sim::Bursts::kPadded), site,
                       sim::PaddingOf(padParams));
}

template <typename T>
void DataCopyPad(const GlobalTensor<T>& dst, const LocalTensor<T>& src, const DataCopyParams& params,
                 SIM_SITE) {
  sim::runtime::CopyOut(dst.sim_ref(), src.sim_ref(), sim::BurstsOf<T>(params, sim::Bursts::kPadded), site);
}

template <typename T, TPosition pos = TPosition::MAX>
void SetPadValue(T paddingValue, SIM_SITE) {
  sim::runtime::SetPadValue(sim::ToBits(paddingValue), site);
}

// Strides are in bytes, from the start of one round to the start of the next.
struct LoopModeParams {
  uint32_t loop1Size = 0, loop2Size = 0;
  uint64_t loop1SrcStride = 0, loop1DstStride = 0, loop2SrcStride = 0, loop2DstStride = 0;
};

enum class DataCopyMVType : uint8_t { UB_TO_OUT, OUT_TO_UB };

inline void SetLoopModePara(const LoopModeParams& params, DataCopyMVType type, SIM_SITE) {
  const sim::CopyLoops loops{{{params.loop1Size, params.loop1SrcStride, params.loop1DstStride},
                              {params.loop2Size, params.loop2SrcStride, params.loop2DstStride}}};
  sim::runtime::SetCopyLoops(type == DataCopyMVType::OUT_TO_UB, &loops, site);
}

inline void ResetLoopModePara(DataCopyMVType type, SIM_SITE) {
  sim::runtime::SetCopyLoops(type == DataCopyMVType::OUT_TO_UB, nullptr, site);
}

#define SIM_SET_ATOMIC(Name)                            \
  template <typename T>                                 \
  void SetAtomic##Name(SIM_SITE) {                      \
    sim::runtime::SetAtomicOp(sim::Op::k##Name, site);  \
    sim::runtime::SetAtomicType(sim::kTypeOf<T>, site); \
  }
SIM_SET_ATOMIC(Add)
SIM_SET_ATOMIC(Max)
SIM_SET_ATOMIC(Min)
#undef SIM_SET_ATOMIC

template <typename T>
void SetAtomicType(SIM_SITE) {
  sim::runtime::SetAtomicType(sim::kTypeOf<T>, site);
}

inline void SetAtomicNone(SIM_SITE) { sim::runtime::SetAtomicNone(site); }
inline void DisableDmaAtomic(SIM_SITE) { SetAtomicNone(site); }

}  // namespace AscendC
