// One of a core's memories, and for each byte its shadow and which instructions last touched it.
#pragma once

#include <array>
#include <memory>
#include <vector>

#include "ordering.h"
#include "shadow.h"

namespace sim {

class LocalMemory {
 public:
  // All ones: NaN in every float format, and -1 or the largest value in an integer.
  static constexpr uint8_t kPoison = 0xFF;

  // Without `tracked` it starts as zeros, and only data() may be used. Without `causes` every byte is
  // defined.
  LocalMemory(Space space, uint32_t bytes, const Ordering& order, bool tracked, Causes* causes);

  uint8_t* data() { return bytes_.data(); }
  uint32_t size() const { return bytes_.size(); }

  // Addresses here count from the start of this memory.

  // Each checks an access by the current instruction against the earlier ones, and records it. Read returns
  // whether all of the bytes are defined, and Write makes them so.
  bool Read(uint32_t address, uint32_t bytes);
  void Write(uint32_t address, uint32_t bytes);
  // As Write, but the bytes keep their shadows.
  void Rewrite(uint32_t address, uint32_t bytes);
  // As Write and then Forget, for the scratch area. CANN puts barriers around such a write.
  void Clobber(uint32_t address, uint32_t bytes);
  // As Read, for the bytes of one block that have their bit set.
  void ReadInBlock(uint32_t block, uint32_t byte_mask);

  // The rest are not accesses.

  // Complains unless the bytes are defined.
  void RequireDefined(uint32_t address, uint32_t bytes) const;
  // Gives the shadows of bytes that the current call reads to `shadows`, from `at` on.
  void TakeShadows(uint32_t address, uint32_t bytes, Shadows& shadows, size_t at) const;
  // The reverse, for bytes that it has written.
  void PutShadows(uint32_t address, uint32_t bytes, const Shadows& shadows, size_t at);
  // The same for whole blocks that it has copied from another memory.
  void CopyShadows(uint32_t address, uint32_t bytes, const LocalMemory& source, uint32_t source_address);
  // Poisons the bytes and makes them undefined, in the name of the current call.
  void Forget(uint32_t address, uint32_t bytes);
  bool AllDefinedInBlock(uint32_t block) const { return defined_[block] == ~0u; }

 private:
  // No memory is reached by more pipes.
  static constexpr int kPorts = 4;
  // The last write by each of them, then the last read by each.
  using History = std::array<Stamp, 2 * kPorts>;
  using BlockHistory = std::array<History, kBlockBytes>;

  template <bool writes>
  class Access;

  // Calls visit(address, shadow) for each byte that has an undefined bit.
  template <typename Visit>
  void ForEachUndefined(uint32_t address, uint32_t bytes, Visit visit) const;
  void Poison(uint32_t address, uint32_t bytes, Cause cause);
  void SetShadow(uint32_t address, Shadow shadow);

  std::string Describe(uint32_t address) const { return DescribeLocal(StartOf(space_) + address); }
  Pipe PipeAt(size_t slot) const;

  const Space space_;
  const Ordering& order_;
  std::vector<uint8_t> bytes_;
  Causes* const causes_;
  std::vector<uint32_t> defined_;  // For each block, a bit for each byte.
  // The undefined bytes of a block usually share a cause. Where it is kDefined, each is in `shadows_`.
  std::vector<Cause> common_cause_;
  std::unique_ptr<Shadow[]> shadows_;
  // A block has one history until an access covers only part of it, and again after a write covers all of it.
  std::vector<History> history_;
  std::vector<uint8_t> is_split_;
  std::vector<uint32_t> split_slot_;  // From 1; a block keeps its slot in `split_history_`.
  std::vector<BlockHistory> split_history_;
};

}  // namespace sim
