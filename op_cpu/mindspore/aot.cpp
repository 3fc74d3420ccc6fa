#include "op_cpu/mindspore/aot.h"

#include <atomic>
#include <cstring>
#include <functional>
#include <list>
#include <numeric>
#include <sstream>
#include <stdexcept>

namespace ms_ops::aot {
namespace {

// Takes a launch as MindSpore passes it, and returns null or an error message.
using LaunchHook = const char* (*)(const char* op_type, int count, void** data, int* ranks, int64_t** extents,
                                   const char** dtypes);

std::atomic<LaunchHook> launch_hook{nullptr};

// An argument of one element: a scalar, or a placeholder.
struct Constant {
  int place, rank;
  std::string dtype;
  uint64_t bits;
  int64_t extent = 1;
};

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

bool IsSimulating() { return launch_hook.load() != nullptr; }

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
  if (!attributes->Has("ms_ops_constants")) return run(launch);
  std::vector<void*> data(launch.data, launch.data + launch.count);
  std::vector<int> ranks(launch.shapes.ranks, launch.shapes.ranks + launch.count);
  std::vector<int64_t*> extents(launch.shapes.extents, launch.shapes.extents + launch.count);
  std::vector<const char*> dtypes(launch.dtypes, launch.dtypes + launch.count);

  std::list<Constant> constants;
  std::istringstream words(attributes->Text("ms_ops_constants"));
  for (Constant read; words >> read.place >> read.dtype >> read.rank >> read.bits;) {
    Constant& constant = constants.emplace_back(read);
    data.insert(data.begin() + constant.place, &constant.bits);
    ranks.insert(ranks.begin() + constant.place, constant.rank);
    extents.insert(extents.begin() + constant.place, &constant.extent);
    dtypes.insert(dtypes.begin() + constant.place, constant.dtype.c_str());
  }
  run({launch.op_type,
       static_cast<int>(data.size()),
       data.data(),
       {ranks.data(), extents.data()},
       dtypes.data()});
} catch (...) {
  ++MsOpsFailedLaunches;
  throw;
}

MS_OPS_EXPORT void MsOpsSetLaunchHook(LaunchHook hook) { launch_hook = hook; }

}  // namespace ms_ops::aot
