// The lines of one global buffer that cores hold in their scalar data caches.
//
// Nothing keeps these caches coherent with each other or with copies. The simulator's memory is always
// current, so this reports each access for which a chip's might not be. A line may stay cached until it is
// cleaned.
#pragma once

#include <cstdint>
#include <map>

#include "ordering.h"

namespace sim {

class Core;
class GlobalBuffer;

class DataCache {
 public:
  static constexpr uint64_t kLineBytes = 64;

  explicit DataCache(const GlobalBuffer& buffer) : buffer_(buffer) {}

  // By the core's current instruction, which is a scalar access or a copy.
  void Read(const Core& core, uint64_t offset, uint64_t bytes);
  void Write(const Core& core, uint64_t offset, uint64_t bytes);
  void Clean(const Core& core, uint64_t offset, uint64_t bytes);

 private:
  // The masks have a bit for each byte.
  struct Line {
    uint64_t dirty = 0;  // Newer here than in memory.
    uint64_t stale = 0;  // Older here than in memory.
    bool held = false;
    Origin writer;
    // The last write-back, which other cores can rely on only in a later epoch, and copies only after a flag.
    uint64_t cleaned = 0;
    uint32_t cleaned_epoch = 0;
    Stamp cleaned_stamp = 0;
  };
  using Key = std::pair<uint64_t, uint32_t>;  // The line's offset, and the core.

  template <typename Visit>
  void ForEachLine(uint64_t offset, uint64_t bytes, Visit visit);
  void RequireWrittenBack(const Core& core, const Key& key, const Line& line, uint64_t byte_mask,
                          bool writes) const;

  const GlobalBuffer& buffer_;
  std::map<Key, Line> lines_;
};

}  // namespace sim
