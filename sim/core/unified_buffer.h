// A core's unified buffer, and for each byte whether it is written and which instructions last touched it.
#pragma once

#include <array>
#include <vector>

#include "ordering.h"

namespace sim {

class UnifiedBuffer {
 public:
  // All ones: NaN in every float format, and -1 or the largest value in an integer.
  static constexpr uint8_t kPoison = 0xFF;

  // Without `tracked` it starts as zeros, and only data() may be used.
  UnifiedBuffer(uint32_t bytes, const Ordering& order, bool tracked);

  uint8_t* data() { return bytes_.data(); }
  uint32_t size() const { return bytes_.size(); }

  // Each checks an access by the current instruction against the earlier ones, and records it.
  void Read(uint32_t address, uint32_t bytes);
  void Write(uint32_t address, uint32_t bytes);
  // As Read, but the bytes need not be written.
  void Peek(uint32_t address, uint32_t bytes);
  // As Write, but the bytes stay as they are, written or not.
  void Rewrite(uint32_t address, uint32_t bytes);
  // As Read, for the bytes of one block that have their bit set.
  void ReadInBlock(uint32_t block, uint32_t byte_mask);

  // Poisons the bytes and makes them unwritten. It is not an access.
  void Forget(uint32_t address, uint32_t bytes);
  // One bit for each byte of the block.
  uint32_t WrittenInBlock(uint32_t block) const { return written_[block]; }

 private:
  // The last write by each pipe, then the last read by each pipe.
  using History = std::array<Stamp, 2 * kPipeCount>;
  using BlockHistory = std::array<History, kBlockBytes>;

  template <bool writes>
  class Access;

  void RequireWritten(uint32_t block, uint32_t byte_mask) const;

  const Ordering& order_;
  std::vector<uint8_t> bytes_;
  std::vector<uint32_t> written_;
  // A block has one history until an access covers only part of it, and again after a write covers all of it.
  std::vector<History> history_;
  std::vector<uint8_t> is_split_;
  std::vector<uint32_t> split_slot_;  // From 1; a block keeps its slot in `split_history_`.
  std::vector<BlockHistory> split_history_;
};

}  // namespace sim
