#include <utility>

#include "core/core.h"

namespace sim::runtime {
namespace {

Mutex& MutexOf(Core& core, uint32_t id) {
  RequireRange(rule::kEventId, "the mutex id", id, 0, Mutex::kIds - 1);
  Mutex& mutex = core.mutexes[id];
  // On 950 the queues take their mutexes from the same pool.
  if (core.pipe->alive() && !mutex.allocated)
    Complain(rule::kEventId, "mutex %u did not come from AllocMutexID", id);
  return mutex;
}

}  // namespace

void Lock(Pipe pipe, uint32_t id, Site site) {
  Core& core = Enter("Mutex::Lock", site);
  if (pipe == Pipe::kAll) Fail(rule::kArgument, "a mutex is locked by one pipe");
  Mutex& mutex = MutexOf(core, id);
  if (mutex.holder) Fail(rule::kDeadlock, "mutex %u is locked since %s", id, mutex.locker.ToString().c_str());
  mutex.holder = pipe;
  mutex.locker = core.origin;
  if (!mutex.release) return;
  core.order.Acquire(pipe, mutex.clock);
  mutex.release->to = pipe;
  if (core.trace.instructions.size() > mutex.release->set_index) {
    core.trace.instructions[mutex.release->set_index].flag.to = pipe;
  }
  core.Record(Op::kWaitFlag, pipe).flag = *mutex.release;
}

void Unlock(Pipe pipe, uint32_t id, Site site) {
  Core& core = Enter("Mutex::Unlock", site);
  Mutex& mutex = MutexOf(core, id);
  if (mutex.holder != pipe)
    Fail(rule::kUnpairedFlag, "the pipe %s has not locked mutex %u", NameOf(pipe), id);
  mutex.holder.reset();
  mutex.clock = core.order.Release(pipe);
  mutex.release = Flag{pipe, pipe, 0, static_cast<uint32_t>(core.trace.instructions.size())};
  core.Record(Op::kSetFlag, pipe).flag = *mutex.release;
}

uint8_t AllocMutexId(Site site) {
  Core& core = Enter("AllocMutexID", site);
  for (uint32_t id = 0; id < Mutex::kIds; ++id) {
    if (!std::exchange(core.mutexes[id].allocated, true)) return id;
  }
  Fail(rule::kEventId, "all %u mutexes are taken", Mutex::kIds);
}

void ReleaseMutexId(uint32_t id, Site site) { MutexOf(Enter("ReleaseMutexID", site), id).allocated = false; }

}  // namespace sim::runtime
