#include "unified_buffer.h"

#include <cstdio>
#include <cstring>

namespace sim {
namespace {

constexpr uint32_t kWholeBlock = ~0u;

// Calls visit(block, byte_mask) for each block of a range.
template <typename Visit>
void ForEachBlock(uint32_t address, uint32_t bytes, Visit visit) {
  if (bytes == 0) return;
  const uint32_t first = address / kBlockBytes, last = (address + bytes - 1) / kBlockBytes;
  const uint32_t head = kWholeBlock << address % kBlockBytes;
  const uint32_t tail = kWholeBlock >> (kBlockBytes - 1 - (address + bytes - 1) % kBlockBytes);
  if (first == last) return visit(first, head & tail);
  visit(first, head);
  for (uint32_t block = first + 1; block < last; ++block) visit(block, kWholeBlock);
  visit(last, tail);
}

}  // namespace

template <bool writes>
class UnifiedBuffer::Access {
 public:
  explicit Access(UnifiedBuffer& ub)
      : ub_(ub), now_(ub.order_.now()), slot_(IndexOf(ub.order_.pipe()) + (writes ? 0 : kPipeCount)) {
    for (int pipe = 0; pipe < kPipeCount; ++pipe) {
      latest_[pipe] = ub.order_.finished_before_now()[pipe];
      latest_[kPipeCount + pipe] = writes ? latest_[pipe] : now_;
    }
  }

  void operator()(uint32_t block, uint32_t byte_mask) const {
    if (byte_mask == kWholeBlock && !ub_.is_split_[block]) {
      return Touch(ub_.history_[block], block * kBlockBytes);
    }
    TouchBytes(block, byte_mask);
  }

 private:
  void Touch(History& history, uint32_t address) const {
    Stamp unordered = 0;
    for (size_t i = 0; i < history.size(); ++i) unordered |= Unordered(history, i);
    if (unordered) Report(history, address);
    history[slot_] = now_;
  }

  Stamp Unordered(const History& history, size_t slot) const {
    // Without a branch, so that the loop over a history becomes one vector comparison.
    return Stamp{history[slot] > latest_[slot]} & Stamp{history[slot] != now_};
  }

  void TouchBytes(uint32_t block, uint32_t byte_mask) const {
    if (!ub_.split_slot_[block]) {
      ub_.split_history_.emplace_back();
      ub_.split_slot_[block] = ub_.split_history_.size();
    }
    BlockHistory& bytes = ub_.split_history_[ub_.split_slot_[block] - 1];
    if (!ub_.is_split_[block]) bytes.fill(ub_.history_[block]);
    ub_.is_split_[block] = !(writes && byte_mask == kWholeBlock);
    for (; byte_mask; byte_mask &= byte_mask - 1) {
      const int byte = __builtin_ctz(byte_mask);
      Touch(bytes[byte], block * kBlockBytes + byte);
    }
    // Whatever follows this write also follows everything that the write followed.
    ub_.history_[block] = bytes[0];
  }

  [[noreturn]] void Report(const History& history, uint32_t address) const {
    size_t slot = 0;
    while (!Unordered(history, slot)) ++slot;
    char what[32];
    std::snprintf(what, sizeof what, "UB 0x%x", address);
    ub_.order_.FailUnordered(what, writes, static_cast<Pipe>(slot % kPipeCount), history[slot],
                             slot < kPipeCount);
  }

  UnifiedBuffer& ub_;
  const Stamp now_;
  const int slot_;
  History latest_;  // The latest stamps that are safe to find.
};

UnifiedBuffer::UnifiedBuffer(uint32_t bytes, const Ordering& order, bool tracked)
    : order_(order), bytes_(bytes, tracked ? kPoison : 0) {
  const uint32_t blocks = tracked ? bytes / kBlockBytes : 0;
  written_.resize(blocks);
  history_.resize(blocks);
  is_split_.resize(blocks);
  split_slot_.resize(blocks);
}

void UnifiedBuffer::RequireWritten(uint32_t block, uint32_t byte_mask) const {
  if (const uint32_t missing = byte_mask & ~written_[block]) {
    Fail(rule::kUnwrittenRead, "reads UB 0x%x, which nothing has written",
         block * kBlockBytes + __builtin_ctz(missing));
  }
}

void UnifiedBuffer::Read(uint32_t address, uint32_t bytes) {
  ForEachBlock(address, bytes, [this, access = Access<false>(*this)](uint32_t block, uint32_t byte_mask) {
    RequireWritten(block, byte_mask);
    access(block, byte_mask);
  });
}

void UnifiedBuffer::ReadInBlock(uint32_t block, uint32_t byte_mask) {
  RequireWritten(block, byte_mask);
  Access<false>{*this}(block, byte_mask);
}

void UnifiedBuffer::Peek(uint32_t address, uint32_t bytes) {
  ForEachBlock(address, bytes, Access<false>(*this));
}

void UnifiedBuffer::Rewrite(uint32_t address, uint32_t bytes) {
  ForEachBlock(address, bytes, Access<true>(*this));
}

void UnifiedBuffer::Write(uint32_t address, uint32_t bytes) {
  ForEachBlock(address, bytes, [this, access = Access<true>(*this)](uint32_t block, uint32_t byte_mask) {
    access(block, byte_mask);
    written_[block] |= byte_mask;
  });
}

void UnifiedBuffer::Forget(uint32_t address, uint32_t bytes) {
  std::memset(data() + address, kPoison, bytes);
  ForEachBlock(address, bytes, [this](uint32_t block, uint32_t byte_mask) { written_[block] &= ~byte_mask; });
}

}  // namespace sim
