// How hc_pre is tiled. Free of CANN.
#pragma once

#include "../../op_kernel/hc_pre/tiling.h"
#include "../common/chip.h"
#include "../common/launch.h"
#include "../common/value_types.h"
#include "shapes.h"

namespace ms_ops {

class HcPrePlanner {
  using Tiling = hc_pre::Tiling;

 public:
  HcPrePlanner(const HcPreProblem& problem, const Chip& chip)
      : p_(problem),
        chip_(chip),
        has_cube_(chip.family != Family::k310P),
        size_(BytesOf(problem.value_type)),
        depth_(problem.streams * problem.columns) {}

  Plan<Tiling> Make() const {
    Plan<Tiling> plan;
    Tiling& tiling = plan.tiling;
    tiling.tokens = p_.tokens;
    tiling.streams = static_cast<uint32_t>(p_.streams);
    tiling.gates = static_cast<uint32_t>(p_.gates);
    tiling.iterations = static_cast<uint32_t>(p_.iterations);
    tiling.value_type = ValueTypeOf(p_.value_type);
    tiling.epsilon = p_.epsilon;
    tiling.floor = p_.floor;
    tiling.inverse_depth = static_cast<float>(1.0 / Larger(1, depth_));
    // Enough terms for 22 bits. The scale keeps a small weight's second half above float16's subnormals.
    tiling.terms = !has_cube_ || size_ == 4 || depth_ == 0 ? 0 : p_.value_type == DType::kFloat16 ? 2 : 3;
    tiling.term_scale = tiling.terms == 2 ? 64 : 1;
    const int64_t gate_grain =
        Larger(RowGrain(chip_, 4 * p_.streams), RowGrain(chip_, 4 * p_.streams * p_.streams));
    tiling.token_grain = static_cast<uint32_t>(Larger(gate_grain, RowGrain(chip_, p_.columns * size_)));

    constexpr int64_t kValuesPerBlock =
        16384;  // With fewer, meeting the other cores costs more than they save.
    const int64_t cores_each = has_cube_ ? 2 : 1;
    const int64_t values = (p_.tokens + p_.gates) * (depth_ + p_.gates);
    plan.blocks = Larger(1, Smaller(chip_.cores / cores_each, values / kValuesPerBlock));
    PlanProjecting(tiling, plan.blocks);
    PlanMixing(tiling, plan.blocks * cores_each);

    tiling.sums_at = RoundUp(plan.blocks * kBlockBytes, kBurstBytes);  // After the barrier's flags.
    tiling.terms_at =
        tiling.sums_at +
        RoundUp(tiling.slices.parts * SumsOfSlice(tiling) * BytesOf(DType::kFloat32), kBurstBytes);
    plan.workspace_bytes = tiling.terms_at + tiling.terms * p_.gates * depth_ * size_;
    plan.ub_bytes = UbBytes(tiling);
    plan.cores_wait_for_each_other = true;
    return plan;
  }

 private:
  static constexpr int64_t kKiB = 1024;
  static constexpr int64_t kL1Bytes = 512 * kKiB, kL0Bytes = 64 * kKiB, kL0CBytes = 128 * kKiB;

  // Few tokens leave blocks idle unless their values are sliced, and few slices load the weight many times.
  void PlanProjecting(Tiling& tiling, int64_t blocks) const {
    constexpr int64_t kMostTokens = 256, kSliceGrain = 256, kStartUpValues = 1024;
    const int64_t height = RoundUp(p_.gates, kSide), weight_lines = Larger(1, tiling.terms) * height;
    const int64_t unit = Larger(kSide, tiling.token_grain);
    int64_t least_cost = -1;
    for (int64_t parts = 1; parts <= blocks; ++parts) {
      const Split slices = SplitEvenly(depth_, parts, kSliceGrain);
      const int64_t groups = blocks / slices.parts, share = Larger(1, CeilDiv(p_.tokens, groups));
      const int64_t in_l2 = chip_.l2_bytes / 2 / Larger(1, groups * depth_ * size_);
      const int64_t most =
          Larger(unit, RoundDown(Smaller(Smaller(kMostTokens, in_l2), kL0CBytes / 4 / height), unit));
      const int64_t tokens = RoundUp(EvenTile(share, most), unit);
      const int64_t lines = has_cube_ ? weight_lines + tokens : Smaller(share, tokens);
      const int64_t cost = CeilDiv(share, tokens) * lines * (LargestShare(slices) + kStartUpValues);
      if (least_cost >= 0 && cost >= least_cost) continue;
      least_cost = cost;
      tiling.slices = slices;
      tiling.groups = static_cast<uint32_t>(groups);
      tiling.group_tokens = static_cast<uint32_t>(tokens);
    }
    if (depth_ == 0) tiling.slices.parts = 0;

    int64_t step = 512, slab = 1024;
    while (kDoubleBuffer * Larger(weight_lines, tiling.group_tokens) * step > kL0Bytes) step /= 2;
    while (kDoubleBuffer * (weight_lines + tiling.group_tokens) * slab >= kL1Bytes) slab /= 2;
    tiling.step_bytes = static_cast<uint32_t>(Smaller(step, slab));
    tiling.slab_bytes = static_cast<uint32_t>(slab);
  }

  void PlanMixing(Tiling& tiling, int64_t cores) const {
    constexpr int64_t kTileGrain = hc_pre::kSummedTokens * kLanes, kLeastPiece = 512;
    const int64_t round = Larger(1, Smaller(p_.tokens, tiling.groups * tiling.group_tokens));
    const int64_t column_cores = has_cube_ ? Larger(1, Smaller(cores / round, p_.columns / kLeastPiece)) : 1;
    const int64_t share = LargestShare(SplitEvenly(round, cores / column_cores, tiling.token_grain));
    tiling.column_cores = static_cast<uint32_t>(column_cores);

    // The gates must fit a tile, which is their spare buffer.
    for (int64_t most = kLanes;; most -= kBlockFloats) {
      tiling.gate_tokens = static_cast<uint32_t>(RoundUp(EvenTile(share, most), kBlockFloats));
      const auto fits = [&](int64_t grains) {
        tiling.tile = static_cast<uint32_t>(grains * kTileGrain);
        return UbBytes(tiling) <= chip_.ub_bytes;
      };
      tiling.tile = static_cast<uint32_t>(kTileGrain * LargestThat(kMaxRepeats * kLanes / kTileGrain, fits));
      if (GateFloats(tiling) <= tiling.tile || most == kBlockFloats) break;
    }
    // The last piece also takes what is left over a whole repeat.
    const int64_t pieces = CeilDiv(p_.columns, tiling.tile - kLanes);
    tiling.columns = SplitEvenly(p_.columns, RoundUp(Larger(1, pieces), column_cores), kLanes);
  }

  // Splitting the weight comes first, and then frees its buffers.
  int64_t UbBytes(const Tiling& tiling) const {
    const int64_t tile = tiling.tile, n = p_.streams, lanes = tiling.gate_tokens;
    const auto blocks = [](int64_t floats) { return RoundUp(floats, kBlockFloats); };
    const int64_t reader = 2 * tile + kLanes, summed_rows = has_cube_ ? 1 : p_.gates + 1;
    const int64_t projector = RoundUp(tile / kBlockFloats, 2 * kLanes) +
                              2 * summed_rows * hc_pre::kSummedTokens +
                              (has_cube_ ? 0 : kDoubleBuffer * tile / hc_pre::kSummedTokens);
    const int64_t gates = GateFloats(tiling) + (blocks(p_.gates) + 1) * kBlockFloats + blocks(n * n) +
                          lanes * (blocks(n) + blocks(n * n));
    const int64_t mixing =
        (reader + projector + gates + n * lanes * kBlockFloats) * BytesOf(DType::kFloat32) +
        3 * tile * size_ + 4 * kStoreScratchBytes + chip_.cores * kBlockBytes;
    const int64_t splitting = (reader + tile) * BytesOf(DType::kFloat32) + kDoubleBuffer * tile * size_;
    return Larger(mixing, tiling.terms > 0 ? splitting : 0);
  }

  const HcPreProblem p_;
  const Chip chip_;
  const bool has_cube_;
  const int64_t size_, depth_;
};

inline Plan<hc_pre::Tiling> PlanHcPre(const HcPreProblem& problem, const Chip& chip) {
  return HcPrePlanner(problem, chip).Make();
}

}  // namespace ms_ops
