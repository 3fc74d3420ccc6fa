#include "op_host/dynamic_quant/plan.h"

#include <set>

#include "../common/plan_check.h"

namespace ms_ops {
namespace dynamic_quant {
namespace {

constexpr int64_t kMostElements = int64_t{1} << 40;

DynamicQuantProblem Draw(Random& random, const Chip& chip) {
  DynamicQuantOptions options = {};
  options.mode = random.Pick({QuantMode::kPerToken, QuantMode::kPerTensor, QuantMode::kPerChannel});
  options.code_type = random.Pick({DType::kInt8, DType::kInt4});
  options.symmetric = random.Pick({false, true});
  options.has_smooth = random.Pick({false, true});
  const bool per_channel = options.mode == QuantMode::kPerChannel;
  options.has_group = options.has_smooth && !per_channel && random.Pick({false, true});
  const int64_t most = random.Pick({int64_t{1} << 16, int64_t{1} << 24, kMostElements});
  const int64_t columns = RoundUp(random.Extent(most), options.code_type == DType::kInt4 ? 2 : 1);
  const int64_t rows = random.Extent(most / Larger(columns, 1));
  const int64_t batches = random.Extent(most / Larger(columns, 1) / Larger(rows, 1) + 1);
  const int64_t experts = random.Between(1, 256);
  const Shape factors = options.has_group ? Shape{experts, columns} : Shape{per_channel ? rows : columns};
  Note(ToString({batches, rows, columns}));
  Note("mode", static_cast<int64_t>(options.mode));
  DynamicQuantProblem problem;
  REQUIRE(Describe({{random.FloatType(chip), {batches, rows, columns}},
                    {random.FloatType(chip), factors},
                    {DType::kInt32, {experts}},
                    options},
                   &problem)
              .empty());
  return problem;
}

void CheckTile(const Tiling& tiling, int64_t columns) {
  const Buffers& buffers = tiling.buffers;
  if (buffers.tile_pitch < kLanes) {
    REQUIRE(buffers.tile_rows % kBlockFloats == 0 && buffers.tile_rows <= quant::kMostShortRows);
    REQUIRE(buffers.tile_pitch % kBlockFloats == 0 && tiling.region_rows == 1);
    REQUIRE(buffers.tile_pitch == columns || (buffers.tile_pitch == kBlockBytes && !tiling.coding.int4));
    return;
  }
  REQUIRE(buffers.tile_rows >= 1 && buffers.tile_rows <= kMaxRepeats);
  REQUIRE(buffers.tile_pitch >= kLanes && buffers.tile_pitch % kLanes == 0);
  // The last few tiles of a row; those before are all full.
  int64_t left = Smaller(columns, columns % buffers.tile_pitch + 2 * buffers.tile_pitch);
  while (left > 0) {
    const int64_t width = TileWidth(left, buffers.tile_pitch);
    REQUIRE(width >= Smaller(columns, kLanes) && width <= Smaller(left, buffers.tile_pitch));
    left -= width;
    REQUIRE(left == 0 || width % kLanes == 0);
  }
}

// A team's parts lie edge to edge, in order, and fill the region's rectangle.
void CheckRegion(const Tiling& tiling, Per scales_per, int64_t region) {
  const bool in_strips = scales_per == Per::kColumn;
  const int64_t strips = in_strips ? tiling.column_shares.parts : 1;
  const int64_t top = region / strips * tiling.region_rows;
  const Range columns = in_strips ? ShareOf(tiling.column_shares, region % strips) : Range{0, tiling.columns};
  int64_t row = top, column = columns.begin;
  for (int64_t member = 0; member < tiling.team_size; ++member) {
    const Part part = PartOf(tiling, scales_per, region, member);
    REQUIRE(part.rows.Size() > 0 && part.columns.Size() > 0);
    REQUIRE(part.rows.begin == row && part.columns.begin == column);
    REQUIRE(part.first_scale == (in_strips ? region / strips * tiling.columns + columns.begin : region));
    REQUIRE(!in_strips || part.columns.Size() <= Smaller(tiling.buffers.scales, tiling.buffers.tile_pitch));
    CheckTile(tiling, part.columns.Size());
    column = part.columns.end == columns.end ? columns.begin : part.columns.end;
    if (column == columns.begin) row = part.rows.end;
  }
  REQUIRE(row == top + tiling.region_rows && column == columns.begin);
}

uint64_t Check(const DynamicQuantProblem& problem, const Chip& chip) {
  const Plan<Tiling> plan = PlanDynamicQuant(problem, chip);
  const Tiling& tiling = plan.tiling;
  const bool shared =
      plan.key == DYNAMIC_QUANT_KEY_REGIONS_SHARED || plan.key == DYNAMIC_QUANT_KEY_COLUMNS_SHARED;
  RequireLaunchable(plan, chip);
  REQUIRE(tiling.rows * tiling.columns == problem.batches * problem.rows * problem.columns);
  REQUIRE(plan.blocks == tiling.regions.parts * tiling.team_size);
  REQUIRE(shared == (tiling.team_size > 1));
  REQUIRE(plan.workspace_bytes > 0);
  REQUIRE(!shared || tiling.regions.parts == tiling.regions.total || tiling.regions.parts == 1);
  REQUIRE((plan.key == DYNAMIC_QUANT_KEY_EMPTY) == (tiling.rows * tiling.columns == 0));

  if (plan.key == DYNAMIC_QUANT_KEY_EMPTY) {
    RequireCovers(tiling.regions, tiling.scale_count);
  } else if (plan.key == DYNAMIC_QUANT_KEY_ROWS) {
    RequireCovers(tiling.regions, problem.rows);
    REQUIRE(tiling.buffers.tile_pitch >= problem.columns &&
            tiling.buffers.scales >= tiling.buffers.tile_rows);
    CheckTile(tiling, problem.columns);
  } else {
    const bool per_channel = problem.mode == QuantMode::kPerChannel;
    const int64_t regions = tiling.rows / tiling.region_rows * (per_channel ? tiling.column_shares.parts : 1);
    RequireCovers(tiling.regions, regions);
    if (plan.key == DYNAMIC_QUANT_KEY_STRIPS) {
      REQUIRE(tiling.buffers.tile_rows == tiling.region_rows && tiling.tile_strips >= 1);
      REQUIRE(tiling.tile_strips * LargestShare(tiling.column_shares) <= tiling.buffers.tile_pitch);
      REQUIRE(tiling.tile_strips == 1 || tiling.column_shares.parts == 1);
    }
    RequireCovers(tiling.row_shares, tiling.region_rows);
    RequireCovers(tiling.column_shares, tiling.columns);
    for (int64_t region : {int64_t{0}, regions / 2, regions - 1}) {
      CheckRegion(tiling, per_channel ? Per::kColumn : Per::kRegion, region);
    }
  }
  return plan.key;
}

}  // namespace
}  // namespace dynamic_quant
}  // namespace ms_ops

int main() {
  using namespace ms_ops;
  std::set<uint64_t> keys;
  const int status = CheckPlans([&keys](Random& random, const Chip& chip) {
    keys.insert(dynamic_quant::Check(dynamic_quant::Draw(random, chip), chip));
  });
  REQUIRE(keys.size() == DYNAMIC_QUANT_KEY_STRIPS);
  return status;
}
