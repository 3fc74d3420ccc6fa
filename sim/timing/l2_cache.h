// Which bytes of global memory are in L2: a write-back cache that evicts its oldest line.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace sim::timing {

// asc-devkit's data_copy example counts one L2 request for each 128 bytes. Its guide gives 512 for a line.
constexpr uint64_t kSectorBytes = 128;
constexpr uint64_t kLineBytes = 512;

// What accesses asked of the memory behind L2.
struct MemoryTraffic {
  uint64_t read_bytes = 0, written_bytes = 0;
};

class L2Cache {
 public:
  explicit L2Cache(uint64_t capacity_bytes);

  // With `bypass`, bytes that are not in L2 yet do not enter it.
  void Read(uint64_t address, uint64_t bytes, bool bypass, MemoryTraffic& traffic);
  void Write(uint64_t address, uint64_t bytes, bool bypass, MemoryTraffic& traffic);

  // Written, and not in memory yet.
  uint64_t DirtyBytes() const;

 private:
  // One bit for each sector.
  struct Line {
    uint8_t valid : 4, dirty : 4;
  };

  template <typename Visit>
  void ForEachLine(uint64_t address, uint64_t bytes, Visit visit);
  void Admit(uint64_t index, MemoryTraffic& traffic);

  size_t capacity_;
  std::vector<Line> lines_;          // By address: a trace's buffers lie close together.
  std::vector<uint32_t> residents_;  // Indices into lines_; a ring once it is full.
  size_t oldest_ = 0;
};

}  // namespace sim::timing
