// Executes a call as one step on the vector pipe, from whole tensors to whole tensors.
//
// This serves the calls whose steps are CANN's to change, or that no primitive covers. What a kernel can rely
// on is checked: types, bounds, alignment, overlap and order. The trace gets one pass over the data.
#pragma once

#include <deque>

#include "../include/ascendc/library/runtime.h"
#include "core/lanes.h"
#include "core/support.h"

namespace sim {

// Elements of one type, with their shadows.
class Elements {
 public:
  Elements(Type type, size_t count) : type(type), width(BitsOf(type) / 8), bytes(count * width) {}

  size_t size() const { return bytes.size() / width; }
  uint64_t Bits(size_t index) const;
  // Exact, but for the largest 64-bit integers.
  double Number(size_t index) const;
  Cause CauseOf(size_t index) const { return shadows.Of(index * width, width); }

  const Type type;
  const uint32_t width;
  std::vector<uint8_t> bytes;
  Shadows shadows;
};

// A destination. Only the elements that are set get written.
class Result : public Elements {
 public:
  Result(const Core& core, Operand tensor, size_t count)
      : Elements(tensor.type, count), ref(tensor.ref), core_(core), is_set_(count) {}

  void SetBits(size_t index, uint64_t bits, Cause cause = kDefined);
  // Rounds to the nearest value of the type.
  void SetNumber(size_t index, double value, Cause cause);
  void Move(size_t index, const Elements& source, size_t source_index);

  // Calls visit(offset, bytes) for each run of elements that are set.
  template <typename Visit>
  void ForEachRun(Visit visit) const {
    for (size_t first = 0, end; first < size(); first = end + 1) {
      for (end = first; end < size() && is_set_[end];) ++end;
      if (end > first) visit(first * width, (end - first) * width);
    }
  }

  const UbRef ref;

 private:
  const Core& core_;
  std::vector<bool> is_set_;
};

// Whether dst may be the very tensor that a source is. Any other overlap is a fault.
enum class InPlace : bool { kNo, kYes };

class LibraryStep {
 public:
  // Fails unless the chip has the call for `type`.
  LibraryStep(const char* name, Site site, const PerChip& types, Type type);
  LibraryStep(const LibraryCall& call, const PerChip& types)
      : LibraryStep(call.name, call.site, types, call.src.type) {}

  // Issues one pass over `count` elements. Returns whether to go on and execute it.
  bool Issue(const LibraryCall& call, uint64_t count);
  const Elements& Read(Operand tensor, uint64_t count, const char* name, uint32_t alignment = kBlockBytes);
  Result& Writes(Operand tensor, uint64_t count, const char* name, uint32_t alignment = kBlockBytes);
  // Notes bytes that the caller reads or writes itself, for the checks on overlap.
  void Touches(UbRef tensor, uint64_t bytes, const char* name, bool writes);
  // The call leaves up to `bytes` of its temporary buffer undefined.
  void UseScratch(const Scratch& scratch, uint64_t bytes);
  // Writes the results.
  void Finish(InPlace in_place = InPlace::kNo);

  Core& core;

 private:
  struct Range {
    uint64_t begin, end;
    const char* name;
    bool writes;
  };

  std::deque<Elements> sources_;
  std::deque<Result> results_;
  std::vector<Range> ranges_;
};

// Fails unless `count` elements make whole blocks.
void RequireWholeBlocks(const char* what, uint64_t count, Type type);

}  // namespace sim
