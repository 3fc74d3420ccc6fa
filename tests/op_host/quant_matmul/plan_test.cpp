#include "op_host/quant_matmul/plan.h"

#include "../common/plan_check.h"

using namespace ms_ops;
using namespace ms_ops::quant_matmul;

namespace {

QuantMatmulProblem Draw(Random& random, const Chip& chip) {
  QuantMatmulProblem p = {};
  p.x_type = random.Between(0, 2) == 0 ? DType::kInt8 : random.FloatType(chip);
  p.code_type = random.Pick({DType::kInt8, DType::kInt4});
  p.scale_type = random.FloatType(chip), p.bias_type = random.FloatType(chip),
  p.out_type = random.FloatType(chip);
  p.has_offset = random.Between(0, 1), p.has_bias = random.Between(0, 1), p.has_group = random.Between(0, 1);
  (p.x_type == DType::kInt8 ? p.has_token_scale : p.has_smooth) = random.Between(0, 1);
  p.experts = p.has_group ? 1 + random.Extent(1 << 10) : 1;
  p.rows = random.Extent(1 << 22), p.channels = random.Extent(1 << 20);
  p.depth = RoundDown(random.Extent(p.HasInt8Rows() ? kMostInt8Depth : 1 << 20),
                      p.code_type == DType::kInt4 ? 2 : 1);
  p.group_size =
      Larger(1, Smaller(p.depth, random.Pick({int64_t{32}, int64_t{128}, random.Extent(1 << 12), p.depth})));
  p.groups = CeilDiv(p.depth, p.group_size);
  Note(std::string(NameOf(p.x_type)) + " " + NameOf(p.code_type) + " " +
       ToString({p.experts, p.rows, p.depth, p.channels, p.group_size}));
  return p;
}

}  // namespace

int main() {
  return CheckPlans(
      [](Random& random, const Chip& chip) {
        const QuantMatmulProblem problem = Draw(random, chip);
        const Plan<Tiling> plan = PlanQuantMatmul(problem, chip);
        const Tiling& tiling = plan.tiling;
        RequireLaunchable(plan, chip);
        RequireCovers(tiling.channels, problem.channels);
        RequireCovers(tiling.pieces, problem.depth);
        RequireCovers(tiling.items, tiling.splits_x ? tiling.rows * tiling.pieces.parts : 0);
        REQUIRE(tiling.tile_tokens >= 1 && tiling.band % tiling.tile_tokens == 0);

        const int64_t rows = TileRows(tiling), columns = TileColumns(tiling);
        REQUIRE(2 * Larger(rows, columns) * tiling.step_bytes <= 64 << 10);
        REQUIRE(2 * (rows + columns) * tiling.slab_bytes < 512 << 10);
        REQUIRE(tiling.sum_buffers >= 1 &&
                tiling.sum_buffers * rows * columns * 4 <= (chip.family == Family::k910B ? 128 : 256) << 10);
        REQUIRE(tiling.step_bytes % kBlockBytes == 0 && tiling.slab_bytes % tiling.step_bytes == 0);
        REQUIRE(tiling.runs == 1 || tiling.run_bytes % tiling.step_bytes == 0 ||
                (tiling.run_bytes == 16 && tiling.step_bytes == 32 && tiling.batch_runs % 2 == 0));
        REQUIRE(tiling.runs == 1 || tiling.part_tokens == tiling.tile_tokens);
        REQUIRE(SharePitch(tiling) <= 255 * kBlockFloats);
      },
      300);
}
