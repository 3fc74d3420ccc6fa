// When a copy to or from global memory ends, given what all cores have asked for so far. Times are cycles.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "../core/trace.h"
#include "l2_cache.h"
#include "settings.h"

namespace sim::timing {

// Well under any memory latency, so that the slots' edges do not show in a result.
constexpr double kSlotCycles = 64;
// About what a core moves in one slot.
constexpr double kPieceBytes = 4096;

// A burst moves whole sectors. It is misaligned if it starts between two boundaries and crosses one.
struct Sectors {
  Sectors(const Transfer& copy, uint64_t alignment) {
    uint64_t address = copy.gm_address;
    for (uint32_t i = 0; i < copy.bursts; ++i, address += copy.gm_pitch) {
      const uint64_t sectors = (address % kSectorBytes + copy.burst_bytes + kSectorBytes - 1) / kSectorBytes;
      bytes += sectors * kSectorBytes;
      const uint64_t offset = address & (alignment - 1);
      if (offset != 0 && offset + copy.burst_bytes > alignment) misaligned_bytes += sectors * kSectorBytes;
    }
  }

  double bytes = 0, misaligned_bytes = 0;
};

// A bandwidth that the cores share, first come first served. It keeps a calendar of short slots, so that a
// request may be booked before an earlier one is known.
class SharedLink {
 public:
  // Books `cycles` of the link from `start` on, and returns their end.
  double Book(double start, double cycles) {
    if (cycles <= 0) return start;
    busy_cycles_ += cycles;
    for (size_t slot = static_cast<size_t>(start / kSlotCycles);; ++slot) {
      if (slot >= booked_.size()) booked_.resize(2 * slot + 1);
      const double taken = std::min(cycles, kSlotCycles - booked_[slot]);
      booked_[slot] += static_cast<float>(taken);
      if (taken == cycles) return slot * kSlotCycles + booked_[slot];
      cycles -= taken;
    }
  }

  double busy_cycles() const { return busy_cycles_; }

 private:
  std::vector<float> booked_;  // Cycles in each slot.
  double busy_cycles_ = 0;
};

// A copy that is under way. It asks for bandwidth piece by piece, so that cores get equal shares.
struct ActiveCopy {
  double start;
  double moved;  // When the pieces so far have been moved.
  uint32_t pieces_left;
  double transfer_cycles;  // Of the whole copy, if no other core ran.
  double latency_cycles;
  double core_cycles, memory_cycles, l2_cycles;  // What one piece needs of each.
};

// What one core can move, in GB/s.
struct CoreRates {
  double missed, hit, written;
};

class Memory {
 public:
  Memory(const Settings& settings, L2Cache& cache)
      : settings_(settings),
        cache_(cache),
        memory_rate_(settings.BytesPerCycle(settings.chip.memory_gb_per_s * settings.memory_efficiency)),
        l2_rate_(settings.BytesPerCycle(settings.l2_gb_per_s_per_core * settings.chip.cores)) {}

  ActiveCopy Begin(const Transfer& copy, bool is_write, double start, const CoreRates& core) {
    ActiveCopy active{};
    active.start = active.moved = start;
    const Sectors bursts(copy, static_cast<uint64_t>(settings_.copy_alignment_bytes));
    if (bursts.bytes == 0) return active;
    const MemoryTraffic traffic = PassThroughL2(copy, is_write);

    const double slowdown = 1 + (settings_.misalignment_cost - 1) * bursts.misaligned_bytes / bursts.bytes;
    const double missed = static_cast<double>(traffic.read_bytes);
    const auto cycles = [&](double bytes, double gb_per_s) {
      return bytes / settings_.BytesPerCycle(gb_per_s);
    };
    const double read_cycles = cycles(missed, core.missed) + cycles(bursts.bytes - missed, core.hit);
    active.transfer_cycles = slowdown * (is_write ? cycles(bursts.bytes, core.written) : read_cycles);
    const double read_latency_ns = missed > 0 ? settings_.memory_latency_ns : settings_.l2_latency_ns;
    active.latency_cycles = settings_.CyclesOfNs(is_write ? settings_.write_latency_ns : read_latency_ns);

    const double pieces = std::ceil(bursts.bytes / kPieceBytes);
    active.pieces_left = static_cast<uint32_t>(pieces);
    active.core_cycles = active.transfer_cycles / pieces;
    active.l2_cycles = slowdown * bursts.bytes / l2_rate_ / pieces;
    active.memory_cycles =
        (slowdown * CyclesOf({traffic.read_bytes, 0}) + CyclesOf({0, traffic.written_bytes})) / pieces;
    return active;
  }

  void MovePiece(ActiveCopy& copy) {
    if (copy.pieces_left == 0) return;
    copy.moved = std::max({copy.moved + copy.core_cycles, memory_.Book(copy.moved, copy.memory_cycles),
                           l2_.Book(copy.moved, copy.l2_cycles)});
    --copy.pieces_left;
  }

  // The cycles that memory needs for this traffic.
  double CyclesOf(const MemoryTraffic& traffic) const {
    return (traffic.read_bytes + traffic.written_bytes * settings_.write_back_cost) / memory_rate_;
  }

  const MemoryTraffic& traffic() const { return traffic_; }
  double memory_busy_cycles() const { return memory_.busy_cycles(); }
  double l2_busy_cycles() const { return l2_.busy_cycles(); }

 private:
  MemoryTraffic PassThroughL2(const Transfer& copy, bool is_write) {
    const bool contiguous = copy.gm_pitch == copy.burst_bytes;
    const uint64_t bytes = uint64_t{copy.burst_bytes} * (contiguous ? copy.bursts : 1);
    MemoryTraffic traffic;
    for (int64_t i = 0; i < (contiguous ? 1 : copy.bursts); ++i) {
      const uint64_t address = copy.gm_address + i * copy.gm_pitch;
      if (is_write) {
        cache_.Write(address, bytes, copy.bypass_l2, traffic);
      } else {
        cache_.Read(address, bytes, copy.bypass_l2, traffic);
      }
    }
    traffic_.read_bytes += traffic.read_bytes;
    traffic_.written_bytes += traffic.written_bytes;
    return traffic;
  }

  const Settings& settings_;
  L2Cache& cache_;
  // In bytes a cycle.
  const double memory_rate_, l2_rate_;
  SharedLink memory_, l2_;
  MemoryTraffic traffic_;
};

}  // namespace sim::timing
