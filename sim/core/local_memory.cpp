#include "local_memory.h"

#include <cstring>
#include <utility>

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
class LocalMemory::Access {
 public:
  explicit Access(LocalMemory& memory) : memory_(memory), now_(memory.order_.now()) {
    for (int port = 0; port < kPorts; ++port) {
      const Pipe pipe = memory.PipeAt(port);
      if (pipe == memory.order_.pipe()) slot_ = port + (writes ? 0 : kPorts);
      latest_[port] = memory.order_.finished_before_now()[IndexOf(pipe)];
      const bool minds_reads = writes && (pipe != Pipe::kScalar || memory.order_.scalar_reads_need_flags);
      latest_[kPorts + port] = minds_reads ? latest_[port] : now_;
    }
  }

  // In UB, whose ports are in the order of the pipes.
  void Ignore(Pipe pipe) { latest_[IndexOf(pipe)] = latest_[kPorts + IndexOf(pipe)] = now_; }

  void operator()(uint32_t block, uint32_t byte_mask) const {
    if (byte_mask == kWholeBlock && !memory_.is_split_[block]) {
      return Touch(memory_.history_[block], block * kBlockBytes);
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
    if (!memory_.split_slot_[block]) {
      memory_.split_history_.emplace_back();
      memory_.split_slot_[block] = memory_.split_history_.size();
    }
    BlockHistory& bytes = memory_.split_history_[memory_.split_slot_[block] - 1];
    if (!memory_.is_split_[block]) bytes.fill(memory_.history_[block]);
    memory_.is_split_[block] = !(writes && byte_mask == kWholeBlock);
    for (; byte_mask; byte_mask &= byte_mask - 1) {
      const int byte = __builtin_ctz(byte_mask);
      Touch(bytes[byte], block * kBlockBytes + byte);
    }
    // Whatever follows this write also follows everything that the write followed.
    memory_.history_[block] = bytes[0];
  }

  [[gnu::cold, gnu::noinline]] void Report(const History& history, uint32_t address) const {
    for (size_t slot = 0; slot < history.size(); ++slot) {
      if (!Unordered(history, slot) || history[slot] == reported_) continue;
      // Auto-sync may have ordered them since this access began.
      if (memory_.order_.Precedes(memory_.PipeAt(slot), history[slot])) continue;
      reported_ = history[slot];
      memory_.order_.ComplainUnordered(memory_.Describe(address), writes, memory_.PipeAt(slot), history[slot],
                                       slot < kPorts);
    }
  }

  LocalMemory& memory_;
  const Stamp now_;
  int slot_ = 0;
  History latest_;  // The latest stamps that are safe to find.
  mutable Stamp reported_ = 0;
};

Pipe LocalMemory::PipeAt(size_t slot) const {
  using P = Pipe;
  static constexpr Pipe kOfUb[] = {P::kScalar, P::kVector, P::kMte2, P::kMte3};
  static constexpr Pipe kOfL1[] = {P::kMte1, P::kFix, P::kMte2, P::kMte3};
  static constexpr Pipe kOfL0C[] = {P::kMatrix, P::kFix, P::kVector, P::kScalar};
  static constexpr Pipe kOfOperands[] = {P::kMatrix, P::kMte1, P::kMte2, P::kScalar};
  static constexpr const Pipe* kBySpace[] = {kOfUb, kOfL1, kOfOperands, kOfOperands, kOfL0C, kOfOperands};
  return kBySpace[static_cast<int>(space_)][slot % kPorts];
}

LocalMemory::LocalMemory(Space space, uint32_t bytes, const Ordering& order, bool tracked, Causes* causes)
    : space_(space), order_(order), bytes_(bytes, tracked ? kPoison : 0), causes_(causes) {
  const uint32_t blocks = tracked ? bytes / kBlockBytes : 0;
  defined_.resize(blocks, causes ? 0 : kWholeBlock);
  common_cause_.resize(blocks, kNeverWritten);
  shadows_.reset(new Shadow[blocks * kBlockBytes]);  // Not cleared, since few are ever used.
  history_.resize(blocks);
  is_split_.resize(blocks);
  split_slot_.resize(blocks);
}

bool LocalMemory::Read(uint32_t address, uint32_t bytes) {
  uint32_t undefined = 0;
  ForEachBlock(address, bytes, [&, access = Access<false>(*this)](uint32_t block, uint32_t byte_mask) {
    undefined |= byte_mask & ~defined_[block];
    access(block, byte_mask);
  });
  return !undefined;
}

void LocalMemory::ReadInBlock(uint32_t block, uint32_t byte_mask) { Access<false>{*this}(block, byte_mask); }

void LocalMemory::Rewrite(uint32_t address, uint32_t bytes) {
  ForEachBlock(address, bytes, Access<true>(*this));
}

void LocalMemory::Write(uint32_t address, uint32_t bytes) {
  ForEachBlock(address, bytes, [this, access = Access<true>(*this)](uint32_t block, uint32_t byte_mask) {
    access(block, byte_mask);
    defined_[block] |= byte_mask;
  });
}

template <typename Visit>
void LocalMemory::ForEachUndefined(uint32_t address, uint32_t bytes, Visit visit) const {
  ForEachBlock(address, bytes, [&](uint32_t block, uint32_t byte_mask) {
    for (byte_mask &= ~defined_[block]; byte_mask; byte_mask &= byte_mask - 1) {
      const uint32_t at = block * kBlockBytes + __builtin_ctz(byte_mask);
      visit(at, common_cause_[block] ? Shadow::Whole(common_cause_[block]) : shadows_[at]);
    }
  });
}

void LocalMemory::RequireDefined(uint32_t address, uint32_t bytes) const {
  Cause reported = kDefined;
  ForEachUndefined(address, bytes, [&](uint32_t at, Shadow shadow) {
    if (shadow.cause != reported) causes_->Complain("reads " + Describe(at), shadow.cause);
    reported = shadow.cause;
  });
}

void LocalMemory::TakeShadows(uint32_t address, uint32_t bytes, Shadows& shadows, size_t at) const {
  Cause stored = kDefined, taken = kDefined;
  ForEachUndefined(address, bytes, [&](uint32_t byte, Shadow shadow) {
    if (shadow.cause != stored) taken = causes_->ReadHere(shadow.cause, [&] { return Describe(byte); });
    stored = shadow.cause;
    shadows.Add(at + byte - address, {shadow.bits, taken});
  });
}

void LocalMemory::SetShadow(uint32_t address, Shadow shadow) {
  const uint32_t block = address / kBlockBytes;
  if (const Cause common = std::exchange(common_cause_[block], kDefined)) {
    std::fill_n(&shadows_[block * kBlockBytes], kBlockBytes, Shadow::Whole(common));
  }
  shadows_[address] = shadow;
  defined_[block] &= ~(1u << address % kBlockBytes);
}

void LocalMemory::PutShadows(uint32_t address, uint32_t bytes, const Shadows& shadows, size_t at) {
  if (!causes_) return;
  for (size_t i = std::max(at, shadows.begin()); i < std::min(at + bytes, shadows.end()); ++i) {
    if (shadows[i].bits) SetShadow(address + i - at, shadows[i]);
  }
}

void LocalMemory::CopyShadows(uint32_t address, uint32_t bytes, const LocalMemory& source,
                              uint32_t source_address) {
  for (uint32_t done = 0; causes_ && done < bytes; done += kBlockBytes) {
    const uint32_t to = (address + done) / kBlockBytes, from = (source_address + done) / kBlockBytes;
    defined_[to] = source.defined_[from];
    common_cause_[to] = source.common_cause_[from];
    if (defined_[to] == kWholeBlock || common_cause_[to]) continue;
    std::copy_n(&source.shadows_[from * kBlockBytes], kBlockBytes, &shadows_[to * kBlockBytes]);
  }
}

void LocalMemory::Forget(uint32_t address, uint32_t bytes) {
  if (causes_ && bytes) Poison(address, bytes, causes_->LeftHere());
}

void LocalMemory::Clobber(uint32_t address, uint32_t bytes) {
  Access<true> access(*this);
  access.Ignore(Pipe::kVector);
  ForEachBlock(address, bytes, access);
  if (causes_) Poison(address, bytes, causes_->ClobberedHere());
}

void LocalMemory::Poison(uint32_t address, uint32_t bytes, Cause cause) {
  std::memset(data() + address, kPoison, bytes);
  ForEachBlock(address, bytes, [&](uint32_t block, uint32_t byte_mask) {
    if ((byte_mask | defined_[block]) == kWholeBlock) {
      common_cause_[block] = cause;
      defined_[block] &= ~byte_mask;
      return;
    }
    for (; byte_mask; byte_mask &= byte_mask - 1) {
      SetShadow(block * kBlockBytes + __builtin_ctz(byte_mask), Shadow::Whole(cause));
    }
  });
}

}  // namespace sim
