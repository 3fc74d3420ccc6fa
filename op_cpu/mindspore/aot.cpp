#include "op_cpu/mindspore/aot.h"

#include <atomic>
#include <cstring>
#include <list>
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

DType ParseDType(const char* name) {
  if (std::strcmp(name, "float8e4m3fn") == 0) return DType::kFloat8E4M3;
  if (std::strcmp(name, "float8e5m2") == 0) return DType::kFloat8E5M2;
  for (int id = 0; id < static_cast<int>(DType::kUnsupported); ++id) {
    if (std::strcmp(name, NameOf(static_cast<DType>(id))) == 0) return static_cast<DType>(id);
  }
  return DType::kUnsupported;
}

}  // namespace

TensorSpec Launch::Spec(int i) const { return {ParseDType(dtypes[i]), shapes[i]}; }

bool Launch::IsForCpu(const std::string& error) const {
  if (!error.empty()) throw std::invalid_argument(error);
  const LaunchHook hook = launch_hook.load();
  if (hook == nullptr) return true;
  const char* failure = hook(op_type, count, data, shapes.ranks, shapes.extents, dtypes);
  if (failure != nullptr) throw std::runtime_error(failure);
  return false;
}

void Run(void (*run)(const Launch&), const Launch& launch, Attributes* attributes) {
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
}

std::vector<int> OutputTypes(Attributes* attributes) {
  const std::vector<int64_t> ids = attributes->Ints("ms_ops_output_types");
  return {ids.begin(), ids.end()};
}

MS_OPS_EXPORT void MsOpsSetLaunchHook(LaunchHook hook) { launch_hook = hook; }

}  // namespace ms_ops::aot
