// Stand-in for CANN's gert::TilingContext and gert::TilingData.
#pragma once

#include <cstring>

#include "extended_kernel_context.h"

namespace fe {
class PlatFormInfos;
}  // namespace fe

namespace gert {

class TilingData {
 public:
  // CANN does not clear the buffer, so a field that tiling forgets must not read as 0 here either.
  TilingData() { std::memset(bytes_, 0xCD, sizeof(bytes_)); }
  TilingData(const TilingData&) = delete;

  size_t GetCapacity() const { return sizeof(bytes_); }
  size_t GetDataSize() const { return size_; }
  void SetDataSize(size_t size) { size_ = size; }
  void* GetData() { return bytes_; }
  const void* GetData() const { return bytes_; }

  template <typename T>
  ge::graphStatus Append(const T* values, size_t count) {
    if (size_ > GetCapacity() || count > (GetCapacity() - size_) / sizeof(T)) return ge::GRAPH_FAILED;
    std::memcpy(bytes_ + size_, values, count * sizeof(T));
    size_ += count * sizeof(T);
    return ge::GRAPH_SUCCESS;
  }
  template <typename T>
  ge::graphStatus Append(const T& value) {
    return Append(&value, 1);
  }

 private:
  // CANN sizes the buffer for the kernel's own tiling struct. This holds any that fits a kernel's stack.
  alignas(8) uint8_t bytes_[32 * 1024];
  size_t size_ = 0;
};

class TilingContext : public ExtendedKernelContext {
 public:
  TilingContext(sim::host::Node& node, fe::PlatFormInfos* platform)
      : ExtendedKernelContext(node), platform_(platform) {}

  fe::PlatFormInfos* GetPlatformInfo() const { return platform_; }
  const StorageShape* GetInputShape(size_t index) const { return In(index) ? &In(index)->shape : nullptr; }
  const StorageShape* GetRequiredInputShape(size_t index) const { return GetInputShape(index); }
  const StorageShape* GetOutputShape(size_t index) const { return Out(index) ? &Out(index)->shape : nullptr; }

  uint64_t GetTilingKey() const { return tiling_key_; }
  ge::graphStatus SetTilingKey(uint64_t key) { return Set(tiling_key_, key); }
  uint32_t GetBlockDim() const { return block_dim_; }
  ge::graphStatus SetBlockDim(uint32_t blocks) { return Set(block_dim_, blocks); }
  uint32_t GetScheduleMode() const { return schedule_mode_; }
  ge::graphStatus SetScheduleMode(uint32_t mode) { return Set(schedule_mode_, mode); }

  TilingData* GetRawTilingData() { return &data_; }
  template <typename T>
  T* GetTilingData() {
    if (sizeof(T) > data_.GetCapacity()) return nullptr;
    data_.SetDataSize(sizeof(T));
    return static_cast<T*>(data_.GetData());
  }

  size_t GetWorkspaceNum() const { return workspace_count_; }
  // A kernel has one workspace argument, so asking for more gives null.
  size_t* GetWorkspaceSizes(size_t count) {
    if (count > 1) return nullptr;
    workspace_count_ = count;
    return &workspace_bytes_;
  }

 private:
  template <typename T>
  static ge::graphStatus Set(T& field, T value) {
    field = value;
    return ge::GRAPH_SUCCESS;
  }

  fe::PlatFormInfos* platform_;
  uint64_t tiling_key_ = 0;
  uint32_t block_dim_ = 0;
  uint32_t schedule_mode_ = 0;
  size_t workspace_count_ = 0;
  size_t workspace_bytes_ = 0;
  TilingData data_;
};

}  // namespace gert
