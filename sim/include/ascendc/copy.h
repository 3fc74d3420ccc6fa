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

template <typename T>
Bursts BurstsOf(uint32_t count) {
  return {Bursts::kCount, kTypeOf<T>, 1, count, 0, 0};
}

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

template <typename T>
void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src, uint32_t count,
              sim::Site site = sim::Site()) {
  sim::runtime::CopyIn(dst.sim_ref(), src.sim_ref(), sim::BurstsOf<T>(count), {}, site);
}

template <typename T>
void DataCopy(const GlobalTensor<T>& dst, const LocalTensor<T>& src, uint32_t count,
              sim::Site site = sim::Site()) {
  sim::runtime::CopyOut(dst.sim_ref(), src.sim_ref(), sim::BurstsOf<T>(count), site);
}

template <typename T>
void DataCopy(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint32_t count,
              sim::Site site = sim::Site()) {
  sim::runtime::CopyUb(dst.sim_ref(), src.sim_ref(), sim::BurstsOf<T>(count), site);
}

template <typename T>
void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const DataCopyParams& params,
              sim::Site site = sim::Site()) {
  sim::runtime::CopyIn(dst.sim_ref(), src.sim_ref(), sim::BurstsOf<T>(params, sim::Bursts::kBlocks), {},
                       site);
}

template <typename T>
void DataCopy(const GlobalTensor<T>& dst, const LocalTensor<T>& src, const DataCopyParams& params,
              sim::Site site = sim::Site()) {
  sim::runtime::CopyOut(dst.sim_ref(), src.sim_ref(), sim::BurstsOf<T>(params, sim::Bursts::kBlocks), site);
}

template <typename T>
void DataCopy(const LocalTensor<T>& dst, const LocalTensor<T>& src, const DataCopyParams& params,
              sim::Site site = sim::Site()) {
  sim::runtime::CopyUb(dst.sim_ref(), src.sim_ref(), sim::BurstsOf<T>(params, sim::Bursts::kBlocks), site);
}

template <typename T, PaddingMode mode = PaddingMode::Normal>
void DataCopyPad(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const DataCopyExtParams& params,
                 const DataCopyPadExtParams<T>& padParams, sim::Site site = sim::Site()) {
  sim::runtime::CopyIn(dst.sim_ref(), src.sim_ref(), sim::BurstsOf<T>(params, sim::FormOf(mode)),
                       sim::PaddingOf(padParams), site);
}

template <typename T, PaddingMode mode = PaddingMode::Normal>
void DataCopyPad(const GlobalTensor<T>& dst, const LocalTensor<T>& src, const DataCopyExtParams& params,
                 sim::Site site = sim::Site()) {
  sim::runtime::CopyOut(dst.sim_ref(), src.sim_ref(), sim::BurstsOf<T>(params, sim::FormOf(mode)), site);
}

template <typename T>
void DataCopyPad(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const DataCopyParams& params,
                 const DataCopyPadParams& padParams, sim::Site site = sim::Site()) {
  sim::runtime::CopyIn(dst.sim_ref(), src.sim_ref(), sim::BurstsOf<T>(params, sim::Bursts::kPadded),
                       sim::PaddingOf(padParams), site);
}

template <typename T>
void DataCopyPad(const GlobalTensor<T>& dst, const LocalTensor<T>& src, const DataCopyParams& params,
                 sim::Site site = sim::Site()) {
  sim::runtime::CopyOut(dst.sim_ref(), src.sim_ref(), sim::BurstsOf<T>(params, sim::Bursts::kPadded), site);
}

template <typename T>
void SetAtomicAdd(sim::Site site = sim::Site()) {
  sim::runtime::SetAtomicAdd(sim::kTypeOf<T>, site);
}

inline void SetAtomicNone(sim::Site site = sim::Site()) {
  sim::runtime::SetAtomicAdd(sim::Type::kNone, site);
}
inline void DisableDmaAtomic(sim::Site site = sim::Site()) { SetAtomicNone(site); }

}  // namespace AscendC
