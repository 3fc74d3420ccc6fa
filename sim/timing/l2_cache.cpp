#include "l2_cache.h"

#include <algorithm>

namespace sim::timing {
namespace {

constexpr unsigned kWholeLine = 0b1111;

uint64_t BytesOf(unsigned sectors) {
  constexpr uint8_t kSetBits[] = {0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4};
  return kSetBits[sectors] * kSectorBytes;
}

}  // namespace

L2Cache::L2Cache(uint64_t capacity_bytes) : capacity_(std::max<uint64_t>(capacity_bytes / kLineBytes, 1)) {}

template <typename Visit>
void L2Cache::ForEachLine(uint64_t address, uint64_t bytes, Visit visit) {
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

void L2Cache::Admit(uint64_t index, MemoryTraffic& traffic) {
  if (lines_[index].valid != 0) return;
  if (residents_.size() < capacity_) return residents_.push_back(static_cast<uint32_t>(index));
  Line& victim = lines_[residents_[oldest_]];
  traffic.written_bytes += BytesOf(victim.dirty);
  victim = {};
  residents_[oldest_] = static_cast<uint32_t>(index);
  if (++oldest_ == capacity_) oldest_ = 0;
}

void L2Cache::Read(uint64_t address, uint64_t bytes, bool bypass, MemoryTraffic& traffic) {
  ForEachLine(address, bytes, [&](uint64_t index, unsigned sectors) {
    traffic.read_bytes += BytesOf(sectors & ~lines_[index].valid);
    if (bypass) return;
    Admit(index, traffic);
    lines_[index].valid |= sectors;
  });
}

void L2Cache::Write(uint64_t address, uint64_t bytes, bool bypass, MemoryTraffic& traffic) {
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

uint64_t L2Cache::DirtyBytes() const {
  uint64_t bytes = 0;
  for (const uint32_t index : residents_) bytes += BytesOf(lines_[index].dirty);
  return bytes;
}

}  // namespace sim::timing
