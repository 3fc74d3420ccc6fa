#include "op_host/cache_attention/plan.h"

#include "../common/plan_check.h"

using namespace ms_ops;

int main() {
  const auto check = [](Random& random, const Chip& chip) {
    CacheAttentionProblem p = {};
    p.is_int4 = random.Between(0, 1);
    p.groups = Larger(1, random.Extent(kMostHeadGroups));
    p.head_dim = 2 * p.groups * Larger(1, random.Extent(kMostHeadDim / 2 / p.groups));
    p.batch = 1 + random.Extent(1000);
    p.heads = 1 + random.Extent(128);
    p.ratio = 1 + random.Extent(128);
    p.tokens = 1 + random.Extent(1 << 16);
    p.max_length = 1 + random.Extent(1 << 20);
    p.has_rotary = random.Between(0, 1);
    p.query_type = p.key_type = p.value_type = random.FloatType(chip);
    Note("head_dim", p.head_dim);
    Note("groups", p.groups);

    const Plan<cache_attention::Tiling> plan = PlanCacheAttention(p, chip);
    const cache_attention::Tiling& tiling = plan.tiling;
    RequireLaunchable(plan, chip);
    RequireCovers(tiling.written_heads, p.batch * p.heads);
    REQUIRE(tiling.team_size >= 1 && tiling.team_size * tiling.written_heads.parts <= plan.blocks);
    REQUIRE(tiling.job_rows >= 1 && tiling.job_rows <= cache_attention::kMostJobRows);
    REQUIRE(tiling.tile_positions >= kBlockFloats && tiling.tile_positions % kBlockFloats == 0);
    REQUIRE(tiling.slices >= 1 && tiling.slices * StateFloats(tiling) <= TileValues(tiling));
  };
  return CheckPlans(check, 1000);
}
