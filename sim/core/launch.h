// Runs a compiled kernel on a simulated chip.
//
// A kernel is compiled as C++17 with -I sim/include and these definitions:
//   the chip's, from chips.inc   -D__NPU_ARCH__=2201 -D__CCE_AICORE__=220 -D__DAV_C220__
//   for each tensor of an OpDef  -DDTYPE_X=half -DORIG_DTYPE_X=DT_FLOAT16
// in a unit that includes its source and then names its entry:
//   #include "add.cpp"
//   extern "C" const sim::Kernel sim_kernel = SIM_KERNEL(add);
// For the cube cores of 910B and 950 it is compiled again with -DSIM_ON_CUBE_CORES=1, as sim_cube_kernel.
// TILING_KEY_IS compares with Launch::tiling_key as the kernel runs, so one build serves every key.
// GET_TILING_DATA copies the struct that REGISTER_TILING_DEFAULT names out of the tiling buffer.
//
// The unit links against the runtime: sim/{core,cube,library}/*.cpp, built with -std=c++17 -O2
// -ffp-contract=off -pthread.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "chip.h"
#include "trace.h"

namespace sim {

enum class Role : uint8_t {
  kInput,      // Must not be written.
  kOutput,     // Every byte must be written.
  kInOut,      // Starts with the caller's data, and may be written.
  kWorkspace,  // Starts unwritten, and `data` may be null. `bytes` includes the system's part, if any.
  kTiling,
  kAbsent,  // An optional tensor that is left out: the kernel gets a null pointer.
};

// One argument. The kernel works on a guarded copy, so a failed launch leaves `data` as it was.
struct Buffer {
  std::string name;
  Role role;
  void* data;  // May be null in Mode::kTraceOnly: the buffer then reads as zeros.
  uint64_t bytes;
  // A member of a list is no argument. Its address goes to byte `slot` of the earlier buffer `list`.
  int32_t list = -1;
  uint64_t slot = 0;
  int32_t same_as = -1;  // With Role::kAbsent: the kernel gets the address of this earlier buffer again.

  std::string Describe(int64_t offset) const { return "byte " + std::to_string(offset) + " of " + name; }
};

// What GetUserWorkspace skips: the value of GetLibApiWorkSpaceSize.
uint64_t SystemWorkspaceBytes(const Chip& chip);

enum class Mode : uint8_t {
  kChecked,
  // Vector calls compute nothing, memory accesses are not tracked and outputs are not written. Inputs that
  // come with data can still be copied to UB and read as scalars, since they may steer the kernel.
  kTraceOnly,
};

struct Launch {
  const Chip* chip = nullptr;
  Kernel kernel{};
  Kernel cube_kernel{};         // The same source as compiled for the cube cores, where that differs.
  std::vector<Buffer> buffers;  // In the order of the entry's parameters.
  uint32_t blocks = 1;
  uint64_t tiling_key = 0;
  Mode mode = Mode::kChecked;
  bool record_trace = true;
  bool keep_going = false;          // After a report, wherever the kernel can run on.
  std::vector<std::string> waived;  // From rule::kWaivable.
  // Also demands what CANN's reference asks for but its headers and shipped kernels do without.
  bool strict = false;
  bool auto_sync = false;  // As CANN's --cce-auto-sync.
};

// A rule that a launch broke.
struct Report {
  std::string rule;  // "missing-sync"; docs/simulator.md lists them.
  std::string file;  // Empty if no line is to blame.
  uint32_t line = 0;
  int core = -1;       // -1 if no core is to blame.
  std::string detail;  // With the addresses.

  // All of the above in one line.
  std::string ToString() const;
};

struct Outcome {
  std::vector<Report> reports;  // In the order found. At most one, unless the launch was to keep going.
  Trace trace;                  // Complete only without a report.
};

// May be called from any thread; launches take turns.
Outcome Run(const Launch& launch);

}  // namespace sim
