// The calls by which some cores wait for others. As for SyncAll, the counters that a chip keeps in global
// memory are not simulated: their bytes stay zero.
#include <cstring>

#include "core/scheduler.h"

namespace sim::runtime {
namespace {

constexpr uint32_t kGroupAlignment = 512;
constexpr uint32_t kArrived = 0, kWaited = 1;  // A GroupBarrier's two flags.
constexpr uint32_t kAnyReceiver = ~0u;

Channel& ChannelOf(const Core& core, uintptr_t address, uint32_t flag, uint32_t sender) {
  return core.device.channels[{address, flag, sender}];
}

// Tells of all that `pipe` has been given so far, and all that the core has itself been told.
void Send(Core& core, Channel& channel, Pipe pipe) {
  channel.sent.push_back(core.tidings);
  channel.sent.back().Add(core.index, {core.order.Release(pipe)});
}

// The scalar pipe waits, so every later instruction does.
void Receive(Core& core, Channel& channel, uint32_t receiver, const char* from, uint32_t sender) {
  uint32_t& taken = channel.taken[receiver];
  if (!core.device.scheduler->Await(core, [&] { return channel.sent.size() > taken; })) {
    Fail(rule::kDeadlock, "waits for %s %u, which never comes", from, sender);
  }
  core.tidings.Add(channel.sent[taken++]);
}

void RequireZeroed(Core& core, GmRef counters, uint64_t bytes) {
  const auto [buffer, offset] = core.device.memory.Locate(counters, bytes);
  if (core.checked) buffer.RequireZeroed(core, offset, bytes);
}

// These calls wait for every pipe before and after they use `scratch`.
Core& EnterWithScratch(const char* call, UbRef scratch, uint32_t blocks, Site site) {
  Core& core = Enter(call, site);
  core.RequireNoCubeCores();
  core.RequireOperand(scratch, "ubWorkspace");
  const uint32_t address = core.Locate(scratch, 0, blocks * kBlockBytes);
  core.Barrier(Pipe::kAll);
  if (core.checked) {
    core.order.Issue(Pipe::kMte3, core.origin);
    core.ub.Forget(address, blocks * kBlockBytes);
  }
  return core;
}

Channel& BlockFlag(Core& core, GmRef flags, int32_t block, int32_t event) {
  RequireRange(rule::kArgument, "blockIdx", block, 0, BlockCount() - 1);
  RequireRange(rule::kArgument, "eventID", event, 0, INT32_MAX);
  flags.address += (uint64_t{BlockCount()} * event + block) * kBlockBytes;
  RequireZeroed(core, flags, kBlockBytes);
  return ChannelOf(core, flags.address, event, block);
}

// The order of blocks has a flag for each turn, and one that says that its counters are set up.
constexpr uint32_t kTurnEnded = 0, kCountersSet = 1;

Core& EnterBlockOrder(const char* call, GmRef counters, UbRef scratch, Site site) {
  Core& core = EnterWithScratch(call, scratch, BlockCount() + 1, site);
  core.device.memory.Locate(counters, uint64_t{BlockCount()} * kBlockBytes);
  return core;
}

void RequireCountersSet(const Core& core, GmRef counters) {
  if (ChannelOf(core, counters.address, kCountersSet, core.index).sent.empty()) {
    Fail(rule::kDeadlock, "this core has not called InitDetermineComputeWorkspace");
  }
}

Core& EnterGroup(const char* call, const Group& group, uint32_t index, uint32_t members, Site site) {
  Require(Core::running->chip.arch != Arch::k310P, call, site);
  Core& core = Enter(call, site);
  core.RequireNoCubeCores();
  RequireRange(rule::kArgument, "arriveSize", group.arriving, 1, BlockCount());
  RequireRange(rule::kArgument, "waitSize", group.waiting, 1, BlockCount());
  RequireRange(rule::kArgument, "the index", index, 0, members - 1);
  const auto [buffer, offset] = core.device.memory.Locate(group.counters, group.bytes());
  if (offset % kGroupAlignment) {
    Fail(rule::kAlignment, "%s is not on %u bytes", buffer.Describe(offset).c_str(), kGroupAlignment);
  }
  if (core.checked) core.order.Issue(Pipe::kMte3, core.origin);
  RequireZeroed(core, group.counters, group.bytes());
  return core;
}

}  // namespace

void SetBlockFlag(GmRef flags, UbRef scratch, int32_t block, int32_t event, Site site) {
  Core& core = EnterWithScratch("IBSet", scratch, 1, site);
  Send(core, BlockFlag(core, flags, block, event), Pipe::kMte3);
}

void WaitBlockFlag(GmRef flags, UbRef scratch, int32_t block, int32_t event, Site site) {
  Core& core = EnterWithScratch("IBWait", scratch, 1, site);
  // The first core to see the flag clears it.
  Receive(core, BlockFlag(core, flags, block, event), kAnyReceiver, "the IBSet of block", block);
}

void InitDetermineComputeWorkspace(GmRef counters, UbRef scratch, Site site) {
  Core& core = EnterBlockOrder("InitDetermineComputeWorkspace", counters, scratch, site);
  Send(core, ChannelOf(core, counters.address, kCountersSet, core.index), Pipe::kMte3);
  if (core.index != 0 || !core.checked) return;
  const uint64_t bytes = uint64_t{BlockCount()} * kBlockBytes;
  const auto [buffer, offset] = core.device.memory.Locate(counters, bytes);
  buffer.Write(core, offset, bytes, GlobalBuffer::WriteKind::kWorkspaceZeros);
  std::memset(buffer.data() + offset, 0, bytes);
}

void WaitPreBlock(GmRef counters, UbRef scratch, Site site) {
  Core& core = EnterBlockOrder("WaitPreBlock", counters, scratch, site);
  RequireCountersSet(core, counters);
  // Block 0 goes first, and from then on follows the last.
  if (core.index == 0 && ChannelOf(core, counters.address, kTurnEnded, 0).sent.empty()) return;
  const uint32_t previous = (core.index + BlockCount() - 1) % BlockCount();
  Receive(core, ChannelOf(core, counters.address, kTurnEnded, previous), core.index,
          "the NotifyNextBlock of block", previous);
}

void NotifyNextBlock(GmRef counters, UbRef scratch, Site site) {
  Core& core = EnterBlockOrder("NotifyNextBlock", counters, scratch, site);
  RequireCountersSet(core, counters);
  Send(core, ChannelOf(core, counters.address, kTurnEnded, core.index), Pipe::kMte3);
}

void ArriveAtGroup(const Group& group, uint32_t index, Site site) {
  Core& core = EnterGroup("GroupBarrier::Arrive", group, index, group.arriving, site);
  Channel& arrivals = ChannelOf(core, group.counters.address, kArrived, index);
  // A round begins only when every waiter has passed the last.
  for (uint32_t waiter = 0; waiter < group.waiting && !arrivals.sent.empty(); ++waiter) {
    Receive(core, ChannelOf(core, group.counters.address, kWaited, waiter), index, "the Wait of member",
            waiter);
  }
  Send(core, arrivals, Pipe::kMte3);
}

void WaitForGroup(const Group& group, uint32_t index, Site site) {
  Core& core = EnterGroup("GroupBarrier::Wait", group, index, group.waiting, site);
  for (uint32_t member = 0; member < group.arriving; ++member) {
    Receive(core, ChannelOf(core, group.counters.address, kArrived, member), index, "the Arrive of member",
            member);
  }
  Send(core, ChannelOf(core, group.counters.address, kWaited, index), Pipe::kMte3);
}

}  // namespace sim::runtime
