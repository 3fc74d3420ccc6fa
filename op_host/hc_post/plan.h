// How hc_post is tiled. Free of CANN.
#pragma once

#include "../../op_kernel/hc_post/tiling.h"
#include "../common/chip.h"
#include "../common/launch.h"
#include "shapes.h"

namespace ms_ops {

class HcPostPlanner {
 public:
  HcPostPlanner(const HcPostProblem& problem, const Chip& chip, uint64_t key)
      : problem_(problem),
        chip_(chip),
        n_(problem.streams),
        value_bytes_(BytesOf(problem.value_type)),
        gate_bytes_(BytesOf(problem.gate_type)),
        key_(key) {}

  Plan<HcPostTiling> Make() const {
    Plan<HcPostTiling> plan;
    HcPostTiling& tiling = plan.tiling;
    tiling.tokens = problem_.columns > 0 ? problem_.tokens : 0;
    tiling.streams = static_cast<uint32_t>(n_);
    tiling.columns = SplitColumns();
    const int64_t grain = RowGrain(chip_, n_ * problem_.columns * value_bytes_);
    tiling.items = SplitEvenly(tiling.tokens * tiling.columns.parts, chip_.cores, grain);

    const int64_t columns = LargestShare(tiling.columns);
    const bool is_one_token = tiling.columns.parts > 1 || key_ == HC_POST_KEY_MANY_STREAMS;
    const int64_t tokens = is_one_token ? 1 : TileTokens(LargestShare(tiling.items));
    tiling.tile_tokens = static_cast<uint32_t>(tokens);
    tiling.tile_values = static_cast<uint32_t>(TileValues(tokens, columns));
    tiling.tile_gates = static_cast<uint32_t>(TileGates(tokens));
    tiling.bypass_l2 = ShouldBypassL2(chip_, tiling.tokens * (2 * n_ + 1) * problem_.columns * value_bytes_);
    plan.key = key_;
    plan.blocks = tiling.items.parts;
    plan.ub_bytes = UbBytes(tokens, columns);
    return plan;
  }

 private:
  static constexpr int64_t kFloatsPerBlock = 8;
  // A tile's calls spend as long starting up as they do on this many columns.
  static constexpr int64_t kStartUpColumns = 512;

  int64_t Pitch(int64_t columns) const { return RoundUp(Larger(columns, 1), kBlockBytes / value_bytes_); }
  int64_t TileValues(int64_t tokens, int64_t columns) const {
    return RoundUp(tokens * Pitch(columns), kLanes);
  }
  int64_t TileGates(int64_t tokens) const {
    const int64_t block = kBlockBytes / gate_bytes_;
    // At least a register's worth, which 950 may read past the last row.
    return RoundUp(RoundUp(tokens * n_, block) + tokens * n_ * n_, kRepeatBytes / gate_bytes_);
  }

  int64_t UbBytes(int64_t tokens, int64_t columns) const {
    const int64_t values = TileValues(tokens, columns), gates = TileGates(tokens);
    if (key_ == HC_POST_KEY_MANY_STREAMS) {
      const int64_t rows = n_ + (problem_.value_type != DType::kFloat32 ? 1 : 0);
      return kDoubleBuffer * ((value_bytes_ + kHcPostStoreDepth) * values + gates * gate_bytes_) +
             (rows * values + gates) * BytesOf(DType::kFloat32) + kStoreScratchBytes;
    }
    int64_t floats = 0;
    if (key_ != HC_POST_KEY_REGISTERS) {
      if (problem_.value_type != DType::kFloat32) floats += (2 * n_ + 1) * values;
      if (problem_.gate_type != DType::kFloat32) floats += gates;
    }
    if (key_ == HC_POST_KEY_SHORT_ROWS) floats += n_ * values + kFloatsPerBlock * gates;
    return kDoubleBuffer * ((2 * n_ + 1) * values * value_bytes_ + gates * gate_bytes_) +
           floats * BytesOf(DType::kFloat32) + kStoreScratchBytes;
  }

  bool Fits(int64_t tokens, int64_t columns) const {
    const bool too_many_repeats = tokens > kMaxRepeats || TileGates(tokens) > kMaxRepeats * kFloatsPerBlock;
    if (key_ == HC_POST_KEY_SHORT_ROWS && too_many_repeats) return false;
    return UbBytes(tokens, columns) <= chip_.ub_bytes;
  }

  // As few pieces as fit UB, or more if that evens out the cores' loads.
  Split SplitColumns() const {
    const int64_t grain = kRepeatBytes / value_bytes_;
    if (key_ == HC_POST_KEY_SHORT_ROWS) return SplitEvenly(problem_.columns, 1);
    const int64_t most =
        grain * LargestThat(chip_.ub_bytes, [&](int64_t grains) { return Fits(1, grains * grain); });
    const int64_t fewest = Larger(1, CeilDiv(problem_.columns, most));
    Split best = SplitEvenly(problem_.columns, fewest, grain);
    for (int64_t pieces = fewest + 1; pieces <= chip_.cores; ++pieces) {
      const Split candidate = SplitEvenly(problem_.columns, pieces, grain);
      if (CostOf(candidate) < CostOf(best)) best = candidate;
    }
    return best;
  }

  // The busiest core's time, in columns. Its first load and last store overlap nothing, and add about a tile.
  int64_t CostOf(const Split& columns) const {
    const int64_t tiles = CeilDiv(problem_.tokens * columns.parts, chip_.cores);
    return tiles * (LargestShare(columns) + kStartUpColumns) + LargestShare(columns);
  }

  int64_t TileTokens(int64_t share) const {
    const int64_t most =
        LargestThat(kMaxCopyRows / n_, [&](int64_t tokens) { return Fits(tokens, problem_.columns); });
    return EvenTile(share, most);
  }

  const HcPostProblem problem_;
  const Chip chip_;
  const int64_t n_, value_bytes_, gate_bytes_;
  const uint64_t key_;
};

inline Plan<HcPostTiling> PlanHcPost(const HcPostProblem& problem, const Chip& chip) {
  if (chip.family == Family::k950) return HcPostPlanner(problem, chip, HC_POST_KEY_REGISTERS).Make();

  // The long-row Mixer makes a call for each gate. The short-row one makes a call for each 64 columns, but it
  // covers a tile's tokens or a token's streams. That needs separate adds, so it wins only with half as many
  // calls, or with a quarter if few tokens share those adds.
  const int64_t n = problem.streams;
  const Plan<HcPostTiling> short_rows = HcPostPlanner(problem, chip, HC_POST_KEY_SHORT_ROWS).Make();
  const int64_t pitch = RoundUp(problem.columns, kBlockBytes / BytesOf(problem.value_type));
  const int64_t tokens = short_rows.tiling.tile_tokens;
  const int64_t repeats = RepeatsOverTokens(tokens, n, pitch) ? tokens : n;
  const int64_t calls = CeilDiv(problem.columns, kLanes);
  const bool wins = Smaller(tokens, repeats) >= 2 * calls || repeats >= 4 * calls;
  if (wins && short_rows.ub_bytes <= chip.ub_bytes) return short_rows;

  const Plan<HcPostTiling> plan = HcPostPlanner(problem, chip, HC_POST_KEY_LONG_ROWS).Make();
  // With fewer streams, the rows are long enough already. Passing one at a time costs float32 an extra copy.
  if (problem.tokens == 0 || n < (problem.value_type == DType::kFloat32 ? 12 : 8)) return plan;
  const Plan<HcPostTiling> by_stream = HcPostPlanner(problem, chip, HC_POST_KEY_MANY_STREAMS).Make();
  return by_stream.tiling.columns.parts < plan.tiling.columns.parts ? by_stream : plan;
}

}  // namespace ms_ops
