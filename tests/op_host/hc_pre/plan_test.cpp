#include "op_host/hc_pre/plan.h"

#include "../common/plan_check.h"

using namespace ms_ops;

int main() {
  const auto check = [](Random& random, Chip chip) {
    chip.cores = Larger(chip.cores, 2);  // One block.
    const int64_t n = random.Between(1, 16), columns = random.Extent(int64_t{1} << 22);
    const int64_t tokens = random.Extent((int64_t{1} << 36) / (n * columns + 256));
    const HcPreProblem p = {random.FloatType(chip), tokens, n, columns, n * (n + 2), 20, 1e-6f, 0};
    Note("tokens", tokens);
    Note("streams", n);
    Note("columns", columns);

    const Plan<hc_pre::Tiling> plan = PlanHcPre(p, chip);
    const hc_pre::Tiling& tiling = plan.tiling;
    RequireLaunchable(plan, chip);
    if (columns > 0) RequireCovers(tiling.slices, n * columns);
    RequireCovers(tiling.columns, columns);
    REQUIRE(tiling.groups >= 1 && tiling.groups * tiling.slices.parts <= plan.blocks);
    REQUIRE(tiling.group_tokens % kSide == 0 && tiling.group_tokens % tiling.token_grain == 0);
    REQUIRE(tiling.step_bytes >= kBlockBytes && tiling.slab_bytes % tiling.step_bytes == 0);
    REQUIRE(RoundUp(LargestShare(tiling.columns), kLanes) <= tiling.tile &&
            GateFloats(tiling) <= tiling.tile);
    REQUIRE(tiling.column_cores <= tiling.columns.parts && tiling.column_cores <= 2 * plan.blocks);
    REQUIRE(tiling.gate_tokens % kBlockFloats == 0 && tiling.gate_tokens <= kLanes);
  };
  return CheckPlans(check, 1000);
}
