// Assertions and printing. A release build on a device drops the assertions; here they always hold.
#pragma once

#include <cstdio>

#include "tensor.h"

#define ascendc_assert(condition, ...) \
  ((condition) ? void() : ::sim::FailAssertion(::sim::Site(), #condition, ##__VA_ARGS__))
#undef assert
#define assert ascendc_assert
#define ASSERT ascendc_assert
#define ASSERT_MSG ascendc_assert
// The rest is a block that logs the failure. As in a release build, no semicolon need follow.
#define ASCENDC_ASSERT(condition, ...) \
  {                                    \
    ascendc_assert(condition);         \
  }
#define ASCENDC_DEBUG_ASSERT ASCENDC_ASSERT
#define KERNEL_LOG(level, ...) (::AscendC::printf(__VA_ARGS__), ::AscendC::printf("\n"))

namespace sim {

template <typename T>
auto Printable(T value) {
  if constexpr (std::is_class_v<T>) {
    return runtime::DecodeScalar(kTypeOf<T>, ToBits(value));
  } else {
    return value;
  }
}

template <typename... Values>
void FailAssertion(Site site, const char* condition, const char* format = "", Values... values) {
  char message[256];
  std::snprintf(message, sizeof message, format, Printable(values)..., 0);
  runtime::FailAssertion(condition, message, site);
}

}  // namespace sim

namespace AscendC {

// The C library's own, so that the name is not ambiguous after `using namespace AscendC`.
using ::printf;

template <typename... Values, typename = std::enable_if_t<(std::is_class_v<Values> || ...)>>
void printf(const char* format, Values... values) {
  ::printf(format, sim::Printable(values)...);
}

template <typename... Values>
void PRINTF(const char* format, Values... values) {
  ::printf(format, sim::Printable(values)..., 0);
}

// CANN waits for every pipe around a dump. A kernel cannot lean on that: dumps are off in a release.
template <template <typename> class Tensor, typename T>
void DumpTensor(const Tensor<T>& tensor, uint32_t desc, uint32_t dumpSize, const ShapeInfo& = {}, SIM_SITE) {
  sim::runtime::Dump(tensor.sim_ref(), sim::kTypeOf<T>, desc, dumpSize, site);
}

template <template <typename> class Tensor, typename T>
void DumpAccChkPoint(const Tensor<T>& tensor, uint32_t index, uint32_t countOff, uint32_t dumpSize,
                     SIM_SITE) {
  DumpTensor(tensor[countOff], index, dumpSize, {}, site);
}

// A kernel is timed only after it has run, so this counts the core's instructions. It only ever grows.
inline int64_t GetSystemCycle(SIM_SITE) { return sim::runtime::InstructionCount(site); }

}  // namespace AscendC
