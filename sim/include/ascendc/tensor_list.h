// An argument that is a list of tensors. In 64-bit words it holds the byte offset of the addresses; for each
// tensor its rank and index in one word, then its extents; and then the addresses.
#pragma once

#include "debug.h"

namespace AscendC {

template <typename T>
class TensorDesc {
 public:
  void SetShapeAddr(uint64_t* shapePtr) { shape_ = shapePtr; }
  uint64_t GetDim() const { return rank_; }
  uint64_t GetIndex() const { return index_; }
  T* GetDataPtr() const { return data_; }

  uint64_t GetShape(uint32_t offset, SIM_SITE) const {
    if (offset >= rank_) sim::FailAssertion(site, "offset < GetDim()");
    return shape_[offset];
  }
  GlobalTensor<T> GetDataObj() const {
    uint64_t size = 1;
    for (uint32_t axis = 0; axis < rank_; ++axis) size *= shape_[axis];
    GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer(data_, size);
    return tensor;
  }

 private:
  friend class ListTensorDesc;
  uint32_t rank_ = 0, index_ = 0;
  uint64_t* shape_ = nullptr;
  T* data_ = nullptr;
};

class ListTensorDesc {
 public:
  ListTensorDesc() = default;
  ListTensorDesc(void* data, uint32_t length = kUnknown, uint32_t shapeSize = kUnknown, SIM_SITE) {
    Init(data, length, shapeSize, site);
  }

  void Init(void* data, uint32_t length = kUnknown, uint32_t shapeSize = kUnknown, SIM_SITE) {
    const uint64_t* words = static_cast<const uint64_t*>(data);
    shapes_ = words + 1;
    addresses_ = words + words[0] / sizeof *words;
    rank_ = static_cast<uint32_t>(shapes_[0]);
    // The first tensor's index may stand for the count. Rank 0 has one word in place of the extents.
    count_ = shapes_[0] >> 32 ? shapes_[0] >> 32 : (*(addresses_ - 1 - (rank_ ? rank_ : 1)) >> 32) + 1;
    if (length == kUnknown || shapeSize == kUnknown) return;
    if (shapeSize != count_ || length != words[0] + count_ * sizeof *words) {
      sim::FailAssertion(site, "length and shapeSize match the list");
    }
  }

  uint32_t GetSize() const { return count_; }

  template <typename T>
  T* GetDataPtr(uint32_t index, SIM_SITE) const {
    if (index >= count_) sim::FailAssertion(site, "index < GetSize()", "tensor %u of %u", index, count_);
    return reinterpret_cast<T*>(addresses_[index]);
  }

  template <typename T>
  void GetDesc(TensorDesc<T>& desc, uint32_t index, SIM_SITE) const {
    if (!desc.shape_) return sim::FailAssertion(site, "SetShapeAddr comes before GetDesc");
    desc.data_ = GetDataPtr<T>(index, site);
    desc.rank_ = rank_;
    desc.index_ = index;
    for (uint32_t axis = 0; axis < rank_; ++axis) desc.shape_[axis] = shapes_[index * (1 + rank_) + 1 + axis];
  }

 private:
  static constexpr uint32_t kUnknown = 0xFFFFFFFF;

  const uint64_t *shapes_ = nullptr, *addresses_ = nullptr;
  uint32_t rank_ = 0, count_ = 0;
};

}  // namespace AscendC
