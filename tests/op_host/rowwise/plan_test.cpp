#include "op_host/rowwise/plan.h"

#include "../common/plan_check.h"

using namespace ms_ops;

int main() {
  return CheckPlans([](Random& random, const Chip& chip) {
    const auto maybe = [&](bool may) {
      return OptionalInput{random.FloatType(chip), may && random.Between(0, 1) == 1};
    };
    RowProblem p = {};
    p.x_type = random.FloatType(chip);
    p.columns = random.Extent(int64_t{1} << 28);
    p.rows = random.Extent((int64_t{1} << 40) / (p.columns + 1));
    p.is_norm = maybe(true).is_given;
    p.quantizes = maybe(true).is_given;
    p.has_residual = maybe(p.is_norm).is_given;
    p.beta = maybe(p.is_norm);
    p.smooth_scales = maybe(p.quantizes);
    Note("rows", p.rows);
    Note("columns", p.columns);

    const Plan<rowwise::Tiling> plan = PlanRows(p, chip);
    const rowwise::Tiling& tiling = plan.tiling;
    RequireLaunchable(plan, chip);
    RequireCovers(tiling.rows, p.rows);
    RequireCovers(tiling.columns, p.columns);
    REQUIRE(plan.blocks == tiling.rows.parts);
    REQUIRE(LargestShare(tiling.columns) <= tiling.buffers.tile_pitch);
    REQUIRE(tiling.buffers.tile_rows >= 1 && TileValues(tiling) <= kMaxRepeats * kLanes);
    REQUIRE(tiling.columns.parts == 1 || (tiling.buffers.tile_rows == 1 && p.columns > 4096));
    REQUIRE(!p.quantizes || (plan.key == ROWWISE_KEY_LONG_ROWS) == (tiling.columns.parts > 1));
  });
}
