#include "launcher.h"

#include <algorithm>
#include <cctype>
#include <cmath>

#include "../timing/model.h"
#include "error.h"
#include "loader.h"

namespace sim::host {
namespace {

std::vector<std::string> ChipMacros(const Chip& chip) {
#define SIM_FAMILY(name, soc, npu_arch, aicore, macro, ...) \
  if (std::string_view(name) == chip.family)                \
    return {"__NPU_ARCH__=" #npu_arch, "__CCE_AICORE__=" #aicore, macro};
#include "chips.inc"
  return {};
}

// What CANN defines when it compiles one dtype row.
std::vector<std::string> VariantMacros(const Operator& op, const Chip& chip, const Row& row) {
  std::vector<std::string> macros = ChipMacros(chip);
  for (size_t i = 0; i < row.size(); ++i) {
    std::string name = op.tensors[i];
    std::transform(name.begin(), name.end(), name.begin(), [](unsigned char c) { return std::toupper(c); });
    macros.push_back("DTYPE_" + name + "=" + row[i]->kernel_type);
    macros.push_back("ORIG_DTYPE_" + name + "=" + row[i]->constant);
  }
  return macros;
}

}  // namespace

Record LaunchKernel(const std::string& name, Launch launch, const LaunchOptions& options) {
  launch.mode = options.mode;
  launch.record_trace = options.timing || options.keep_trace;
  Outcome outcome = Run(launch);
  if (!outcome.reports.empty()) throw BrokenRule(name, std::move(outcome.reports));
  Record record{name, launch.tiling_key, launch.blocks, NAN, {}, nullptr};
  if (options.timing) record.modelled_us = timing::Time(outcome.trace, {*launch.chip, *options.timing}).us;
  if (options.keep_trace) record.trace = std::make_unique<Trace>(std::move(outcome.trace));
  return record;
}

Record LaunchOperator(const Operator& op, const Chip& chip, const Plan& plan, const LaunchOptions& options) {
  Launch launch;
  Row row;
  for (const Tensor& tensor : plan.tensors) {
    const Role role = row.size() < op.input_count ? Role::kInput : Role::kOutput;
    launch.buffers.push_back({op.tensors[row.size()], role, tensor.data, tensor.Bytes()});
    row.push_back(tensor.dtype);
  }
  for (size_t input : op.updated) {
    launch.buffers[input].role = Role::kInOut;
    launch.buffers.push_back({op.tensors[input] + "_ref", Role::kAbsent, nullptr, 0});
    launch.buffers.back().same_as = input;
  }
  std::string tiling_data = plan.tiling_data;
  launch.buffers.push_back(
      options.workspace.value_or(Buffer{"workspace", Role::kWorkspace, nullptr, plan.workspace_bytes}));
  launch.buffers.push_back({"tiling", Role::kTiling, tiling_data.data(), tiling_data.size()});
  launch.chip = &chip;
  launch.blocks = plan.block_dim;
  launch.tiling_key = plan.tiling_key;
  launch.strict = true;
  const Sides sides =
      LoadOperatorKernel(op.project, op.type, VariantMacros(op, chip, op.CompiledRow(chip.family, row)));
  launch.kernel = sides.vector;
  launch.cube_kernel = sides.cube;
  if (launch.kernel.argument_count != launch.buffers.size()) {
    throw BrokenRule(op.type, "op-def",
                     "the kernel takes " + std::to_string(launch.kernel.argument_count) +
                         " arguments; with the " + "workspace and the tiling data, the OpDef makes " +
                         std::to_string(launch.buffers.size()));
  }
  Record record = LaunchKernel(op.type, std::move(launch), options);
  record.row = std::move(row);
  return record;
}

}  // namespace sim::host
