// Walks one core's instructions in program order, and works out when each runs on its pipe.
#pragma once

#include <array>
#include <optional>
#include <utility>
#include <vector>

#include "memory.h"
#include "model.h"
#include "vector_costs.h"

namespace sim::timing {

// What the cores of a launch have in common.
struct SharedState {
  const Settings& settings;
  Memory memory;
  VectorCosts vector_costs;
  Result result;
};

class CoreClock {
 public:
  enum class Stop { kAhead, kAtSyncAll, kFinished };

  CoreClock(uint32_t core, SharedState& shared);

  void Begin(const CoreTrace& block);
  // Stops short of a memory access that would come after `horizon`, so that the cores book memory in turn.
  Stop RunUntil(double horizon);
  void LeaveSyncAll(double last_arrival);

  // When the core next needs its turn.
  double time() const { return time_; }

 private:
  struct PipeState {
    double released = 0;         // The next instruction may start.
    double done = 0;             // All earlier ones have ended.
    std::vector<double> starts;  // Of the last instructions, as many as its queue holds: a ring.
    size_t oldest = 0;
  };

  PipeState& StateOf(Pipe pipe) { return pipes_[static_cast<int>(pipe)]; }
  double Issue(Pipe pipe, double cycles, double not_before = 0);
  void Occupy(const Instruction& instruction, Pipe pipe, double start, double released, double done,
              double work);
  void DrainAll();

  void Execute(const Instruction& instruction);
  void RunVector(const Instruction& instruction);
  bool RunCopy(const Instruction& instruction, double horizon);
  void RunScalarAccess(const Instruction& instruction);
  void SetFlag(const Flag& flag);
  void WaitFlag(const Flag& flag);
  void Barrier(Pipe pipe);

  const uint32_t core_;
  SharedState& shared_;
  const Settings& settings_;
  CoreUse& use_;
  const CoreTrace* block_ = nullptr;
  uint32_t next_ = 0;
  double time_ = 0;
  double scalar_ = 0;  // When the scalar pipe takes up the next instruction.
  std::array<PipeState, kPipeCount> pipes_;
  std::optional<ActiveCopy> copy_;                         // Of instruction next_, if it has begun.
  std::vector<std::pair<uint32_t, double>> raised_flags_;  // The instruction that set each, and when.
  std::vector<uint64_t> cached_lines_;                     // Of the scalar pipe's data cache, oldest first.
};

}  // namespace sim::timing
