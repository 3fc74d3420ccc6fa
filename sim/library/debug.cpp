// Assertions and dumps. A dump only looks: it is no access, and checks nothing but its bounds.
#include <cinttypes>
#include <cstdio>
#include <cstring>

#include "core/device.h"
#include "core/numeric.h"

namespace sim::runtime {
namespace {

uint64_t DumpedBytes(Type type, uint32_t count) {
  if (type == Type::kInt4) Fail(rule::kUnsupported, "it cannot print int4b_t");
  return uint64_t{count} * BitsOf(type) / 8;
}

void Print(const Core& core, const uint8_t* data, Type type, uint32_t label, uint32_t count) {
  if (!core.checked) return;
  std::printf("DumpTensor: core=%u, desc=%u, data_type=%s\n[", core.index, label, NameOf(type));
  const uint32_t width = BitsOf(type) / 8;
  for (uint32_t i = 0; i < count; ++i) {
    uint64_t bits = 0;
    std::memcpy(&bits, data + i * width, width);
    if (i) std::printf(", ");
    if (IsFloat(type)) {
      std::printf("%g", DecodeFloat(type, bits));
    } else {
      std::printf(IsSigned(type) ? "%" PRId64 : "%" PRIu64, DecodeInteger(type, bits));
    }
  }
  std::printf("]\n");
}

}  // namespace

void FailAssertion(const char* condition, const char* message, Site site) {
  Enter("an assertion", site);
  Complain(rule::kAssertion, "`%s` does not hold%s%.*s", condition, *message ? ": " : "",
           static_cast<int>(std::strcspn(message, "\n")), message);
}

void Dump(UbRef tensor, Type type, uint32_t label, uint32_t count, Site site) {
  Core& core = Enter("DumpTensor", site);
  core.RequireOperand(tensor, "the tensor", kBlockBytes, SetOf(Space::kUb, Space::kL1, Space::kL0C));
  Print(core, core.MemoryOf(tensor.space()).data() + core.Locate(tensor, 0, DumpedBytes(type, count)), type,
        label, count);
}

void Dump(GmRef tensor, Type type, uint32_t label, uint32_t count, Site site) {
  const Core& core = Enter("DumpTensor", site);
  const auto [buffer, offset] = core.device.memory.Locate(tensor, DumpedBytes(type, count));
  Print(core, buffer.data() + offset, type, label, count);
}

int64_t InstructionCount(Site site) {
  Require(Core::running->chip.arch != Arch::k310P, "GetSystemCycle", site);
  return Core::running->recorded();
}

}  // namespace sim::runtime
