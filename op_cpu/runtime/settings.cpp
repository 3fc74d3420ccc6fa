#include "op_cpu/runtime/settings.h"

#include <strings.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <charconv>
#include <cstdlib>
#include <cstring>
#include <list>
#include <stdexcept>
#include <string>

#if defined(__x86_64__)
#include <cpuid.h>
#elif defined(__aarch64__)
#include <sys/auxv.h>
#endif

#include "op_cpu/runtime/affinity.h"

namespace ms_ops::cpu {
namespace {

int CountAllowedCores() {
  cpu_set_t cores;
  if (GetProcessCores(&cores)) return CPU_COUNT(&cores);
  return static_cast<int>(std::clamp<long>(sysconf(_SC_NPROCESSORS_ONLN), 1, kMaxThreads));
}

std::string ListSupported(const char* separator) {
  std::string names;
  for (const InstructionSet& set : SupportedInstructionSets()) {
    names += std::string(names.empty() ? "" : separator) + set.name;
  }
  return names;
}

int ParseThreads(const char* text) {
  if (text == nullptr || *text == '\0') return CountAllowedCores();
  int count = 0;
  const char* const end = text + std::strlen(text);
  if (std::from_chars(text, end, count).ptr == end && count >= 1 && count <= kMaxThreads) return count;
  throw std::invalid_argument("MS_OPS_NUM_THREADS is '" + std::string(text) +
                              "'; it must be a whole number from 1 to " + std::to_string(kMaxThreads));
}

const InstructionSet* ParseIsa(const char* text) {
  for (const InstructionSet& set : SupportedInstructionSets()) {
    if (text == nullptr || *text == '\0' || strcasecmp(text, set.name) == 0) return &set;
  }
  throw std::invalid_argument("MS_OPS_ISA is '" + std::string(text) +
                              "'; it must be one that this processor runs: " + ListSupported(", "));
}

// Unset until first use, and for as long as the variable is bad, so that every call reports it.
std::atomic<int> thread_count{0};
std::atomic<const InstructionSet*> instruction_set{nullptr};

template <typename Action>
const char* ErrorOf(Action action) {
  thread_local std::string error;
  try {
    action();
    return nullptr;
  } catch (const std::invalid_argument& refusal) {
    error = refusal.what();
    return error.c_str();
  }
}

}  // namespace

const KernelTable* WithMatmul(const KernelTable& kernels, QuantMatmulKernel* matmul) {
  static auto* const tables = new std::list<KernelTable>;
  tables->emplace_back(kernels).quant_matmul = matmul;
  return &tables->back();
}

const std::vector<InstructionSet>& SupportedInstructionSets() {
  // Never destroyed: other threads may still launch kernels while the process exits.
  static const auto* const sets = [] {
    auto* found = new std::vector<InstructionSet>;
#if defined(__x86_64__)
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
        __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl")) {
#ifdef MS_OPS_HAS_avx512_vnni
      if (__builtin_cpu_supports("avx512vnni")) {
        found->push_back({"avx512_vnni", WithMatmul(avx512_kernels, avx512_vnni_matmul)});
      }
#endif
      found->push_back({"avx512", &avx512_kernels});
    }
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {  // All of these have F16C.
#ifdef MS_OPS_HAS_avx2_vnni
      unsigned features, unused;  // Clang's __builtin_cpu_supports does not know AVX-VNNI.
      if (__get_cpuid_count(7, 1, &features, &unused, &unused, &unused) && (features & bit_AVXVNNI)) {
        found->push_back({"avx2_vnni", WithMatmul(avx2_kernels, avx2_vnni_matmul)});
      }
#endif
      found->push_back({"avx2", &avx2_kernels});
    }
#elif defined(__aarch64__)
#ifdef MS_OPS_HAS_neon_dot
    if (getauxval(AT_HWCAP) & HWCAP_ASIMDDP)
      found->push_back({"neon_dot", WithMatmul(neon_kernels, neon_dot_matmul)});
#endif
    found->push_back({"neon", &neon_kernels});
#endif
    found->push_back({"portable", &portable_kernels});
    return found;
  }();
  return *sets;
}

const InstructionSet& ActiveInstructionSet() {
  if (instruction_set == nullptr) instruction_set = ParseIsa(std::getenv("MS_OPS_ISA"));
  return *instruction_set;
}

int ThreadCount() {
  if (thread_count == 0) thread_count = ParseThreads(std::getenv("MS_OPS_NUM_THREADS"));
  return thread_count;
}

extern "C" {

const char* MsOpsCpuSettingsError() {
  return ErrorOf([] {
    ActiveInstructionSet();
    ThreadCount();
  });
}

int MsOpsCpuThreads() { return ErrorOf(ThreadCount) ? 0 : ThreadCount(); }

const char* MsOpsCpuIsa() { return ErrorOf(ActiveInstructionSet) ? "" : ActiveInstructionSet().name; }

const char* MsOpsCpuSupportedIsas() {
  static const std::string names = ListSupported(" ");
  return names.c_str();
}

const char* MsOpsCpuSetThreads(const char* count) {
  return ErrorOf([=] { thread_count = ParseThreads(count); });
}

const char* MsOpsCpuSetIsa(const char* name) {
  return ErrorOf([=] { instruction_set = ParseIsa(name); });
}

}  // extern "C"

}  // namespace ms_ops::cpu
