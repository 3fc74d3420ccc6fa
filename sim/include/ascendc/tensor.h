// Typed views of a core's memories and of global memory.
#pragma once

#include "scalars.h"

namespace sim {

template <typename T>
struct Expression;

// Stands for the reference that a tensor's operator() returns, so that its uses are checked.
template <typename T, typename Ref>
struct Element {
  T Get() const { return FromBits<T>(runtime::Load(ref, kTypeOf<T>, site)); }
  // C++ applies only one conversion, and arithmetic on a half needs the one to float.
  operator std::conditional_t<std::is_same_v<T, half>, float, T>() const { return Get(); }
  void operator=(T value) const { runtime::Store(ref, kTypeOf<T>, ToBits(value), site); }
  void operator=(const Element& other) const { *this = other.Get(); }
  SIM_COMPOUND_ASSIGNMENTS(T)

  Ref ref;
  Site site;
};

}  // namespace sim

namespace AscendC {

enum class TPosition : int32_t {
  GM,
  A1,
  A2,
  B1,
  B2,
  C1,
  C2,
  CO1,
  CO2,
  VECIN,
  VECOUT,
  VECCALC,
  LCM = VECCALC,
  MAX
};
using QuePosition = TPosition;

enum class CacheMode : uint8_t { CACHE_MODE_DISABLE, CACHE_MODE_NORMAL };
enum CacheRwMode { READ = 1, WRITE = 2, RW = 3 };
enum class CacheLine : uint64_t { SINGLE_CACHE_LINE, ENTIRE_DATA_CACHE };
enum class DcciDst : uint64_t { CACHELINE_ALL = 0, CACHELINE_OUT = 2 };

enum class DataFormat : uint8_t { ND, NZ, NCHW, NC1HWC0, NHWC, NCDHW, NDC1HWC0, FRACTAL_Z_3D };
constexpr int32_t K_MAX_DIM = 8;

struct ShapeInfo {
  ShapeInfo() {}
  ShapeInfo(uint8_t rank, const uint32_t* extents, DataFormat format = DataFormat::ND)
      : ShapeInfo(rank, extents, rank, extents, format) {}
  ShapeInfo(uint8_t rank, const uint32_t* extents, uint8_t original_rank, const uint32_t* original,
            DataFormat format)
      : shapeDim(rank), originalShapeDim(original_rank), dataFormat(format) {
    for (int axis = 0; axis < K_MAX_DIM; ++axis) {
      if (axis < rank) shape[axis] = extents[axis];
      if (axis < original_rank) originalShape[axis] = original[axis];
    }
  }

  uint32_t shape[K_MAX_DIM] = {}, originalShape[K_MAX_DIM] = {};
  uint8_t shapeDim = 0, originalShapeDim = 0;
  DataFormat dataFormat = DataFormat::ND;
  uint8_t sim_padding = 0;  // So that equal shapes have equal bytes.
};

inline int GetShapeSize(const ShapeInfo& info) {
  int size = 1;
  for (int axis = 0; axis < info.shapeDim; ++axis) size *= info.shape[axis];
  return size;
}

}  // namespace AscendC

namespace sim {

constexpr Space SpaceOf(AscendC::TPosition position) {
  using P = AscendC::TPosition;
  if (position == P::A1 || position == P::B1 || position == P::C1) return Space::kL1;
  if (position == P::A2 || position == P::B2) return position == P::A2 ? Space::kL0A : Space::kL0B;
  return position == P::CO1 ? Space::kL0C : position == P::C2 ? Space::kBiasTable : Space::kUb;
}

// Tensors are copied all the time and few have a shape, so the runtime keeps it for them.
class Shaped {
 public:
  void SetShapeInfo(const AscendC::ShapeInfo& info) {
    shape_ = static_cast<const AscendC::ShapeInfo*>(runtime::Intern(&info, sizeof info));
  }
  AscendC::ShapeInfo GetShapeInfo() const { return shape_ ? *shape_ : AscendC::ShapeInfo(); }

 private:
  const AscendC::ShapeInfo* shape_ = nullptr;
};

}  // namespace sim

namespace AscendC {

template <typename T>
class LocalTensor : public sim::Shaped {
 public:
  using PrimType = T;

  LocalTensor() = default;
  explicit LocalTensor(sim::UbRef ref) : ref_(ref) {}
  // For kernels that lay out their memory themselves, without a TPipe.
  LocalTensor(TPosition position, uint32_t address, uint32_t size, SIM_SITE)
      : ref_(sim::runtime::EnterPipe("LocalTensor", site)
                 .StaticTensor(sim::SpaceOf(position), address, Bytes(size))) {}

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
  T GetValue(uint32_t index, SIM_SITE) const { return (*this)(index, site).Get(); }
  template <typename U>
  void SetValue(uint32_t index, U value, SIM_SITE) const {
    (*this)(index, site) = static_cast<T>(value);
  }

  uint64_t GetPhyAddr(uint32_t offset = 0) const {
    return reinterpret_cast<uint64_t>(sim::runtime::UbPointer((*this)[offset].ref_));
  }
  uint32_t GetLength() const { return ref_.end - ref_.address; }
  uint32_t GetSize() const { return GetLength() * 8 / sim::kBitsOf<T>; }
  void SetSize(uint32_t size, SIM_SITE) { SetBufferLen(Bytes(size), site); }
  void SetBufferLen(uint32_t dataLen, SIM_SITE) { ref_ = sim::runtime::SetLength(ref_, dataLen, site); }
  template <typename U>
  void SetAddrWithOffset(const LocalTensor<U>& src, uint32_t offset) {
    ref_ = src[offset].sim_ref();
  }

  // The simulator's own.
  sim::UbRef sim_ref() const { return ref_; }

 private:
  static uint64_t Bytes(uint64_t elements) { return elements * sim::kBitsOf<T> / 8; }

  sim::UbRef ref_;
};

template <typename T>
class GlobalTensor : public sim::Shaped {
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

  template <typename U>
  GlobalTensor<U> ReinterpretCast() const {
    return GlobalTensor<U>(ref_);
  }

  sim::Element<T, sim::GmRef> operator()(uint64_t offset, SIM_SITE) const {
    return {(*this)[offset].ref_, site};
  }
  T GetValue(uint64_t offset, SIM_SITE) const { return (*this)(offset, site).Get(); }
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
