// The float mode and the settings, through the entry functions.
#include <cstring>

#include "harness.h"
#include "op_cpu/runtime/launch.h"

namespace ms_ops::testing {

#if defined(__x86_64__) || defined(__aarch64__)
TEST(ACallersFloatModeIsIgnoredAndKept) {
#if defined(__x86_64__)
  constexpr cpu::FloatMode kFlushAndTruncate = 0x8040 | 0x6000;
#else
  constexpr cpu::FloatMode kFlushAndTruncate = 1 << 24 | 3 << 22;
#endif
  constexpr int64_t kCount = 1 << 22;
  const std::vector<float> x(kCount, 1e-39f), mask(kCount, 0.7f), expected(kCount, 1e-39f * 0.7f * 1.3f);
  std::vector<float> y(kCount);
  CHECK(cpu::MsOpsCpuSetThreads("32") == nullptr);  // New workers, which inherit their creator's mode.
  cpu::FloatMode before, after;
  {
    const cpu::IeeeFloatScope restores;
    cpu::SetFloatMode(before = cpu::GetFloatMode() | kFlushAndTruncate);
    cpu::Launch(cpu::ActiveInstructionSet().kernels->masked_scale, kCount * sizeof(float),
                MaskedScaleProblem{DType::kFloat32, DType::kFloat32, kCount, 1.3f}, x.data(), mask.data(),
                y.data());
    after = cpu::GetFloatMode();
  }
  CHECK(after == before && expected[0] > 0 && y == expected);
}
#endif

TEST(SettingsRefuseBadValuesAndKeepTheOld) {
  CHECK(cpu::MsOpsCpuSetThreads("3") == nullptr && cpu::MsOpsCpuSetIsa("Portable") == nullptr);
  for (const char* bad : {"0", "-1", "2.5", "two", "2 ", "1025", "99999999999999999999"}) {
    const char* const error = cpu::MsOpsCpuSetThreads(bad);
    CHECK(error != nullptr && std::strstr(error, "MS_OPS_NUM_THREADS") && std::strstr(error, bad));
  }
  const char* const error = cpu::MsOpsCpuSetIsa("sve");
  CHECK(error != nullptr && std::strstr(error, "MS_OPS_ISA is 'sve'") && std::strstr(error, "portable"));
  CHECK(cpu::MsOpsCpuThreads() == 3 && cpu::MsOpsCpuIsa() == std::string("portable"));
  CHECK(cpu::MsOpsCpuSetIsa(nullptr) == nullptr &&
        cpu::MsOpsCpuIsa() == std::string(cpu::SupportedInstructionSets()[0].name));
}

}  // namespace ms_ops::testing
