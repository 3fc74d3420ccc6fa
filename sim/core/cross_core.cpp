// CrossCoreSetFlag and CrossCoreWaitFlag. Each core has a counter for each id. It rises once all the senders
// of the mode have set that id, and a wait takes one from it.
#include "scheduler.h"

namespace sim {
namespace {

constexpr uint32_t kIds = 16, kMostRaised = 15;
enum FlagMode : uint32_t { kAllOfAKind = 0, kVectorPair = 1, kCubeAndVectors = 2, kCubeAndOneVector = 4 };

struct Cores {
  uint32_t first, count;
};

struct Route {
  Cores senders, receivers;
  uint32_t raised_id;
};

Route RouteOf(const Core& core, uint32_t mode, uint32_t id) {
  const Seating& seating = core.device.seating;
  const uint32_t block = seating.BlockOf(core.index);
  const Cores cube{seating.vector_cores() + block, 1},
      vectors{block * seating.vectors_each, seating.vectors_each};
  if (mode != kAllOfAKind && !(seating.cubes_each && seating.vectors_each)) {
    Fail(rule::kUnsupported, "mode %u is for kernels with both cube and vector cores", mode);
  }
  RequireRange(rule::kArgument, "flagId", id, 0,
               (mode == kCubeAndOneVector && core.is_cube ? 2 : 1) * kIds - 1);
  if (mode == kAllOfAKind) {
    const Cores all =
        core.is_cube ? Cores{seating.vector_cores(), seating.blocks} : Cores{0, seating.vector_cores()};
    return {all, all, id};
  }
  if (mode == kVectorPair && !core.is_cube) return {vectors, vectors, id};
  if (mode == kCubeAndVectors) return core.is_cube ? Route{cube, vectors, id} : Route{vectors, cube, id};
  if (mode != kCubeAndOneVector || core.chip.arch != Arch::k950 || seating.vectors_each != 2) {
    Fail(rule::kUnsupported, "this core of %s has no mode %u in such a kernel", core.chip.family, mode);
  }
  if (core.is_cube) return {cube, {vectors.first + id / kIds, 1}, id % kIds};
  return {{core.index, 1}, cube, id + (core.index - vectors.first) * kIds};
}

// The simulator's own turns prove nothing: the senders must know of the wait that makes room.
void Raise(CrossCoreFlags& flags, uint32_t receiver, uint32_t id,
           const std::shared_ptr<CrossCoreFlags::Round>& round) {
  CrossCoreFlags::Counter& counter = flags.counters[{receiver, id}];
  counter.raised.push_back(round);
  const size_t total = counter.waits.size() + counter.raised.size();
  if (total <= kMostRaised) return;
  const size_t needed = total - kMostRaised;
  if (needed > counter.waits.size() || counter.waits[needed - 1] > round->tidings.Of(receiver).waits) {
    Fail(rule::kFlagOverflow, "flag %u of core %u may be set more than %u times ahead of its waits", id,
         receiver, kMostRaised);
  }
}

void SetFlagOf(Core& core, uint32_t mode, Pipe pipe, uint32_t id) {
  const auto [senders, receivers, raised_id] = RouteOf(core, mode, id);
  CrossCoreFlags& flags = core.device.cross_core;
  const std::tuple key(mode, id, senders.first, flags.turns[{mode, id, core.index}]++);
  std::shared_ptr<CrossCoreFlags::Round>& round = flags.open[key];
  if (!round) round.reset(new CrossCoreFlags::Round{flags.rounds++, senders.count, 0, mode == kAllOfAKind});
  round->tidings.Add(core.tidings);
  round->tidings.Add(core.index, {core.order.Release(pipe), core.cross_core_waits});
  round->last_core = core.index;
  round->last_setter = core.origin;
  core.Record(Op::kCrossCoreSetFlag, pipe).meeting = {round->number, round->senders, round->spans_blocks};
  if (++round->arrivals < round->senders) return;
  for (uint32_t i = 0; i < receivers.count; ++i) Raise(flags, receivers.first + i, raised_id, round);
  flags.open.erase(key);
}

// The scalar pipe waits, so every later instruction does.
void WaitForFlag(Core& core, uint32_t id) {
  Scheduler& scheduler = *core.device.scheduler;
  CrossCoreFlags::Counter& counter = core.device.cross_core.counters[{core.index, id}];
  if (counter.raised.empty() && !scheduler.AwaitAnyCore(core, [&] { return !counter.raised.empty(); })) {
    Fail(rule::kDeadlock, "waits for flag %u, which not all of its senders set", id);
  }
  const std::shared_ptr<CrossCoreFlags::Round> round = counter.raised.front();
  if (round->spans_blocks) scheduler.RequireAllAtOnce();
  counter.raised.pop_front();
  counter.waits.push_back(++core.cross_core_waits);
  core.tidings.Add(round->tidings);
  core.order.Acquire(Pipe::kScalar, core.tidings.Of(core.index).finished);
  core.Record(Op::kCrossCoreWaitFlag, Pipe::kScalar).meeting = {round->number, round->senders,
                                                                round->spans_blocks};
}

void RequireMixedType(const Core& core) {
  if (core.kernel_type() == KernelType::kVectorOnly || core.kernel_type() == KernelType::kCubeOnly) {
    Fail(rule::kDeadlock, "KERNEL_TYPE_AI%c_ONLY turns off the unit that passes flags between cores",
         core.is_cube ? 'C' : 'V');
  }
}

Core& EnterCrossCore(const char* call, Site site) {
  runtime::Require(Core::running->chip.arch != Arch::k310P, call, site);
  Core& core = Enter(call, site);
  RequireMixedType(core);
  return core;
}

}  // namespace

// With the ids and the steps of CANN's headers.
void MeetThroughFlags(Core& core, bool vector_cores_only) {
  constexpr uint32_t kCubes = 11, kToCube = 12, kToVectors = 13, kVectors = 14;
  RequireMixedType(core);
  core.Barrier(Pipe::kAll);
  if (vector_cores_only) {
    SetFlagOf(core, kAllOfAKind, Pipe::kMte3, kVectors);
    WaitForFlag(core, kVectors);
  } else if (core.is_cube) {
    WaitForFlag(core, kToCube);
    SetFlagOf(core, kAllOfAKind, Pipe::kFix, kCubes);
    WaitForFlag(core, kCubes);
    SetFlagOf(core, kCubeAndVectors, Pipe::kMte3, kToVectors);
  } else {
    SetFlagOf(core, kCubeAndVectors, Pipe::kMte3, kToCube);
    WaitForFlag(core, kToVectors);
  }
}

void RequireCrossCoreFlagsTaken(Device& device) {
  const auto complain = [&](const CrossCoreFlags::Round& round, const std::string& detail) {
    device.Complain(Blame(rule::kUnpairedFlag, round.last_core, round.last_setter, detail));
  };
  for (const auto& [key, round] : device.cross_core.open)
    complain(*round, "not all of the flag's senders set it");
  for (const auto& [key, counter] : device.cross_core.counters) {
    if (counter.raised.empty()) continue;
    complain(*counter.raised.front(), "core " + std::to_string(key.first) + " never waits for this flag");
  }
}

namespace runtime {

void SetCrossCoreFlag(uint32_t mode, Pipe pipe, uint32_t id, Site site) {
  Core& core = EnterCrossCore("CrossCoreSetFlag", site);
  if ((pipe == Pipe::kScalar && mode != kCubeAndOneVector) || pipe == Pipe::kAll || !core.HasPipe(pipe)) {
    Fail(rule::kArgument, "on this core its pipe cannot be %s", NameOf(pipe));
  }
  SetFlagOf(core, mode, pipe, id);
}

void WaitCrossCoreFlag(uint32_t id, Site site) {
  Core& core = EnterCrossCore("CrossCoreWaitFlag", site);
  RequireRange(rule::kArgument, "flagId", id, 0,
               (core.is_cube && core.chip.arch == Arch::k950 ? 2 : 1) * kIds - 1);
  WaitForFlag(core, id);
}

}  // namespace runtime
}  // namespace sim
