// Stand-in for CANN's gert::Shape and gert::StorageShape.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>

namespace gert {

struct Shape {
 public:
  static constexpr size_t kMaxDimNum = 25;
  static constexpr int64_t kInvalidDimValue = INT64_MIN;

  Shape() = default;
  Shape(const std::initializer_list<int64_t>& dims) {
    if (dims.size() > kMaxDimNum) return;
    for (int64_t extent : dims) AppendDim(extent);
  }

  size_t GetDimNum() const { return rank_; }
  void SetDimNum(size_t rank) { rank_ = rank; }
  bool IsScalar() const { return rank_ == 0; }
  void SetScalar() { rank_ = 0; }

  int64_t GetDim(size_t axis) const { return axis < kMaxDimNum ? dims_[axis] : INT64_MIN; }
  // As in CANN, this raises the rank only to `axis`, one short of holding it: call SetDimNum too.
  void SetDim(size_t axis, int64_t extent) {
    if (axis >= kMaxDimNum) return;
    dims_[axis] = extent;
    if (rank_ < axis) rank_ = axis;
  }
  Shape& AppendDim(int64_t extent) {
    if (rank_ < kMaxDimNum) dims_[rank_++] = extent;
    return *this;
  }
  const int64_t& operator[](size_t axis) const { return dims_[axis]; }
  int64_t& operator[](size_t axis) { return dims_[axis]; }

  int64_t GetShapeSize() const {
    int64_t count = 1;
    for (size_t axis = 0; axis < rank_; ++axis) {
      if (__builtin_mul_overflow(count, dims_[axis], &count)) return kInvalidDimValue;
    }
    return count;
  }

  bool operator==(const Shape& other) const {
    return rank_ == other.rank_ && __builtin_memcmp(dims_, other.dims_, rank_ * sizeof(int64_t)) == 0;
  }
  bool operator!=(const Shape& other) const { return !(*this == other); }

 private:
  size_t rank_ = 0;
  int64_t dims_[kMaxDimNum] = {};
};

// The two shapes differ only for formats other than ND.
struct StorageShape {
 public:
  const Shape& GetOriginShape() const { return origin_; }
  const Shape& GetStorageShape() const { return storage_; }
  Shape& MutableOriginShape() { return origin_; }
  Shape& MutableStorageShape() { return storage_; }

 private:
  Shape origin_;
  Shape storage_;
};

}  // namespace gert
