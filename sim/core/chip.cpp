#include "chip.h"

#include <strings.h>

namespace sim {
namespace {

struct Family {
  std::string_view name, default_soc;
  Arch arch;
  uint32_t ub_bytes, ub_usable_bytes, ub_reported_bytes;
};

constexpr Family kFamilies[] = {
#define SIM_FAMILY(name, soc, arch, aicore, macro, ub, usable, reported) \
  {name, soc, Arch{arch}, ub, usable, reported},
#include "../chips.inc"
};

constexpr Chip MakeChip(const char* soc, const char* family, uint32_t cores, uint32_t mhz, uint64_t l2_mib,
                        uint32_t memory) {
  const Family* row = kFamilies;
  while (row->name != family) ++row;
  return {soc,
          family,
          row->arch,
          cores,
          mhz,
          row->ub_bytes,
          row->ub_usable_bytes,
          row->ub_reported_bytes,
          l2_mib << 20,
          memory};
}

constexpr Chip kChips[] = {
#define SIM_SOC(...) MakeChip(__VA_ARGS__),
#include "../chips.inc"
};

bool SameName(std::string_view a, std::string_view b) {
  return a.size() == b.size() && strncasecmp(a.data(), b.data(), a.size()) == 0;
}

}  // namespace

uint32_t Chip::BytesOf(Space space) const {
#define SIM_CUBE(npu_arch, ...)                                                                    \
  if (constexpr uint32_t kKib[] = {0, __VA_ARGS__}; arch == Arch{npu_arch} && space != Space::kUb) \
    return kKib[static_cast<int>(space)] << 10;
#include "../chips.inc"
  return ub_bytes;
}

const Chip* FindChip(std::string_view name) {
  for (const Family& family : kFamilies) {
    if (SameName(name, family.name)) name = family.default_soc;
  }
  for (const Chip& chip : kChips) {
    if (SameName(name, chip.soc)) return &chip;
  }
  return nullptr;
}

}  // namespace sim
