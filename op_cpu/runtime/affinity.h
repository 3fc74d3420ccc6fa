// Which cores threads run on.
#pragma once

#include <sched.h>
#include <unistd.h>

namespace ms_ops::cpu {

constexpr int kMaxThreads = CPU_SETSIZE;

// The main thread stands for the process: the thread that calls a kernel may be pinned to one core.
inline bool GetProcessCores(cpu_set_t* cores) {
  return sched_getaffinity(getpid(), sizeof *cores, cores) == 0;
}

// Moves this thread off `core`, if it is there and may run elsewhere. It stays free to return.
inline void LeaveCore(int core) {
  cpu_set_t allowed;
  if (core < 0 || sched_getcpu() != core || sched_getaffinity(0, sizeof allowed, &allowed) != 0) return;
  cpu_set_t others = allowed;
  CPU_CLR(core, &others);
  if (sched_setaffinity(0, sizeof others, &others) == 0) sched_setaffinity(0, sizeof allowed, &allowed);
}

}  // namespace ms_ops::cpu
