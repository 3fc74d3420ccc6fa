// Which bits of a value are undefined, and why. As in MemorySanitizer, this shadow travels with the value,
// and is a fault only where the value comes to matter.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "cause.h"

namespace sim {

// Of one byte.
struct Shadow {
  uint8_t bits;  // The undefined ones. Compare packs eight lanes into a byte, so whole bytes are too coarse.
  Cause cause;

  static Shadow Whole(Cause cause) { return {static_cast<uint8_t>(cause ? 0xFF : 0), cause}; }
  bool operator==(Shadow other) const { return bits == other.bits && cause == other.cause; }
};

// The shadows of a run of bytes. They all start as defined, and take no memory until one is not.
class Shadows {
 public:
  bool any() const { return !bytes_.empty(); }
  // Every undefined byte is between these two.
  size_t begin() const { return begin_; }
  size_t end() const { return begin_ + bytes_.size(); }

  Shadow operator[](size_t at) const { return at - begin_ < bytes_.size() ? bytes_[at - begin_] : Shadow{}; }

  // Makes more bits undefined. A byte keeps its first cause.
  void Add(size_t at, Shadow shadow) {
    if (!shadow.bits) return;
    if (at - begin_ >= bytes_.size()) Cover(at);
    Shadow& old = bytes_[at - begin_];
    old = {static_cast<uint8_t>(old.bits | shadow.bits), old.bits ? old.cause : shadow.cause};
  }

  // For bytes that are moved as they are.
  void Copy(size_t at, const Shadows& source, size_t source_at, size_t bytes) {
    const size_t last = std::min(source_at + bytes, source.end());
    for (size_t from = std::max(source_at, source.begin()); from < last; ++from) {
      Add(at + from - source_at, source[from]);
    }
  }

  // The cause of the first undefined byte among these, or kDefined.
  Cause Of(size_t at, size_t bytes) const {
    for (size_t i = std::max(at, begin()); i < std::min(at + bytes, end()); ++i) {
      if ((*this)[i].bits) return (*this)[i].cause;
    }
    return kDefined;
  }
  // Does nothing for kDefined.
  void Spoil(size_t at, size_t bytes, Cause cause) {
    for (size_t i = 0; cause && i < bytes; ++i) Add(at + i, Shadow::Whole(cause));
  }

  // The same two for a lane, which may be narrower than a byte.
  Cause OfLane(size_t lane, uint32_t lane_bits) const {
    if (lane_bits >= 8) return Of(lane * lane_bits / 8, lane_bits / 8);
    const Shadow shadow = (*this)[lane * lane_bits / 8];
    return shadow.bits & BitsOfLane(lane, lane_bits) ? shadow.cause : kDefined;
  }
  void SpoilLane(size_t lane, uint32_t lane_bits, Cause cause) {
    if (lane_bits >= 8) return Spoil(lane * lane_bits / 8, lane_bits / 8, cause);
    if (cause) Add(lane * lane_bits / 8, {BitsOfLane(lane, lane_bits), cause});
  }

  // Calls visit(lane, cause) for each lane that has an undefined bit.
  template <typename Visit>
  void ForEachLane(uint32_t lane_bits, Visit visit) const {
    for (size_t lane = begin() * 8 / lane_bits; lane * lane_bits < end() * 8; ++lane) {
      if (const Cause cause = OfLane(lane, lane_bits)) visit(lane, cause);
    }
  }

 private:
  static uint8_t BitsOfLane(size_t lane, uint32_t lane_bits) {
    return ((1u << lane_bits) - 1) << lane * lane_bits % 8;
  }

  void Cover(size_t at) {
    if (!any()) begin_ = at;
    if (at >= begin_) return bytes_.resize(at + 1 - begin_);
    // All the way to the start, so that filling backwards stays linear.
    bytes_.insert(bytes_.begin(), begin_, Shadow{});
    begin_ = 0;
  }

  size_t begin_ = 0;
  std::vector<Shadow> bytes_;
};

}  // namespace sim
