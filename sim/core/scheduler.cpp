// Runs a launch's blocks one at a time, so that results and reports are the same on every run.
//
// Blocks run one after another on the caller's thread. Only when block 0 reaches a SyncAll do the others that
// take part get threads, and then they take turns from one SyncAll to the next.
#include <cinttypes>
#include <condition_variable>
#include <cstdint>
#include <cstring>
#include <deque>
#include <mutex>
#include <thread>

#include "device.h"
#include "faults.h"

namespace sim {

class Scheduler {
 public:
  explicit Scheduler(Device& device) : device_(device) {}

  void RunBlocks() {
    RunBlock(0);
    if (!participants_.empty()) {
      participants_[0].running = false;
      PassTurn(0);
      for (Participant& participant : participants_) {
        if (participant.thread.joinable()) participant.thread.join();
      }
    }
    for (uint32_t index = std::max<size_t>(participants_.size(), 1); index < device_.launch.blocks; ++index) {
      RunBlock(index);
    }
  }

  // Returns once blocks 0 to `cores` - 1 have all arrived.
  void Rendezvous(Core& core, uint32_t cores) {
    if (participants_.empty()) {
      if (core.index != 0) Fail(rule::kDeadlock, "waits for core 0, which has ended");
      participants_.resize(cores);
      participants_[0].running = true;
      for (uint32_t index = 1; index < cores; ++index) {
        participants_[index].thread = std::thread(&Scheduler::RunParticipant, this, index);
        participants_[index].running = true;
      }
    }
    if (cores != participants_.size() || core.index >= cores) {
      Fail(rule::kDeadlock, "waits for %u cores, where core 0's first SyncAll was for cores 0 to %zu", cores,
           participants_.size() - 1);
    }
    const uint32_t arrivals = ++participants_[core.index].arrivals;
    PassTurn(core.index);
    AwaitTurn(core.index);
    Core::running = &core;
    if (device_.stopped) throw Abort{};
    for (uint32_t index = 0; index < cores; ++index) {
      if (participants_[index].arrivals < arrivals) {
        Fail(rule::kDeadlock, "waits for core %u, which has ended", index);
      }
    }
    ++core.epoch;
  }

 private:
  struct Participant {
    std::thread thread;
    std::condition_variable woken;
    uint32_t arrivals = 0;
    bool running = false;
  };

  void RunBlock(uint32_t index) {
    if (device_.stopped) return;
    std::vector<uint8_t*> arguments;
    for (const auto& buffer : device_.memory.buffers()) arguments.push_back(buffer->data());
    try {
      const auto core = std::make_unique<Core>(device_, index);
      Core::running = core.get();
      faults::RunCatching(device_.launch.kernel, arguments.data());
      core->Finish();
    } catch (const Abort&) {
    } catch (const std::exception& error) {
      // The host is out of memory or threads. Other cores may be waiting for this one, so it must end
      // normally.
      device_.Stop(Blame(rule::kCrash, index, {}, error.what()));
    }
    Core::running = nullptr;
  }

  void RunParticipant(uint32_t index) {
    AwaitTurn(index);
    RunBlock(index);
    participants_[index].running = false;
    PassTurn(index);
  }

  void PassTurn(uint32_t from) {
    const std::lock_guard lock(mutex_);
    for (size_t step = 1; step <= participants_.size(); ++step) {
      turn_ = (from + step) % participants_.size();
      if (participants_[turn_].running) return participants_[turn_].woken.notify_one();
    }
  }

  void AwaitTurn(uint32_t index) {
    std::unique_lock lock(mutex_);
    participants_[index].woken.wait(lock, [&] { return turn_ == index; });
  }

  Device& device_;
  std::deque<Participant> participants_;
  std::mutex mutex_;
  uint32_t turn_ = 0;
};

void RunBlocks(Device& device) {
  const faults::Handlers handlers;
  Scheduler scheduler(device);
  device.scheduler = &scheduler;
  scheduler.RunBlocks();
}

namespace runtime {
namespace {

void SyncAll(Core& core, uint32_t cores) {
  const uint32_t blocks = core.device.launch.blocks;
  if (blocks > core.chip.cores) {
    Fail(rule::kDeadlock, "%u blocks cannot all wait at once on the %u cores of %s", blocks, core.chip.cores,
         core.chip.soc);
  }
  core.order.Barrier(Pipe::kAll);
  core.Record(Op::kSyncAll, Pipe::kAll);
  core.device.scheduler->Rendezvous(core, cores);
}

}  // namespace

void HardwareSyncAll(Site site) {
  Require(Core::running->chip.arch != Arch::k310P, "SyncAll without a workspace", site);
  Core& core = Enter("SyncAll", site);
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
