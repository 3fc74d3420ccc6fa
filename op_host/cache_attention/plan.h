// How cache_attention is tiled. Free of CANN.
#pragma once

#include "../../op_kernel/cache_attention/tiling.h"
#include "../common/chip.h"
#include "../common/launch.h"
#include "../common/value_types.h"
#include "../quant/coding.h"
#include "shapes.h"

namespace ms_ops {

class CacheAttentionPlanner {
  using Tiling = cache_attention::Tiling;

 public:
  CacheAttentionPlanner(const CacheAttentionProblem& problem, const Chip& chip) : p_(problem), chip_(chip) {}

  Plan<Tiling> Make() const {
    Plan<Tiling> plan;
    Tiling& tiling = plan.tiling;
    const DType code = p_.is_int4 ? DType::kInt4 : DType::kInt8;
    tiling.layout = p_;
    tiling.query_type = ValueTypeOf(p_.query_type);
    tiling.key_type = ValueTypeOf(p_.key_type);
    tiling.value_type = ValueTypeOf(p_.value_type);
    tiling.has_wide_positions = p_.position_type == DType::kInt64;
    tiling.groups = quant::BuffersFor(quant::Per::kRow, p_.groups, RoundUp(p_.GroupSize(), kLanes));
    tiling.coding = quant::CodingOf(code, false, LargestCode(code));
    tiling.pitch = static_cast<uint32_t>(RoundUp(p_.head_dim, kLanes));
    PlanTiles(tiling);

    // On 310P, rows of y that are shorter than a block would share cache lines between cores.
    const int64_t cores = RowGrain(chip_, p_.head_dim * BytesOf(p_.query_type)) > 1 ? 1 : chip_.cores;
    const int64_t heads = p_.batch * p_.heads, jobs = heads * JobsOfHead(tiling);
    tiling.slices = static_cast<uint32_t>(Slices(tiling, jobs, cores));
    plan.blocks = Larger(1, Smaller(cores, jobs * tiling.slices));
    tiling.written_heads = SplitEvenly(heads, plan.blocks, HeadGrain());
    tiling.team_size =
        static_cast<uint32_t>(chip_.family == Family::k310P ? 1 : plan.blocks / tiling.written_heads.parts);

    tiling.states_at = RoundUp(plan.blocks * kBlockBytes, kBurstBytes);  // After the barrier's flags.
    const int64_t states = tiling.slices > 1 ? heads * p_.Rows() * tiling.slices : 0;
    plan.workspace_bytes = tiling.states_at + states * SavedFloats(tiling) * BytesOf(DType::kFloat32);
    plan.ub_bytes = UbBytes(tiling);
    plan.cores_wait_for_each_other = true;
    return plan;
  }

 private:
  void PlanTiles(Tiling& tiling) const {
    const int64_t most = Smaller(kMaxRepeats * kLanes / tiling.pitch, kMaxRepeats * kBlockFloats / p_.groups);
    for (int64_t rows = cache_attention::kMostJobRows;; rows /= 2) {
      tiling.job_rows = static_cast<uint32_t>(EvenTile(p_.Rows(), rows));
      const auto fits = [&](int64_t blocks) {
        tiling.tile_positions = static_cast<uint32_t>(blocks * kBlockFloats);
        return UbBytes(tiling) <= chip_.ub_bytes;
      };
      if (fits(LargestThat(most / kBlockFloats, fits)) || rows == 1) return;
    }
  }

  // The fewest that keep the cores about as busy as any number does. Their states must fit a tile.
  int64_t Slices(const Tiling& tiling, int64_t jobs, int64_t cores) const {
    constexpr int64_t kWorthPercent = 85;
    const int64_t most =
        Smaller(Smaller(cores, tiling.tile_positions), TileValues(tiling) / StateFloats(tiling));
    int64_t best = 1;
    for (int64_t slices = 2; slices <= most; ++slices) {
      if (100 * CeilDiv(jobs * slices, cores) * best < kWorthPercent * CeilDiv(jobs * best, cores) * slices)
        best = slices;
    }
    return best;
  }

  // The heads that one core must write together. 310P stores scales, and short codes, through its cache.
  int64_t HeadGrain() const {
    const auto ends_on_a_line = [&](int64_t heads, int64_t bytes) {
      return heads * p_.max_length * bytes % kCacheLineBytes == 0;
    };
    int64_t heads = 1;
    while (chip_.family == Family::k310P &&
           !(ends_on_a_line(heads, 4 * p_.groups) && ends_on_a_line(heads, p_.CodeBytes())))
      heads *= 2;
    return heads;
  }

  int64_t UbBytes(const Tiling& tiling) const {
    const quant::Buffers& groups = tiling.groups;
    const int64_t pitch = tiling.pitch, positions = tiling.tile_positions, tile = TileValues(tiling);
    const int64_t grouped = groups.tile_rows * groups.tile_pitch;
    const int64_t quantizer =
        chip_.family == Family::k950 ? quant::RegisterFloats(groups) : quant::TensorFloats(groups);
    const int64_t reader = (2 + 5 * p_.has_rotary) * pitch;
    const int64_t writer = quantizer + pitch + grouped + groups.tile_pitch + 4 * groups.scales;
    const int64_t softmax =
        tile + kLanes + SpareFloats(tiling) + tiling.job_rows * (StateFloats(tiling) + positions + pitch) +
        positions * kBlockFloats + RoundUp(tile / kBlockFloats, 2 * kLanes) + pitch + SavedFloats(tiling);
    const int64_t codes = 2 * grouped + 2 * (p_.is_int4 ? tile / 2 : tile);
    return (reader + writer + softmax + 4 * positions * p_.groups) * BytesOf(DType::kFloat32) + codes +
           8 * kStoreScratchBytes + chip_.cores * kBlockBytes;
  }

  const CacheAttentionProblem p_;
  const Chip chip_;
};

inline Plan<cache_attention::Tiling> PlanCacheAttention(const CacheAttentionProblem& problem,
                                                        const Chip& chip) {
  return CacheAttentionPlanner(problem, chip).Make();
}

}  // namespace ms_ops
