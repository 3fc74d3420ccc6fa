#include "launch.h"

#include <cinttypes>
#include <mutex>

#include "device.h"

namespace sim {
namespace {

constexpr int64_t kMaxBlocks = 65535;

void Validate(const Launch& launch) {
  if (!launch.chip || !launch.kernel.run) Fail(rule::kLaunch, "a launch needs a chip and a kernel");
  if (launch.kernel.arch != launch.chip->arch) {
    Fail(rule::kLaunch, "the kernel was not compiled for %s", launch.chip->family);
  }
  const size_t arguments = std::count_if(launch.buffers.begin(), launch.buffers.end(),
                                         [](const Buffer& buffer) { return buffer.list < 0; });
  if (arguments != launch.kernel.argument_count) {
    Fail(rule::kLaunch, "the kernel takes %u buffers, and was given %zu", launch.kernel.argument_count,
         arguments);
  }
  RequireRange(rule::kLaunch, "the number of blocks", launch.blocks, 1, kMaxBlocks);
  for (const Buffer& buffer : launch.buffers) {
    if (!buffer.data && buffer.bytes && buffer.role != Role::kWorkspace && launch.mode == Mode::kChecked) {
      Fail(rule::kLaunch, "%s has no data", buffer.name.c_str());
    }
  }
}

void Execute(Device& device) {
  const Launch& launch = device.launch;
  Validate(launch);
  Trace& trace = device.outcome.trace;
  trace.chip = launch.chip;
  trace.seating = device.seating;
  trace.cores.resize(device.seating.cores());
  device.memory.Map(launch, trace);
  RunBlocks(device);
  if (device.stopped) return;
  if (device.key_tested && !device.key_matched) {
    Fail(rule::kTiling, "no TILING_KEY_IS matches the key %" PRIu64, launch.tiling_key);
  }
  RequireCrossCoreFlagsTaken(device);
  if (launch.mode != Mode::kChecked) return;
  device.memory.RequireResults();
  if (device.outcome.reports.empty()) device.memory.Commit();
}

}  // namespace

uint64_t SystemWorkspaceBytes(const Chip& chip) {
  return uint64_t{chip.arch == Arch::k310P ? 2u : 16u} << 20;
}

Outcome Run(const Launch& launch) {
  static std::mutex one_at_a_time;
  const std::lock_guard lock(one_at_a_time);
  // A kernel may change its cores once by its default type, and once by its key's.
  constexpr int kMostRestarts = 2;
  Device::Needs needs{{launch.blocks}};
  for (int restarts = 0;; ++restarts) {
    Device device(launch, needs);
    Device::running = &device;
    try {
      if (restarts > kMostRestarts)
        Fail(rule::kLaunch, "the kernel declares types that contradict each other");
      Execute(device);
    } catch (const Abort&) {
    }
    Device::running = nullptr;
    if (!device.restart) return std::move(device.outcome);
    needs = *device.restart;
  }
}

}  // namespace sim
