// The simulator's C interface, which ms_ops/sim/_runtime.py mirrors.
//
// Except for the launch hook, a function that returns text returns a JSON object, valid until the same
// thread calls again. A failure is {"error": "dtype" | "call" | "rule" | "system", "message": ...}.
#pragma once

#include <cstdint>

extern "C" {

// As MindSpore passes them to a custom operator: inputs, attributes as scalars, then outputs.
struct MsOpsSimCall {
  const char* project;  // The folder that holds op_host/ and op_kernel/.
  const char* op_type;
  int count;
  void** params;
  int* ranks;
  int64_t** shapes;
  const char** dtypes;
};

struct MsOpsSimOptions {
  const char* chip;
  const char* timing;  // The timing model's options; null for no timing.
  bool trace_only;
  bool keep_trace;  // The answer's "trace" is then a sim::Trace*, for MsOpsSimFreeTrace.
};

struct MsOpsSimBuffer {
  const char* name;
  int role;  // sim::Role
  void* data;
  uint64_t bytes;
  int list;  // As in sim::Buffer.
  uint64_t slot;
};

struct MsOpsSimKernelCall {
  const char* name;
  const char* library;
  int count;
  const MsOpsSimBuffer* buffers;
  uint32_t block_dim;
  uint64_t tiling_key;
  // An operator's call has no such fields: it is strict, and stops at its first report.
  bool strict;
  bool keep_going;
  int waived_count;
  const char* const* waived;
  bool auto_sync;
};

// Comes first. `project` holds the launch hook's operators; `command` is as for SetBuildCommand.
void MsOpsSimStart(const char* project, int word_count, const char* const* command);

const char* MsOpsSimDescribeOperator(const char* project, const char* op_type);
const char* MsOpsSimPlanOperator(const MsOpsSimCall* call, const char* chip);
const char* MsOpsSimLaunchOperator(const MsOpsSimCall* call, const MsOpsSimOptions* options);
// As under aclnn, where the caller provides the workspace. The launch overwrites all of it.
const char* MsOpsSimLaunchInWorkspace(const MsOpsSimCall* call, const char* chip, void* workspace,
                                      uint64_t bytes);

const char* MsOpsSimDescribeKernel(const char* name, const char* library, const char* chip);
const char* MsOpsSimLaunchKernel(const MsOpsSimKernelCall* call, const MsOpsSimOptions* options);
void MsOpsSimFreeTrace(void* trace);

// Sets the chip of the launch hook, or none for null. Timed launches are recorded until they are taken.
const char* MsOpsSimRoute(const MsOpsSimOptions* options);
const char* MsOpsSimTakeLaunches();

// Returns null or a plain message. It may be called from any thread, and never needs Python's GIL.
const char* MsOpsSimLaunchHook(const char* op_type, int count, void** params, int* ranks, int64_t** shapes,
                               const char** dtypes);

}  // extern "C"
