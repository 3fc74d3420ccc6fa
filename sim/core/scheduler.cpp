#include "scheduler.h"

#include <cinttypes>
#include <cstdint>
#include <cstdio>
#include <cstring>

#include "faults.h"

namespace sim {

void Scheduler::RunBlocks() {
  while (started_ < device_.seating.cores() && blocks_.empty()) RunBlock(started_++);
  if (blocks_.empty()) return;
  PassTurn();
  {
    std::unique_lock lock(mutex_);
    all_ended_.wait(lock, [&] { return turn_ == kNobody; });
  }
  for (Block& block : blocks_) {
    if (block.thread.joinable()) block.thread.join();
  }
}

void Scheduler::RequireAllAtOnce() const {
  const Chip& chip = *device_.launch.chip;
  const uint32_t blocks = device_.seating.blocks, most = device_.seating.BlocksAtOnce(chip);
  if (blocks > most) {
    Fail(rule::kDeadlock, "%u blocks cannot all wait at once on the %u cores of %s", blocks, most, chip.soc);
  }
}

bool Scheduler::Await(Core& core, const std::function<bool()>& ready) {
  RequireAllAtOnce();
  return AwaitAnyCore(core, ready);
}

bool Scheduler::AwaitAnyCore(Core& core, const std::function<bool()>& ready) {
  blocks_.resize(device_.seating.cores());
  blocks_[core.index].ready = &ready;
  PassTurn();
  AwaitTurn(core.index);
  blocks_[core.index].ready = nullptr;
  Core::running = &core;
  if (device_.stopped) throw Abort{};
  return ready();
}

void Scheduler::Rendezvous(Core& core, uint32_t cores) {
  if (!rendezvous_cores_) rendezvous_cores_ = cores;
  if (cores != rendezvous_cores_ || core.index >= cores) {
    Fail(rule::kDeadlock, "waits for %u cores, where the first SyncAll was for cores 0 to %u", cores,
         rendezvous_cores_ - 1);
  }
  blocks_.resize(device_.launch.blocks);
  const uint32_t arrivals = ++blocks_[core.index].arrivals;
  uint32_t arrived = 0;
  const auto all_arrived = [&] {
    while (arrived < cores && blocks_[arrived].arrivals >= arrivals) ++arrived;
    return arrived == cores;
  };
  if (!Await(core, all_arrived)) {
    Fail(rule::kDeadlock, "waits for core %u, which %s", arrived,
         blocks_[arrived].ready ? "waits for something else" : "has ended");
  }
  ++core.epoch;
}

void Scheduler::RunBlock(uint32_t index) {
  if (device_.stopped) return;
  try {
    const auto core = std::make_unique<Core>(device_, index);
    Core::running = core.get();
    const Launch& launch = device_.launch;
    faults::RunCatching(core->is_cube && launch.cube_kernel.run ? launch.cube_kernel : launch.kernel,
                        device_.memory.arguments());
    core->Finish();
  } catch (const Abort&) {
  } catch (const std::exception& error) {
    // The host is out of memory. Other cores may be waiting for this one, so it must end normally.
    device_.Stop(Blame(rule::kCrash, index, {}, error.what()));
  }
  Core::running = nullptr;
}

void Scheduler::PassTurn() {
  const std::lock_guard lock(mutex_);
  const auto first_waiting = [&](bool ready_only) {
    return std::find_if(blocks_.begin(), blocks_.end(),
                        [=](const Block& block) { return block.ready && (!ready_only || (*block.ready)()); });
  };
  auto next = first_waiting(true);
  if (next == blocks_.end() && started_ < blocks_.size() && !device_.stopped) {
    turn_ = started_++;
    try {
      blocks_[turn_].thread = std::thread([this, index = turn_] {
        AwaitTurn(index);
        RunBlock(index);
        PassTurn();
      });
      return;
    } catch (const std::system_error& error) {
      device_.Stop(Blame(rule::kCrash, turn_, {}, error.what()));
    }
  }
  // With nothing else to run, a block that waits in vain is woken to say so, or to unwind.
  if (next == blocks_.end()) next = first_waiting(false);
  turn_ = next == blocks_.end() ? kNobody : next - blocks_.begin();
  (turn_ == kNobody ? all_ended_ : next->woken).notify_one();
}

void Scheduler::AwaitTurn(uint32_t index) {
  std::unique_lock lock(mutex_);
  blocks_[index].woken.wait(lock, [&] { return turn_ == index; });
}

void RunBlocks(Device& device) {
  const faults::Handlers handlers;
  Scheduler scheduler(device);
  device.scheduler = &scheduler;
  scheduler.RunBlocks();
  std::fflush(stdout);  // What the kernel printed comes before what its caller does next.
}

namespace runtime {
namespace {

void SyncAll(Core& core, uint32_t cores) {
  core.order.Barrier(Pipe::kAll);
  core.Record(Op::kSyncAll, Pipe::kAll);
  core.device.scheduler->Rendezvous(core, cores);
}

}  // namespace

void HardwareSyncAll(bool vector_cores_only, Site site) {
  Require(Core::running->chip.arch != Arch::k310P, "SyncAll without a workspace", site);
  Core& core = Enter("SyncAll", site);
  if (core.device.seating.cubes_each) return MeetThroughFlags(core, vector_cores_only);
  if (!vector_cores_only) Fail(rule::kDeadlock, "it waits for cube cores, and the kernel's type has none");
  // CANN's operator build finds this call in a kernel that declares no type, and makes the kernel a mixed
  // one.
  const bool inferred = core.kernel_type() == KernelType::kDefault && !core.strict;
  if (core.kernel_type() != KernelType::kMixedVectorOnly && !inferred) {
    Fail(rule::kDeadlock, "without a workspace it needs KERNEL_TYPE_MIX_AIV_1_0");
  }
  SyncAll(core, BlockCount());
}

// The counters that a chip keeps in `flags` are not simulated: the bytes stay zero, and must be left so.
void SoftwareSyncAll(GmRef flags, UbRef scratch, int32_t cores, Site site) {
  Core& core = Enter("SyncAll", site);
  core.RequireNoCubeCores();
  RequireRange(rule::kArgument, "usedCores", cores, 0, BlockCount());
  if (cores == 0) cores = BlockCount();
  const uint64_t bytes = uint64_t{kBlockBytes} * cores;
  core.RequireOperand(scratch, "ubWorkspace");
  const uint32_t scratch_address = core.Locate(scratch, 0, bytes);
  const auto [buffer, offset] = core.device.memory.Locate(flags, bytes);
  if (core.checked) {
    core.order.Barrier(Pipe::kAll);
    core.order.Issue(Pipe::kMte3, core.origin);
    buffer.RequireZeroed(core, offset, bytes);
    core.ub.Write(scratch_address, bytes);
    core.ub.Forget(scratch_address, bytes);
  }
  SyncAll(core, cores);
}

}  // namespace runtime
}  // namespace sim
