// Which of a core's instructions are known to finish before others start: a vector clock for each pipe.
#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "rules.h"

namespace sim {

// An instruction's place in its core's program, from 1.
using Stamp = uint32_t;

// For each pipe, the stamp up to which its instructions have finished.
using Clock = std::array<Stamp, kPipeCount>;

constexpr int IndexOf(Pipe pipe) { return static_cast<int>(pipe); }

class Ordering {
 public:
  explicit Ordering(bool scalar_reads_need_flags) : scalar_reads_need_flags(scalar_reads_need_flags) {}

  // The scalar pipe runs in order and issues all other work, so GetValue has its element before a later
  // call starts. CANN's ReduceSum for 310P relies on that when dst is also its scratch tensor, and so do
  // shipped kernels. CANN's guide ("Scalar读写数据") asks for a flag all the same, so a strict launch demands
  // one.
  const bool scalar_reads_need_flags;

  // Starts the next instruction. Accesses until the next one are its own, and never conflict with each other.
  void Issue(Pipe pipe, const Origin& origin) {
    pipe_ = pipe;
    origins_.push_back(origin);
    if (pipe == Pipe::kScalar) finished_[kScalar][kScalar] = now();
  }

  Stamp now() const { return origins_.size(); }
  Pipe pipe() const { return pipe_; }
  const Origin& origin(Stamp stamp) const { return origins_[stamp - 1]; }
  const Clock& finished_before_now() const { return finished_[IndexOf(pipe_)]; }
  bool Precedes(Pipe pipe, Stamp stamp) const {
    return stamp == now() || stamp <= finished_before_now()[IndexOf(pipe)];
  }

  // What a flag set now on `pipe` tells whoever waits for it.
  Clock Release(Pipe pipe) const {
    Clock clock = finished_[IndexOf(pipe)];
    clock[IndexOf(pipe)] = now();
    return clock;
  }

  // The scalar pipe issues every instruction, so what it has waited for precedes the later ones on any pipe.
  // Its own stores do not: they need a flag.
  void Acquire(Pipe pipe, const Clock& clock) {
    for (int waiter = 0; waiter < kPipeCount; ++waiter) {
      const bool direct = waiter == IndexOf(pipe);
      if (!direct && pipe != Pipe::kScalar) continue;
      for (int source = direct ? 0 : kScalar + 1; source < kPipeCount; ++source) {
        finished_[waiter][source] = std::max(finished_[waiter][source], clock[source]);
      }
    }
  }

  void Barrier(Pipe pipe) {
    if (pipe != Pipe::kAll) return Acquire(pipe, Release(pipe));
    for (Clock& clock : finished_) clock.fill(now());
  }

  // Whether the kernel is built with CANN's --cce-auto-sync.
  bool auto_sync = false;

  // Reports that the current instruction and an earlier one both touch `what`, unless the compiler would
  // have ordered them: it adds barriers on the vector pipe, and flags to and from the scalar pipe.
  void ComplainUnordered(const std::string& what, bool writes, Pipe earlier_pipe, Stamp earlier,
                         bool earlier_writes) const {
    const bool automatic = earlier_pipe == Pipe::kScalar || pipe_ == Pipe::kScalar ||
                           (earlier_pipe == Pipe::kVector && pipe_ == Pipe::kVector);
    if (automatic && auto_sync) {
      Clock clock = Release(earlier_pipe);
      --clock[IndexOf(earlier_pipe)];  // The wait comes before the current instruction.
      return const_cast<Ordering*>(this)->Acquire(pipe_, clock);
    }
    const std::string from = NameOf(earlier_pipe), to = NameOf(pipe_);
    const std::string cure = from == to ? "PipeBarrier<PIPE_" + to + ">" : "the flag " + from + "_" + to;
    Complain(rule::kMissingSync, "%s %s, which %s may still be %s; they need %s between them%s",
             writes ? "writes" : "reads", what.c_str(), origin(earlier).ToString().c_str(),
             earlier_writes ? "writing" : "reading", cure.c_str(), automatic ? ", or auto_sync" : "");
  }

 private:
  static constexpr int kScalar = IndexOf(Pipe::kScalar);

  std::array<Clock, kPipeCount> finished_{};  // As each pipe's next instruction will find it.
  std::vector<Origin> origins_;
  Pipe pipe_ = Pipe::kScalar;
};

}  // namespace sim
