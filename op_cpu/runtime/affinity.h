// Which cores threads run on.
#ifndef MS_OPS_OP_CPU_RUNTIME_AFFINITY_H_
#define MS_OPS_OP_CPU_RUNTIME_AFFINITY_H_

#include <pthread.h>
#include <sched.h>
#include <time.h>
#include <unistd.h>

namespace ms_ops::cpu {

constexpr int kMaxThreads = CPU_SETSIZE;

// The main thread stands for the process: the thread that calls a kernel may be pinned to one core.
inline bool GetProcessCores(cpu_set_t* cores) {
  return sched_getaffinity(getpid(), sizeof *cores, cores) == 0;
}

inline bool IsRunning(pthread_t thread) {
  clockid_t clock;
  timespec before, after;
  if (pthread_getcpuclockid(thread, &clock) != 0) return true;
  if (clock_gettime(clock, &before) != 0 || clock_gettime(clock, &after) != 0) return true;
  return before.tv_nsec != after.tv_nsec;
}

// For a thread that is about to sleep, while `other` has work left but has lost its core. Under ms.jit that
// is common, as the Python thread spins until the graph is done, and Linux would leave this core idle until
// its next tick, milliseconds away. Moves `other` here if its affinity allows, and leaves that as it was.
inline void OfferThisCore(pthread_t other) {
  cpu_set_t allowed, here;
  const int core = sched_getcpu();
  if (core < 0 || IsRunning(other)) return;
  if (pthread_getaffinity_np(other, sizeof allowed, &allowed) != 0 || !CPU_ISSET(core, &allowed)) return;
  CPU_ZERO(&here);
  CPU_SET(core, &here);
  if (pthread_setaffinity_np(other, sizeof here, &here) == 0)
    pthread_setaffinity_np(other, sizeof allowed, &allowed);
}

}  // namespace ms_ops::cpu

#endif  // MS_OPS_OP_CPU_RUNTIME_AFFINITY_H_
