#include "op_host/anti_quant/plan.h"

#include <set>

#include "../affine/plan_check.h"

using namespace ms_ops;

int main() {
  std::set<uint64_t> keys;
  int64_t vast = 0;
  CheckPlans(
      [&](Random& random, const Chip& chip) {
        const bool int4 = random.Pick({false, true}), transpose = random.Pick({false, true});
        const Shape x = affine::RandomShape(random, 3);
        const Shape values = {x[0], x[1], x[2] * (int4 ? 2 : 1)};
        const int64_t depth = values[transpose ? 2 : 1], channels = values[transpose ? 1 : 2];
        const int64_t group =
            Larger(1, random.Pick({depth, random.Extent(depth), int64_t{32}, int64_t{128}}));
        const int64_t groups = CeilDiv(depth, group);
        const Shape matrix = transpose ? Shape{channels, groups} : Shape{groups, channels};
        const Shape scale =
            random.Pick({Shape{1}, Shape{channels}, matrix, Shape{x[0], matrix[0], matrix[1]}});
        const TensorSpec scales = {random.FloatType(chip), scale};
        const bool grouped = scale.size() > 1 && CountOf(scale) != 1;
        const AntiQuantOptions options = {random.Pick({false, true}), transpose, grouped ? group : 0, int4,
                                          random.FloatType(chip),     0};
        Note(ToString(values) + " " + ToString(scale) + (transpose ? " transposed" : "") +
             (int4 ? " int4" : ""));
        Note("group", group);
        AntiQuantProblem problem;
        REQUIRE(Describe({{DType::kInt8, x}, scales, scales, options}, &problem).empty());

        const auto position = [&](int, int64_t value) -> int64_t {
          const int64_t column = value % values[2], row = value / values[2] % values[1];
          if (!grouped) return CountOf(scale) == 1 ? 0 : transpose ? row : column;
          const int64_t before = scale.size() == 3 ? value / values[2] / values[1] * groups * channels : 0;
          return before + (transpose ? row * groups + column / group : row / group * channels + column);
        };
        const Plan<AntiQuantTiling> plan = PlanAntiQuant(problem, chip);
        RequireLaunchable(plan, chip);
        REQUIRE(plan.blocks == plan.tiling.tiles.work.parts);
        const affine::Expected expected = {CountOf(values), problem.code_type, scales.dtype, options.out_type,
                                           position};
        const auto spread =
            static_cast<affine::Spread>(plan.key - (int4 ? ANTI_QUANT_KEY_INT4_ACROSS_ROWS : 0));
        affine::PlanChecker(plan.tiling.tiles, spread, expected, chip).Check(random);
        keys.insert(plan.key);
        vast += expected.count > UINT32_MAX;
      },
      2500);
  REQUIRE(vast > 100);
  REQUIRE(keys == std::set<uint64_t>({ANTI_QUANT_KEY_BYTES_ACROSS_ROWS, ANTI_QUANT_KEY_BYTES_ALONG_ROWS,
                                      ANTI_QUANT_KEY_BYTES_GATHERED, ANTI_QUANT_KEY_INT4_ACROSS_ROWS,
                                      ANTI_QUANT_KEY_INT4_ALONG_ROWS, ANTI_QUANT_KEY_INT4_GATHERED}));
}
