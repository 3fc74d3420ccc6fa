#include "op_cpu/mindspore/aot.h"

#include <atomic>
#include <cstring>
#include <functional>
#include <numeric>
#include <stdexcept>

#include "op_cpu/mindspore/constants.h"

namespace ms_ops::aot {
namespace {

// Takes a launch as MindSpore passes it, and returns null or an error message.
using LaunchHook = const char* (*)(const char* op_type, int count, void** data, int* ranks, int64_t** extents,
                                   const char** dtypes);

std::atomic<LaunchHook> launch_hook{nullptr};

// MindSpore leaves the underscores out of our names.
bool IsSpelt(const char* given, const char* ours) {
  for (; *ours != '\0'; ++ours) {
    if (*given == *ours) {
      ++given;
    } else if (*ours != '_') {
      return false;
    }
  }
  return *given == '\0';
}

DType ParseDType(const char* name) {
  for (int id = 0; id < static_cast<int>(DType::kUnsupported); ++id) {
    if (IsSpelt(name, kDTypeFacts[id].name)) return static_cast<DType>(id);
  }
  return DType::kUnsupported;
}

}  // namespace

TensorSpec Launch::Spec(int i) const { return {ParseDType(dtypes[i]), shapes[i]}; }

int64_t Launch::Bytes(int i) const {
  const int64_t element = BitsOf(ParseDType(dtypes[i])) / 8;
  return std::accumulate(shapes.extents[i], shapes.extents[i] + shapes.ranks[i], element,
                         std::multiplies<>());
}

bool Launch::Simulate() const {
  const LaunchHook hook = launch_hook.load();
  if (hook == nullptr) return false;
  const char* failure = hook(op_type, count, data, shapes.ranks, shapes.extents, dtypes);
  if (failure != nullptr) throw std::runtime_error(failure);
  return true;
}

// Python reads it: see _for_any_shape in ms_ops/_runtime/binding/eager.py.
MS_OPS_EXPORT std::atomic<int> MsOpsFailedLaunches;
std::atomic<int> MsOpsFailedLaunches{0};

void Run(void (*run)(const Launch&), const Launch& launch, Attributes* attributes) try {
  Constants constants(attributes);
  void* data[kMostArguments];
  int ranks[kMostArguments];
  int64_t one = 1, *extents[kMostArguments];
  const char* dtypes[kMostArguments];
  int count = 0;
  for (int passed = 0; passed < launch.count && count < kMostArguments; ++count) {
    Constants::Constant* const constant = constants.At(count);
    data[count] = constant ? &constant->bits : launch.data[passed];
    ranks[count] = constant ? constant->rank : launch.shapes.ranks[passed];
    extents[count] = constant ? &one : launch.shapes.extents[passed];
    dtypes[count] = constant ? constant->dtype : launch.dtypes[passed++];
  }
  run({launch.op_type, count, data, {ranks, extents}, dtypes});
} catch (...) {
  ++MsOpsFailedLaunches;
  throw;
}

MS_OPS_EXPORT void MsOpsSetLaunchHook(LaunchHook hook) { launch_hook = hook; }

}  // namespace ms_ops::aot
