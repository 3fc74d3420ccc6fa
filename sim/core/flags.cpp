#include "flags.h"

#include "core.h"

namespace sim {

std::string NameOf(Event event) { return std::string(NameOf(event.from)) + "_" + NameOf(event.to); }

Flags::State& Flags::At(Event event, int id) {
  RequireRange(rule::kEventId, "the event id", id, 0, kIds - 1);
  return states_[(IndexOf(event.from) * kPipeCount + IndexOf(event.to)) * kIds + id];
}

template <typename Visit>
void Flags::ForEach(Visit visit) {
  for (size_t i = 0; i < states_.size(); ++i) {
    visit(Event{static_cast<Pipe>(i / kIds / kPipeCount), static_cast<Pipe>(i / kIds % kPipeCount)}, i % kIds,
          states_[i]);
  }
}

void Flags::Set(Event event, int id) {
  State& state = At(event, id);
  if (state.set) {
    Complain(rule::kUnpairedFlag, "sets flag %s %d again, and nothing has waited for it since %s",
             NameOf(event).c_str(), id, state.setter.ToString().c_str());
  }
  state.set = true;
  state.setter = core_.origin;
  state.clock = core_.order.Release(event.from);
  state.trace_index = core_.trace.instructions.size();
  core_.Record(Op::kSetFlag, event.from).flag = {event.from, event.to, static_cast<uint8_t>(id), 0};
}

void Flags::Wait(Event event, int id) {
  State& state = At(event, id);
  if (!state.set) Fail(rule::kDeadlock, "waits for flag %s %d, which is not set", NameOf(event).c_str(), id);
  state.set = false;
  core_.order.Acquire(event.to, state.clock);
  core_.Record(Op::kWaitFlag, event.to).flag = {event.from, event.to, static_cast<uint8_t>(id),
                                                state.trace_index};
}

int Flags::Fetch(Event event) {
  for (int id = 0; id < kIds; ++id) {
    if (!At(event, id).reserved) return id;
  }
  Fail(rule::kEventId, "all %d ids of %s are taken", kIds, NameOf(event).c_str());
}

int Flags::Reserve(Event event) {
  const int id = Fetch(event);
  At(event, id).reserved = true;
  At(event, id).reserver = core_.origin;
  return id;
}

void Flags::Release(Event event, int id) {
  State& state = At(event, id);
  if (!state.reserved) Fail(rule::kEventId, "id %d of %s is not allocated", id, NameOf(event).c_str());
  state.reserved = false;
}

void Flags::RequireAllWaitedFor() {
  ForEach([&](Event event, int id, const State& state) {
    if (!state.set) return;
    core_.origin = state.setter;
    Complain(rule::kUnpairedFlag, "nothing waits for flag %s %d", NameOf(event).c_str(), id);
  });
}

void Flags::RequireAllReleased() {
  ForEach([&](Event event, int id, const State& state) {
    if (!state.reserved) return;
    core_.origin = state.reserver;
    Complain(rule::kLeak, "id %d of %s is never released", id, NameOf(event).c_str());
  });
}

namespace runtime {
namespace {

// Queues take their ids from the same pool, so one that the kernel made up may be theirs. Where it is, the
// flag is set twice or waited for twice, and that is reported in any launch.
Flags& FlagsForId(const char* call, Event event, int id, Site site) {
  Core& core = Enter(call, site);
  if (core.strict && !core.flags.WasHandedOut(event, id) && core.pipe->alive()) {
    Complain(rule::kEventId, "id %d of %s did not come from FetchEventID or AllocEventID", id,
             NameOf(event).c_str());
  }
  return core.flags;
}

// In a mixed kernel, CANN's headers drop the steps that are meant for the other kind of core.
bool IsForThisCore(const char* call, Event event, Site site) {
  const Core& core = Enter(call, site);
  if (core.HasPipe(event.from) && core.HasPipe(event.to)) return true;
  if (!core.strict && core.chip.arch != Arch::k310P) return false;
  Fail(rule::kUnsupported, "this core has no pipe %s",
       NameOf(core.HasPipe(event.from) ? event.to : event.from));
}

int8_t HandOut(const char* call, int (Flags::*take)(Event), Event event, Site site) {
  Flags& flags = Enter(call, site).flags;
  const int id = (flags.*take)(event);
  flags.HandOut(event, id);
  return id;
}

}  // namespace

int8_t FetchEventId(Event event, Site site) { return HandOut("FetchEventID", &Flags::Fetch, event, site); }
int8_t AllocEventId(Event event, Site site) { return HandOut("AllocEventID", &Flags::Reserve, event, site); }
void ReleaseEventId(Event event, int32_t id, Site site) {
  FlagsForId("ReleaseEventID", event, id, site).Release(event, id);
}
void SetFlag(Event event, int32_t id, Site site) {
  if (IsForThisCore("SetFlag", event, site)) FlagsForId("SetFlag", event, id, site).Set(event, id);
}
void WaitFlag(Event event, int32_t id, Site site) {
  if (IsForThisCore("WaitFlag", event, site)) FlagsForId("WaitFlag", event, id, site).Wait(event, id);
}
void PipeBarrier(Pipe pipe, Site site) {
  if (IsForThisCore("PipeBarrier", {pipe, pipe}, site)) Core::running->Barrier(pipe);
}

}  // namespace runtime
}  // namespace sim
