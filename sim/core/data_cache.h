// The lines of one global buffer that cores hold in their scalar data caches.
//
// Nothing keeps these caches coherent with each other or with copies. The simulator's memory is always
// current, so this reports each access for which a chip's might not be. A line may stay cached until it is
// cleaned.
#pragma once

#include <cstdint>
#include <map>

#include "core.h"
#include "launch.h"

namespace sim {

class DataCache {
 public:
  static constexpr uint64_t kLineBytes = 64;
  static uint64_t LineOf(uint64_t offset) { return offset - offset % kLineBytes; }

  explicit DataCache(const Buffer& buffer) : buffer_(buffer) {}

  // By the core's current instruction, which is a scalar access or a copy.
  void Read(const Core& core, uint64_t offset, uint64_t bytes) {
    if (IsScalar(core)) lines_[{LineOf(offset), core.index}].held = true;
    ForEachLine(offset, bytes, [&](const Key& key, const Line& line, uint64_t byte_mask) {
      if (!IsScalar(core) || key.second != core.index) {
        return RequireWrittenBack(core, key, line, byte_mask, false);
      }
      if (line.stale & byte_mask) {
        Complain(
            rule::kDataCache,
            "reads %s from a cache line that was loaded before the byte changed; DataCacheCleanAndInvalid "
            "drops it",
            buffer_.Describe(offset).c_str());
      }
    });
  }

  void Write(const Core& core, uint64_t offset, uint64_t bytes) {
    if (IsScalar(core)) lines_[{LineOf(offset), core.index}].held = true;
    ForEachLine(offset, bytes, [&](const Key& key, Line& line, uint64_t byte_mask) {
      if (!IsScalar(core) || key.second != core.index) {
        RequireWrittenBack(core, key, line, kWholeLine, true);
        if (line.held) line.stale |= byte_mask;
        return;
      }
      if (line.stale) {
        Complain(rule::kDataCache,
                 "writes to a cache line that would put back an old %s; DataCacheCleanAndInvalid drops it",
                 buffer_.Describe(key.first + __builtin_ctzll(line.stale)).c_str());
      }
      line.dirty |= byte_mask;
      line.writer = core.origin;
    });
  }

  void Clean(const Core& core, uint64_t offset, uint64_t bytes) {
    ForEachLine(offset, bytes, [&](const Key& key, Line& line, uint64_t byte_mask) {
      if (key.second != core.index) return;
      if (line.dirty & byte_mask) {
        line.cleaned = (line.dirty & byte_mask) | (line.cleaned_epoch == core.epoch ? line.cleaned : 0);
        line.cleaned_epoch = core.epoch;
        line.cleaned_stamp = core.order.now();
      }
      line.dirty &= ~byte_mask;
      if (line.dirty) return;
      line.stale = 0;
      line.held = false;
    });
  }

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

  static constexpr uint64_t kWholeLine = ~uint64_t{0};

  static uint64_t ByteMask(uint64_t line, uint64_t offset, uint64_t bytes) {
    const uint64_t first = std::max(offset, line), end = std::min(offset + bytes, line + kLineBytes);
    return kWholeLine >> (kLineBytes - (end - first)) << (first - line);
  }

  static bool IsScalar(const Core& core) {
    return core.order.pipe() == Pipe::kScalar && !core.passes_cache_by;
  }

  template <typename Visit>
  void ForEachLine(uint64_t offset, uint64_t bytes, Visit visit) {
    for (auto at = lines_.lower_bound({LineOf(offset), 0});
         at != lines_.end() && at->first.first < offset + bytes; ++at) {
      visit(at->first, at->second, ByteMask(at->first.first, offset, bytes));
    }
  }

  void RequireWrittenBack(const Core& core, const Key& key, const Line& line, uint64_t byte_mask,
                          bool writes) const {
    const bool own = key.second == core.index;
    const bool known = own ? core.order.Precedes(Pipe::kScalar, line.cleaned_stamp)
                           : line.cleaned_epoch < core.epoch ||
                                 core.HasHeardOf(key.second, Pipe::kScalar, line.cleaned_stamp);
    const uint64_t pending = byte_mask & (line.dirty | (known ? 0 : line.cleaned));
    if (!pending) return;
    Complain(rule::kDataCache,
             "%s the 64-byte cache line of %s while core %u's %s may not have left its cache; that takes "
             "DataCacheCleanAndInvalid, and then a flag or a SyncAll",
             writes ? "writes to" : "reads", buffer_.Describe(key.first + __builtin_ctzll(pending)).c_str(),
             key.second, line.writer.ToString().c_str());
  }

  const Buffer& buffer_;
  std::map<Key, Line> lines_;
};

}  // namespace sim
