// Which cores threads run on.
#ifndef MS_OPS_OP_CPU_RUNTIME_AFFINITY_H_
#define MS_OPS_OP_CPU_RUNTIME_AFFINITY_H_

#include <sched.h>
#include <unistd.h>

namespace ms_ops::cpu {

constexpr int kMaxThreads = CPU_SETSIZE;

// The main thread stands for the process: the thread that calls a kernel may be pinned to one core.
inline bool GetProcessCores(cpu_set_t* cores) {
  return sched_getaffinity(getpid(), sizeof *cores, cores) == 0;
}

}  // namespace ms_ops::cpu

#endif  // MS_OPS_OP_CPU_RUNTIME_AFFINITY_H_
