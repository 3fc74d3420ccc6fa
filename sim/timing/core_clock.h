// Walks one core's instructions in program order, and works out when each runs on its pipe.
#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <utility>
#include <vector>

#include "cube_costs.h"
#include "memory.h"
#include "model.h"
#include "vector_costs.h"

namespace sim::timing {

constexpr uint64_t kScalarLineBytes = 64;
constexpr size_t kScalarLines = 256;  // Assumed: 16 KiB.

inline bool IsScalarGmAccess(Op op) { return op == Op::kGmLoad || op == Op::kGmStore; }

// A flag between cores.
struct MeetingState {
  uint32_t arrivals = 0;
  double last_arrival = 0;
  std::vector<uint32_t> waiting{};  // Cores.
};

// What the cores of a launch have in common.
struct SharedState {
  const Settings& settings;
  Memory memory;
  VectorCosts vector_costs;
  Result result;
  std::vector<MeetingState> meetings{};
  std::vector<uint32_t> woken{};  // The cores whose meeting has just become complete.
};

class CoreClock {
 public:
  enum class Stop { kAhead, kAtSyncAll, kAtMeeting, kFinished };

  CoreClock(uint32_t core, SharedState& shared)
      : core_(core), shared_(shared), settings_(shared.settings), use_(shared.result.cores[core]) {
    for (PipeState& pipe : pipes_)
      pipe.starts.resize(static_cast<size_t>(std::max(settings_.queue_depth, 1.0)));
  }

  void Begin(const CoreTrace& block) {
    block_ = &block;
    next_ = 0;
    raised_flags_.clear();
  }

  // Stops short of a memory access that would come after `horizon`, so that the cores book memory in turn.
  Stop RunUntil(double horizon) {
    for (const size_t count = block_->instructions.size(); next_ < count; ++next_) {
      const Instruction& instruction = block_->instructions[next_];
      if (!shared_.woken.empty()) return Stop::kAhead;  // They may be further behind.
      if (instruction.op == Op::kSyncAll) {
        DrainAll();
        return Stop::kAtSyncAll;
      }
      if (instruction.op == Op::kCrossCoreWaitFlag) {
        if (!PassMeeting(instruction.meeting)) return Stop::kAtMeeting;
      } else if (instruction.op == Op::kCopyIn || instruction.op == Op::kCopyOut ||
                 instruction.op == Op::kFixpipe) {
        if (!RunCopy(instruction, horizon)) return Stop::kAhead;
      } else if (IsScalarGmAccess(instruction.op) && scalar_ > horizon) {
        time_ = scalar_;
        return Stop::kAhead;
      } else {
        Execute(instruction);
      }
    }
    DrainAll();
    use_.end = time_;
    return Stop::kFinished;
  }

  void LeaveSyncAll(double last_arrival) {
    time_ = scalar_ = last_arrival + settings_.CyclesOfNs(settings_.sync_all_ns);
    ++next_;
  }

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

  // Hands an instruction to its pipe, once the pipe's queue has room. Returns when it starts.
  double Issue(Pipe pipe, double cycles, double not_before = 0) {
    constexpr int kScalar = static_cast<int>(Pipe::kScalar);
    use_.busy[kScalar] += cycles;
    use_.work[kScalar] += cycles;
    if (pipe == Pipe::kScalar) return scalar_ = std::max(scalar_ + cycles, not_before);
    PipeState& state = StateOf(pipe);
    double& entry = state.starts[state.oldest];
    if (++state.oldest == state.starts.size()) state.oldest = 0;
    scalar_ = std::max(scalar_, entry) + cycles;
    return entry = state.released = std::max({scalar_, state.released, not_before});
  }

  void Occupy(const Instruction& instruction, Pipe pipe, double start, double released, double done,
              double work) {
    PipeState& state = StateOf(pipe);
    // Where instructions overlap, the time goes to the earlier one.
    const double from = std::max(start, state.done);
    const double cycles = std::max(done - from, 0.0);
    state.released = released;
    state.done = from + cycles;
    use_.busy[static_cast<int>(pipe)] += cycles;
    use_.work[static_cast<int>(pipe)] += std::min(work, cycles);

    SiteUse& site = shared_.result.sites[instruction.site];
    site.op = instruction.op;
    site.pipe = pipe;
    ++site.calls;
    site.cycles += cycles;
    std::vector<Span>& timeline = shared_.result.timeline;
    if (timeline.size() < settings_.timeline_spans) {
      timeline.push_back({core_, instruction.site, instruction.op, pipe, from, state.done});
    }
  }

  void DrainAll() {
    for (const PipeState& pipe : pipes_) scalar_ = std::max({scalar_, pipe.released, pipe.done});
    time_ = scalar_;
  }

  void Execute(const Instruction& instruction) {
    switch (instruction.op) {
      case Op::kSetFlag:
        return SetFlag(instruction.flag);
      case Op::kWaitFlag:
        return WaitFlag(instruction.flag);
      case Op::kPipeBarrier:
        return Barrier(instruction.pipe);
      case Op::kCrossCoreSetFlag:
        return Arrive(instruction.meeting, instruction.pipe);
      case Op::kMove:
      case Op::kMmad:
        return RunCube(instruction);
      default:
        return instruction.pipe == Pipe::kScalar ? RunScalarAccess(instruction) : RunVector(instruction);
    }
  }

  void RunVector(const Instruction& instruction) {
    const VectorCost cost = shared_.vector_costs.Of(instruction, *block_);
    const double start = Issue(Pipe::kVector, settings_.call_issue_cycles);
    const double done = start + cost.cycles + settings_.vector_startup_cycles + cost.extra_startup_cycles;
    const double released = settings_.startup == Startup::kPerInstruction ? done : start + cost.cycles;
    Occupy(instruction, Pipe::kVector, start, released, done, done - start);
    use_.conflict_cycles += cost.conflict_cycles;
    shared_.result.sites[instruction.site].conflict_cycles += cost.conflict_cycles;
  }

  void RunCube(const Instruction& instruction) {
    const double start = Issue(instruction.pipe, settings_.call_issue_cycles);
    const double done = start + CubeCycles(settings_, instruction) + settings_.cube_startup_cycles;
    Occupy(instruction, instruction.pipe, start, done, done, done - start);
  }

  CoreRates RatesOf(const Instruction& copy) const {
    const double hit = use_.is_cube ? settings_.cube_hit_gb_per_s : settings_.l2_gb_per_s_per_core;
    return {settings_.core_read_gb_per_s, std::max(settings_.core_read_gb_per_s, hit),
            copy.op == Op::kFixpipe ? FixpipeGbPerS(settings_, copy.type) : settings_.core_write_gb_per_s};
  }

  MeetingState& StateOf(const Meeting& meeting) {
    if (meeting.number >= shared_.meetings.size()) shared_.meetings.resize(2 * meeting.number + 1);
    return shared_.meetings[meeting.number];
  }

  void Arrive(const Meeting& meeting, Pipe pipe) {
    MeetingState& state = StateOf(meeting);
    state.last_arrival =
        std::max({state.last_arrival, Issue(pipe, settings_.sync_issue_cycles), StateOf(pipe).done});
    if (++state.arrivals < meeting.senders) return;
    shared_.woken.insert(shared_.woken.end(), state.waiting.begin(), state.waiting.end());
  }

  // Returns false if the core must wait for senders that have yet to be timed.
  bool PassMeeting(const Meeting& meeting) {
    MeetingState& state = StateOf(meeting);
    if (state.arrivals < meeting.senders) {
      state.waiting.push_back(core_);
      time_ = scalar_;
      return false;
    }
    const double ns = meeting.spans_blocks ? settings_.sync_all_ns : settings_.cross_core_flag_ns;
    Issue(Pipe::kScalar, settings_.sync_issue_cycles, state.last_arrival + settings_.CyclesOfNs(ns));
    return true;
  }

  // Returns false if it stops at the horizon; the next call goes on from there.
  bool RunCopy(const Instruction& instruction, double horizon) {
    const Transfer& transfer = instruction.transfer;
    const bool is_write = instruction.op != Op::kCopyIn;
    const Pipe pipe = instruction.pipe;
    // A write is booked by the time that a later read could start, lest it hold that read back.
    const auto is_due = [&](double time) {
      time_ = is_write ? std::min(time, std::max(scalar_, StateOf(Pipe::kMte2).released)) : time;
      return time_ <= horizon;
    };
    if (!copy_) {
      if (!is_due(std::max(scalar_, StateOf(pipe).released))) return false;
      copy_ = shared_.memory.Begin(transfer, is_write, Issue(pipe, settings_.call_issue_cycles),
                                   RatesOf(instruction));
      shared_.memory.MovePiece(*copy_);
    }
    while (copy_->pieces_left > 0) {
      if (!is_due(copy_->moved)) return false;
      shared_.memory.MovePiece(*copy_);
    }

    const double interval = settings_.copy_interval_cycles;
    Occupy(instruction, pipe, copy_->start, std::max(copy_->moved, copy_->start + interval),
           copy_->moved + copy_->latency_cycles, std::max(copy_->transfer_cycles, interval));
    Result& result = shared_.result;
    (is_write ? result.written_bytes : result.read_bytes) += uint64_t{transfer.burst_bytes} * transfer.bursts;
    copy_.reset();
    return true;
  }

  void RunScalarAccess(const Instruction& instruction) {
    const double start = scalar_;
    if (IsScalarGmAccess(instruction.op)) {
      const Transfer& access = instruction.transfer;
      const bool is_write = instruction.op == Op::kGmStore;
      (is_write ? shared_.result.written_bytes : shared_.result.read_bytes) += access.burst_bytes;
      const uint64_t line = access.gm_address / kScalarLineBytes;
      if (std::find(cached_lines_.rbegin(), cached_lines_.rend(), line) == cached_lines_.rend()) {
        if (cached_lines_.size() == kScalarLines) cached_lines_.erase(cached_lines_.begin());
        cached_lines_.push_back(line);
        // Also for a store.
        ActiveCopy fill = shared_.memory.Begin(access, /*is_write=*/false, start, RatesOf(instruction));
        shared_.memory.MovePiece(fill);
        scalar_ = fill.moved + fill.latency_cycles;
      }
    } else if (instruction.op == Op::kCacheClean) {
      cached_lines_.clear();
      scalar_ += settings_.CyclesOfNs(settings_.write_latency_ns);
    }
    scalar_ += settings_.scalar_access_cycles;
    Occupy(instruction, Pipe::kScalar, start, scalar_, scalar_, scalar_ - start);
  }

  void SetFlag(const Flag& flag) {
    const double reached = Issue(flag.from, settings_.sync_issue_cycles);
    const bool to_scalar = flag.from == Pipe::kVector && flag.to == Pipe::kScalar;
    const double delay = to_scalar ? settings_.vector_to_scalar_cycles : 0;
    raised_flags_.emplace_back(next_, std::max(reached, StateOf(flag.from).done) + delay);
  }

  void WaitFlag(const Flag& flag) {
    const auto raised = std::find_if(raised_flags_.begin(), raised_flags_.end(),
                                     [&](const auto& entry) { return entry.first == flag.set_index; });
    if (raised == raised_flags_.end()) return;  // Several Fixpipes may wait for one unitFlag.
    Issue(flag.to, settings_.sync_issue_cycles, raised->second);
    *raised = raised_flags_.back();
    raised_flags_.pop_back();
  }

  void Barrier(Pipe pipe) {
    if (pipe == Pipe::kAll) {
      Issue(Pipe::kScalar, settings_.sync_issue_cycles);
      DrainAll();
    } else {
      Issue(pipe, settings_.sync_issue_cycles, StateOf(pipe).done);
    }
  }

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
