// How long the cube unit's instructions take, besides their start-up. The rates are from asc-devkit's table
// of the cube's theoretical throughput.
#pragma once

#include "../core/trace.h"
#include "settings.h"

namespace sim::timing {

// A cycle multiplies one fractal by another, whatever part of them is used. Those of floats take longer.
inline double MmadCycles(const Chip& chip, Type type, const Product& product) {
  const auto fractals = [](uint32_t size, uint32_t side) { return (size + side - 1) / side; };
  const double each = type != Type::kFloat ? 1 : chip.arch == Arch::k950 ? 8 : 2;
  return each * fractals(product.m, 16) * fractals(product.n, 16) *
         fractals(product.k, kBlockBytes * 8 / BitsOf(type));
}

inline double MoveCycles(const Settings& settings, const Move& move) {
  switch (move.to) {
    case Space::kL0A:
      return settings.l0_load_cost * move.bytes / 256;
    case Space::kL0B:
      return settings.l0_load_cost * move.bytes / (settings.chip.arch == Arch::k950 ? 256 : 128);
    case Space::kBiasTable:
      return move.bytes / 32.0;
    default:  // The rate from L0C to L1, assumed for the other ways into L1 and for 310P's way to UB.
      return move.bytes / 128.0;
  }
}

inline double CubeCycles(const Settings& settings, const Instruction& instruction) {
  return instruction.op == Op::kMove
             ? MoveCycles(settings, instruction.move)
             : MmadCycles(settings.chip, instruction.source_type, instruction.product);
}

// Fixpipe also passes at most 32 sums a cycle: that is its published time on 16-bit results.
inline double FixpipeGbPerS(const Settings& settings, Type result) {
  return std::min(settings.fixpipe_gb_per_s, 32.0 * BitsOf(result) / 8 * settings.chip.mhz / 1000);
}

}  // namespace sim::timing
