#include "op_host/hc_post/plan.h"

#include "../common/plan_check.h"

using namespace ms_ops;

namespace {

// Walks a core's first tiles and its last as the kernel does: each starts where the last ended, and fits its
// room.
void RequireTilesFit(const Plan<HcPostTiling>& plan, const HcPostProblem& problem, int64_t core) {
  const HcPostTiling& tiling = plan.tiling;
  const Range share = ShareOf(tiling.items, core);
  const int64_t n = problem.streams;
  const int64_t gate_block = kBlockBytes / BytesOf(problem.gate_type);
  int64_t item = share.begin;
  for (int step = 0; step < 8 && item < share.end; ++step) {
    const HcPostTile tile = TileAt(tiling, item, share.end);
    const int64_t pitch = RoundUp(tile.columns, kBlockBytes / BytesOf(problem.value_type));
    REQUIRE(tile.tokens >= 1 && tile.columns >= 1 && tile.tokens * n <= kMaxCopyRows);
    REQUIRE(tile.tokens == 1 || tile.columns == problem.columns);
    REQUIRE(tile.tokens * pitch <= tiling.tile_values);
    REQUIRE(RoundUp(tile.tokens * n, gate_block) + RoundUp(tile.tokens * n * n, gate_block) <=
            tiling.tile_gates);
    if (plan.key == HC_POST_KEY_SHORT_ROWS) {
      REQUIRE(tile.tokens <= kMaxRepeats && tiling.tile_gates / 8 <= kMaxRepeats);
      const int64_t widest_stride =
          RepeatsOverTokens(tile.tokens, n, pitch) ? n * Larger(n, pitch / 8) : pitch / 8;
      REQUIRE(widest_stride <= 255);
    }

    REQUIRE(plan.key != HC_POST_KEY_MANY_STREAMS || tile.tokens == 1);

    item += tile.tokens;
    const int64_t end = (tile.token + tile.tokens - 1) * problem.columns + tile.column + tile.columns;
    const HcPostTile next = TileAt(tiling, item, item + 1);
    REQUIRE(next.token * problem.columns + next.column == end);
    REQUIRE(item < tiling.items.total || end == problem.tokens * problem.columns);
    if (step == 5) item = Larger(item, share.end - 1);
  }
}

}  // namespace

int main() {
  return CheckPlans([](Random& random, const Chip& chip) {
    const int64_t columns = random.Extent(random.Pick({int64_t{1} << 9, int64_t{1} << 14, int64_t{1} << 34}));
    const HcPostProblem problem = {random.FloatType(chip), random.FloatType(chip),
                                   random.Extent((int64_t{1} << 40) / Larger(columns, 1)),
                                   random.Between(1, kMaxStreams), columns};
    Note(std::string(NameOf(problem.value_type)) + " " + NameOf(problem.gate_type));
    Note("shape " + ToString({problem.tokens, problem.streams, columns}));

    const Plan<HcPostTiling> plan = PlanHcPost(problem, chip);
    const HcPostTiling& tiling = plan.tiling;
    RequireLaunchable(plan, chip);
    RequireCovers(tiling.columns, columns);
    RequireCovers(tiling.items, columns > 0 ? problem.tokens * tiling.columns.parts : 0);
    REQUIRE(plan.blocks == tiling.items.parts);
    REQUIRE((plan.key == HC_POST_KEY_REGISTERS) == (chip.family == Family::k950));
    REQUIRE(plan.key != HC_POST_KEY_MANY_STREAMS || tiling.items.total > 0);
    RequireTilesFit(plan, problem, random.Between(0, plan.blocks - 1));
    RequireTilesFit(plan, problem, plan.blocks - 1);

    // On 310P, a store of under a block must stay within the core's own cache lines.
    const int64_t value_bytes = BytesOf(problem.value_type);
    const int64_t token_bytes = problem.streams * columns * value_bytes;
    REQUIRE(tiling.columns.parts == 1 || tiling.columns.grain * value_bytes >= kBlockBytes);
    REQUIRE(chip.family != Family::k310P || token_bytes >= kBlockBytes ||
            tiling.items.grain * token_bytes % kCacheLineBytes == 0);
  });
}
