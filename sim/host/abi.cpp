#include "abi.h"

#include <mutex>

#include "core/rules.h"
#include "error.h"
#include "json.h"
#include "launcher.h"
#include "loader.h"

namespace sim::host {
namespace {

// Where the launch hook sends launches, and what it has seen since Python last asked.
struct Route {
  std::mutex mutex;
  std::string project;
  const Chip* chip = nullptr;
  LaunchOptions options;
  std::vector<Json> launches;
  Json last_failure;
} route;

const Chip& ChipNamed(const char* name) {
  if (!FindChip(name)) throw BadCall(std::string("unknown chip ") + name);
  return *FindChip(name);
}

LaunchOptions ReadOptions(const MsOpsSimOptions& given) {
  LaunchOptions options;
  if (given.trace_only) options.mode = Mode::kTraceOnly;
  if (given.timing) options.timing = given.timing;
  options.keep_trace = given.keep_trace;
  return options;
}

std::vector<Tensor> ReadArguments(const MsOpsSimCall& call) {
  std::vector<Tensor> arguments;
  for (int i = 0; i < call.count; ++i) {
    const DType* dtype = FindDType(call.dtypes[i]);
    if (!dtype) throw UnsupportedDType(std::string(call.op_type) + ": no chip supports " + call.dtypes[i]);
    arguments.push_back({dtype, {call.shapes[i], call.shapes[i] + call.ranks[i]}, call.params[i]});
  }
  return arguments;
}

Json ToJson(const Row& row) {
  return Json::Array(row, [](const DType* dtype) { return dtype->name; });
}

Json ToJson(Record record) {
  return Json::Object({{"op", record.op},
                       {"tiling_key", record.tiling_key},
                       {"block_dim", record.block_dim},
                       {"modelled_us", record.modelled_us},
                       {"row", ToJson(record.row)},
                       {"trace", reinterpret_cast<uintptr_t>(record.trace.release())}});
}

Json ToJson(const std::exception& error) {
  if (const auto* broken = dynamic_cast<const BrokenRule*>(&error)) {
    const auto one = [](const Report& report) {
      return Json::Object({{"rule", report.rule},
                           {"file", report.file},
                           {"line", report.line},
                           {"core", report.core},
                           {"detail", report.detail}});
    };
    return Json::Object(
        {{"error", "rule"}, {"message", error.what()}, {"reports", Json::Array(broken->reports, one)}});
  }
  const char* kind = dynamic_cast<const UnsupportedDType*>(&error) ? "dtype"
                     : dynamic_cast<const BadCall*>(&error)        ? "call"
                                                                   : "system";
  return Json::Object({{"error", kind}, {"message", error.what()}});
}

std::optional<Record> Call(const MsOpsSimCall& call, const Chip& chip, const LaunchOptions& options) {
  const Operator& op = FindOperator(call.project, call.op_type);
  if (size_t(call.count) == op.input_count + op.attributes.size() && options.mode == Mode::kChecked) {
    throw BadCall(op.type + ": the call has no outputs");
  }
  const Plan plan = PlanLaunch(op, chip, ReadArguments(call));
  if (!plan.launches) return std::nullopt;
  return LaunchOperator(op, chip, plan, options);
}

template <typename Work>
const char* Answer(Work work) {
  thread_local Json answer;
  try {
    answer = work();
  } catch (const std::exception& error) {
    answer = ToJson(error);
  }
  return answer.Text().c_str();
}

}  // namespace
}  // namespace sim::host

using namespace sim::host;

void MsOpsSimStart(const char* project, int word_count, const char* const* command) {
  SetBuildCommand({command, command + word_count});
  const std::lock_guard lock(route.mutex);
  route.project = project;
}

const char* MsOpsSimDescribeOperator(const char* project, const char* op_type) {
  return Answer([&] {
    const Operator& op = FindOperator(project, op_type);
    const auto attribute = [](const Attribute& one) {
      return Json::Object({{"name", one.name}, {"dtype", one.dtype->name}});
    };
    const auto config = [&](const auto& entry) {
      const auto one = [](const Row& row) { return ToJson(row); };
      return Json::Object({{"family", entry.first},
                           {"rows", Json::Array(entry.second, one)},
                           {"compiled", Json::Array(op.compiled_rows.at(entry.first), one)}});
    };
    return Json::Object({{"tensors", Json::Array(op.tensors)},
                         {"input_count", op.input_count},
                         {"updated", Json::Array(op.updated)},
                         {"attributes", Json::Array(op.attributes, attribute)},
                         {"auto_contiguous", op.auto_contiguous},
                         {"configs", Json::Array(op.rows, config)}});
  });
}

const char* MsOpsSimPlanOperator(const MsOpsSimCall* call, const char* chip) {
  return Answer([&] {
    const Plan plan =
        PlanLaunch(FindOperator(call->project, call->op_type), ChipNamed(chip), ReadArguments(*call));
    const auto tensor = [](const Tensor& one) {
      return Json::Object({{"dtype", one.dtype->name}, {"shape", Json::Array(one.shape)}});
    };
    return Json::Object({{"tensors", Json::Array(plan.tensors, tensor)},
                         {"tiling_key", plan.tiling_key},
                         {"block_dim", plan.block_dim},
                         {"workspace_bytes", plan.workspace_bytes},
                         {"data", Json::Array(plan.tiling_data, [](char byte) { return uint8_t(byte); })}});
  });
}

const char* MsOpsSimLaunchOperator(const MsOpsSimCall* call, const MsOpsSimOptions* options) {
  return Answer([&] {
    std::optional<Record> record = Call(*call, ChipNamed(options->chip), ReadOptions(*options));
    return Json::Object({{"launch", record ? ToJson(std::move(*record)) : Json()}});
  });
}

const char* MsOpsSimLaunchInWorkspace(const MsOpsSimCall* call, const char* chip, void* workspace,
                                      uint64_t bytes) {
  return Answer([&] {
    LaunchOptions options;
    options.workspace = {"workspace", sim::Role::kWorkspace, workspace, bytes};
    Call(*call, ChipNamed(chip), options);
    return Json::Object({});
  });
}

const char* MsOpsSimDescribeKernel(const char* name, const char* library, const char* chip) {
  return Answer([&] {
    const sim::Kernel kernel = LoadKernel(name, library).vector;
    const std::vector<sim::Parameter> parameters(kernel.parameters,
                                                 kernel.parameters + kernel.argument_count);
    const auto parameter = [](sim::Parameter one) {
      return Json::Object({{"kind", std::string(1, one.kind)}, {"bytes", one.bytes}});
    };
    return Json::Object({{"parameters", Json::Array(parameters, parameter)},
                         {"waivable", Json::Array(sim::rule::kWaivable)},
                         {"system_workspace_bytes", sim::SystemWorkspaceBytes(ChipNamed(chip))}});
  });
}

const char* MsOpsSimLaunchKernel(const MsOpsSimKernelCall* call, const MsOpsSimOptions* options) {
  return Answer([&] {
    sim::Launch launch;
    launch.chip = &ChipNamed(options->chip);
    const Sides sides = LoadKernel(call->name, call->library);
    launch.kernel = sides.vector;
    launch.cube_kernel = sides.cube;
    launch.blocks = call->block_dim;
    launch.tiling_key = call->tiling_key;
    launch.strict = call->strict;
    launch.keep_going = call->keep_going;
    launch.waived.assign(call->waived, call->waived + call->waived_count);
    launch.auto_sync = call->auto_sync;
    for (const MsOpsSimBuffer* buffer = call->buffers; buffer < call->buffers + call->count; ++buffer) {
      launch.buffers.push_back({buffer->name, static_cast<sim::Role>(buffer->role), buffer->data,
                                buffer->bytes, buffer->list, buffer->slot});
    }
    return ToJson(LaunchKernel(call->name, std::move(launch), ReadOptions(*options)));
  });
}

void MsOpsSimFreeTrace(void* trace) { delete static_cast<sim::Trace*>(trace); }

const char* MsOpsSimRoute(const MsOpsSimOptions* options) {
  return Answer([&] {
    const std::lock_guard lock(route.mutex);
    route.chip = options ? &ChipNamed(options->chip) : nullptr;
    route.options = options ? ReadOptions(*options) : LaunchOptions();
    return Json::Object({});
  });
}

const char* MsOpsSimTakeLaunches() {
  return Answer([] {
    const std::lock_guard lock(route.mutex);
    return Json::Object({{"launches", Json::Array(std::exchange(route.launches, {}))},
                         {"last_failure", std::exchange(route.last_failure, {})}});
  });
}

const char* MsOpsSimLaunchHook(const char* op_type, int count, void** params, int* ranks, int64_t** shapes,
                               const char** dtypes) {
  thread_local std::string message;
  // Held throughout, so that a launch is recorded under the route that it ran on.
  const std::lock_guard lock(route.mutex);
  try {
    if (!route.chip) throw BadCall(std::string(op_type) + ": no chip is being simulated");
    const MsOpsSimCall call{route.project.c_str(), op_type, count, params, ranks, shapes, dtypes};
    std::optional<Record> record = Call(call, *route.chip, route.options);
    if (record && route.options.timing) route.launches.push_back(ToJson(std::move(*record)));
    return nullptr;
  } catch (const std::exception& error) {
    route.last_failure = ToJson(error);
    message = error.what();
    return message.c_str();
  }
}
