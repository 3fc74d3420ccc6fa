// Typed views of the unified buffer and of global memory.
#pragma once

#include "scalars.h"

namespace sim {

template <typename T>
struct Expression;

// Stands for the reference that a tensor's operator() returns, so that its uses are checked.
template <typename T, typename Ref>
struct Element {
  operator T() const { return FromBits<T>(runtime::Load(ref, kTypeOf<T>, site)); }
  void operator=(T value) const { runtime::Store(ref, kTypeOf<T>, ToBits(value), site); }
  void operator=(const Element& other) const { *this = other.operator T(); }

  Ref ref;
  Site site;
};

}  // namespace sim

namespace AscendC {

enum class TPosition : int32_t { GM, VECIN, VECOUT, VECCALC, LCM = VECCALC };
using QuePosition = TPosition;

enum class CacheMode : uint8_t { CACHE_MODE_DISABLE, CACHE_MODE_NORMAL };
enum CacheRwMode { READ = 1, WRITE = 2, RW = 3 };
enum class CacheLine : uint64_t { SINGLE_CACHE_LINE, ENTIRE_DATA_CACHE };
enum class DcciDst : uint64_t { CACHELINE_ALL = 0, CACHELINE_OUT = 2 };

template <typename T>
class LocalTensor {
 public:
  using PrimType = T;

  LocalTensor() = default;
  explicit LocalTensor(sim::UbRef ref) : ref_(ref) {}
  // For kernels that lay out UB themselves, without a TPipe.
  LocalTensor(TPosition, uint32_t address, uint32_t size, SIM_SITE)
      : ref_(sim::runtime::EnterPipe("LocalTensor", site).StaticTensor(address, Bytes(size))) {}

  LocalTensor operator[](uint32_t offset) const {
    return LocalTensor({ref_.address + Bytes(offset), ref_.end, ref_.buffer, ref_.lease});
  }
  template <typename U>
  LocalTensor<U> ReinterpretCast() const {
    return LocalTensor<U>(ref_);
  }

  template <typename U>
  void operator=(const sim::Expression<U>& expression) const {
    expression.AssignTo(*this);
  }

  sim::Element<T, sim::UbRef> operator()(uint32_t index, SIM_SITE) const {
    return {(*this)[index].ref_, site};
  }
  T GetValue(uint32_t index, SIM_SITE) const { return (*this)(index, site).operator T(); }
  template <typename U>
  void SetValue(uint32_t index, U value, SIM_SITE) const {
    (*this)(index, site) = static_cast<T>(value);
  }

  uint64_t GetPhyAddr(uint32_t offset = 0) const {
    return reinterpret_cast<uint64_t>(sim::runtime::UbPointer((*this)[offset].ref_));
  }
  uint32_t GetLength() const { return ref_.end - ref_.address; }
  uint32_t GetSize() const { return GetLength() * 8 / sim::kBitsOf<T>; }
  void SetSize(uint32_t size, SIM_SITE) { ref_ = sim::runtime::Resize(ref_, 0, Bytes(size), site); }

  // The simulator's own.
  sim::UbRef sim_ref() const { return ref_; }

 private:
  static uint64_t Bytes(uint64_t elements) { return elements * sim::kBitsOf<T> / 8; }

  sim::UbRef ref_;
};

template <typename T>
class GlobalTensor {
 public:
  using PrimType = T;

  GlobalTensor() = default;
  explicit GlobalTensor(sim::GmRef ref) : ref_(ref) {}

  void SetGlobalBuffer(T* buffer) { ref_ = {reinterpret_cast<uintptr_t>(buffer)}; }
  void SetGlobalBuffer(T* buffer, uint64_t size) {
    SetGlobalBuffer(buffer);
    ref_.end = ref_.address + Bytes(size);
  }
  template <CacheRwMode = RW>
  void SetL2CacheHint(CacheMode mode, SIM_SITE) {
    sim::runtime::Require(__NPU_ARCH__ != 2002, "SetL2CacheHint", site);
    ref_.bypass_l2 = mode == CacheMode::CACHE_MODE_DISABLE;
  }

  GlobalTensor operator[](uint64_t offset) const {
    return GlobalTensor({ref_.address + Bytes(offset), ref_.end, ref_.bypass_l2});
  }

  sim::Element<T, sim::GmRef> operator()(uint64_t offset, SIM_SITE) const {
    return {(*this)[offset].ref_, site};
  }
  T GetValue(uint64_t offset, SIM_SITE) const { return (*this)(offset, site).operator T(); }
  void SetValue(uint64_t offset, T value, SIM_SITE) { (*this)(offset, site) = value; }

  const T* GetPhyAddr() const { return GetPhyAddr(0); }
  T* GetPhyAddr(uint64_t offset) const { return reinterpret_cast<T*>(ref_.address + Bytes(offset)); }
  uint64_t GetSize() const { return ref_.end ? (ref_.end - ref_.address) * 8 / sim::kBitsOf<T> : 0; }

  // The simulator's own.
  sim::GmRef sim_ref() const { return ref_; }

 private:
  static uint64_t Bytes(uint64_t elements) {
    return sim::kBitsOf<T> < 8 ? elements / 2 : elements * sizeof(T);
  }

  sim::GmRef ref_;
};

template <typename T, CacheLine entireType>
void DataCacheCleanAndInvalid(const GlobalTensor<T>& dst, SIM_SITE) {
  sim::runtime::CleanCache(dst.sim_ref(), entireType == CacheLine::ENTIRE_DATA_CACHE, site);
}

template <typename T, CacheLine entireType, DcciDst>
void DataCacheCleanAndInvalid(const GlobalTensor<T>& dst, SIM_SITE) {
  sim::runtime::Require(__NPU_ARCH__ != 2002, "DataCacheCleanAndInvalid with a DcciDst", site);
  DataCacheCleanAndInvalid<T, entireType>(dst, site);
}

}  // namespace AscendC
