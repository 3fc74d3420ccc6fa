// Which bytes of global memory are in L2: a write-back cache that evicts its oldest line.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace sim::timing {

// asc-devkit's data_copy example counts one L2 request for each 128 bytes. Its guide gives 512 for a line.
constexpr uint64_t kSectorBytes = 128;
constexpr uint64_t kLineBytes = 512;

constexpr unsigned kWholeLine = 0b1111;

inline uint64_t BytesOf(unsigned sectors) {
  constexpr uint8_t kSetBits[] = {0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4};
  return kSetBits[sectors] * kSectorBytes;
}

// What accesses asked of the memory behind L2.
struct MemoryTraffic {
  uint64_t read_bytes = 0, written_bytes = 0;
};

class L2Cache {
 public:
  explicit L2Cache(uint64_t capacity_bytes) : capacity_(std::max<uint64_t>(capacity_bytes / kLineBytes, 1)) {}

  // With `bypass`, bytes that are not in L2 yet do not enter it.
  void Read(uint64_t address, uint64_t bytes, bool bypass, MemoryTraffic& traffic) {
    ForEachLine(address, bytes, [&](uint64_t index, unsigned sectors) {
      traffic.read_bytes += BytesOf(sectors & ~lines_[index].valid);
      if (bypass) return;
      Admit(index, traffic);
      lines_[index].valid |= sectors;
    });
  }

  void Write(uint64_t address, uint64_t bytes, bool bypass, MemoryTraffic& traffic) {
    ForEachLine(address, bytes, [&](uint64_t index, unsigned sectors) {
      if (bypass) {
        traffic.written_bytes += BytesOf(sectors);
        return;
      }
      Admit(index, traffic);
      lines_[index].valid |= sectors;
      lines_[index].dirty |= sectors;
    });
  }

  // Written, and not in memory yet.
  uint64_t DirtyBytes() const {
    uint64_t bytes = 0;
    for (const uint32_t index : residents_) bytes += BytesOf(lines_[index].dirty);
    return bytes;
  }

 private:
  // One bit for each sector.
  struct Line {
    uint8_t valid : 4, dirty : 4;
  };

  template <typename Visit>
  void ForEachLine(uint64_t address, uint64_t bytes, Visit visit) {
    if (bytes == 0) return;
    const uint64_t last_byte = address + bytes - 1;
    const uint64_t last = last_byte / kLineBytes;
    if (last >= lines_.size()) lines_.resize(last + 1 + last / 4);
    unsigned sectors = kWholeLine << (address % kLineBytes / kSectorBytes) & kWholeLine;
    for (uint64_t index = address / kLineBytes; index < last; ++index, sectors = kWholeLine) {
      visit(index, sectors);
    }
    visit(last, sectors & ((2u << (last_byte % kLineBytes / kSectorBytes)) - 1));
  }

  void Admit(uint64_t index, MemoryTraffic& traffic) {
    if (lines_[index].valid != 0) return;
    if (residents_.size() < capacity_) return residents_.push_back(static_cast<uint32_t>(index));
    Line& victim = lines_[residents_[oldest_]];
    traffic.written_bytes += BytesOf(victim.dirty);
    victim = {};
    residents_[oldest_] = static_cast<uint32_t>(index);
    if (++oldest_ == capacity_) oldest_ = 0;
  }

  size_t capacity_;
  std::vector<Line> lines_;          // By address: a trace's buffers lie close together.
  std::vector<uint32_t> residents_;  // Indices into lines_; a ring once it is full.
  size_t oldest_ = 0;
};

}  // namespace sim::timing
