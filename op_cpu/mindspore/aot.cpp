#include "op_cpu/mindspore/aot.h"

#include <atomic>
#include <cstring>
#include <stdexcept>

namespace ms_ops::aot {
namespace {

// Takes a launch as MindSpore passes it, and returns null or an error message.
using LaunchHook = const char* (*)(const char* op_type, int count, void** data, int* ranks, int64_t** extents,
                                   const char** dtypes);

std::atomic<LaunchHook> launch_hook{nullptr};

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
  if (!attributes->Has("ms_ops_scalars")) return run(launch);
  std::vector<void*> data(launch.data, launch.data + launch.count);
  std::vector<int> ranks(launch.shapes.ranks, launch.shapes.ranks + launch.count);
  std::vector<int64_t*> extents(launch.shapes.extents, launch.shapes.extents + launch.count);
  std::vector<const char*> dtypes(launch.dtypes, launch.dtypes + launch.count);
  const auto outputs = static_cast<std::ptrdiff_t>(OutputTypes(attributes).size());

  const std::string kinds = attributes->Text("ms_ops_scalar_kinds");
  std::vector<int64_t> scalars = attributes->Ints("ms_ops_scalars");
  for (size_t i = 0; i < scalars.size(); ++i) {
    data.insert(data.end() - outputs, &scalars[i]);
    ranks.insert(ranks.end() - outputs, 0);
    extents.insert(extents.end() - outputs, nullptr);
    dtypes.insert(dtypes.end() - outputs, kinds[i] == '?' ? "bool" : kinds[i] == 'f' ? "float32" : "int64");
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
