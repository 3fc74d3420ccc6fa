// Where undefined values began, numbered so that each byte can name its own.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "rules.h"

namespace sim {

using Cause = uint8_t;

constexpr Cause kDefined = 0, kNeverWritten = 1, kNoCoreWrote = 2, kPastTheEnd = 3, kRoundedUp = 4,
                kUnwrittenRegister = 5, kNegativeShift = 6;

// Those of one launch. Memory starts with a plain cause, and the first call that reads it adds its own name.
class Causes {
 public:
  Causes();

  // For bytes that the running call leaves undefined.
  Cause LeftHere();
  // For the kernel's bytes that it overwrites in the scratch area. To use these breaks ub-capacity.
  Cause ClobberedHere();
  // For a value that the running call takes from bytes with this cause. place() says where those are.
  template <typename Place>
  Cause ReadHere(Cause cause, Place place) {
    if (entries_[cause].is_value) return cause;
    const Cause known = Find(cause);
    return known ? known : AddRead(cause, place());
  }

  // Complains that the running call needs an undefined value. `use` is such as "reads UB 0x40".
  void Complain(const std::string& use, Cause cause) const;
  const char* RuleOf(Cause cause) const { return entries_[cause].rule; }
  // "reads UB 0x40, which nothing had written"
  std::string Explain(const std::string& use, Cause cause) const;

 private:
  struct Entry {
    std::string text;
    bool is_value;  // If not, the bytes have yet to be read, and `text` follows "which".
    Origin origin{};
    Cause parent = kDefined;
    const char* rule = rule::kUnwrittenRead;
  };

  Cause Find(Cause parent) const;
  Cause Add(Entry entry);
  Cause AddRead(Cause parent, const std::string& place);

  std::vector<Entry> entries_;
};

// A reduction is at fault if an undefined lane enters every one of its results. While some result is free of
// that, the others may be rows that the kernel never uses, so they only carry their cause on.
class ReductionVerdict {
 public:
  void Count(Cause of_result) {
    any_defined_ |= !of_result;
    if (!first_) first_ = of_result;
  }
  void Give(const Causes& causes) const {
    if (first_ && !any_defined_) causes.Complain("reduces an enabled lane", first_);
  }

 private:
  bool any_defined_ = false;
  Cause first_ = kDefined;
};

// "UB 0x40", "L1 0x200"
std::string DescribeLocal(uint64_t address);

}  // namespace sim
