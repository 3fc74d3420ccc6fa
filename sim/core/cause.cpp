#include "cause.h"

#include <cinttypes>
#include <cstdio>

#include "core.h"

namespace sim {
namespace {

constexpr Cause kUntraced = kNegativeShift + 1;

}  // namespace

Causes::Causes()
    : entries_{{"", true},
               {"nothing had written", false},
               {"no core had written", false},
               {"lay past the end of the buffer", false},
               {"lay past the end of the buffer", false, {}, kDefined, rule::kGmBounds},
               {"in a register that its vector function had not written", true},
               {"at a shift by a negative amount", true},
               {"at one of more places than the simulator tells apart", true}} {}

Cause Causes::Find(Cause parent) const {
  const Origin& here = Core::running->origin;
  for (size_t i = kUntraced + 1; i < entries_.size(); ++i) {
    const Entry& entry = entries_[i];
    if (entry.origin.site.line == here.site.line && entry.origin.site.file == here.site.file &&
        entry.origin.call == here.call && entry.parent == parent) {
      return i;
    }
  }
  return entries_.size() > UINT8_MAX ? kUntraced : kDefined;
}

Cause Causes::Add(Entry entry) {
  entries_.push_back(std::move(entry));
  return entries_.size() - 1;
}

Cause Causes::LeftHere() {
  const Origin& here = Core::running->origin;
  const Cause known = Find(kDefined);
  return known ? known : Add({here.ToString() + " had left undefined", false, here});
}

Cause Causes::ClobberedHere() {
  const Origin& here = Core::running->origin;
  if (const Cause known = Find(kDefined)) return known;
  return Add({here.ToString() + " had overwritten, since it takes the last 8 KiB of UB as scratch", false,
              here, kDefined, rule::kUbCapacity});
}

Cause Causes::AddRead(Cause parent, const std::string& place) {
  const Origin& here = Core::running->origin;
  return Add(
      {"at " + here.ToString() + ", which read bytes that " + entries_[parent].text + ", first at " + place,
       true, here, parent, RuleOf(parent)});
}

std::string Causes::Explain(const std::string& use, Cause cause) const {
  const Entry& entry = entries_[cause];
  return use + (entry.is_value ? ", which is undefined: it began " : ", which ") + entry.text;
}

void Causes::Complain(const std::string& use, Cause cause) const {
  sim::Complain(RuleOf(cause), "%s", Explain(use, cause).c_str());
}

std::string DescribeLocal(uint64_t address) {
  const Space space = address < StartOf(Space{kSpaceCount}) ? SpaceAt(address) : Space::kUb;
  char text[40];
  std::snprintf(text, sizeof text, "%s 0x%" PRIx64, NameOf(space), address - StartOf(space));
  return text;
}

}  // namespace sim
