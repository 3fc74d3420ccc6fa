#include "op_host/dequantize/plan.h"

#include <set>

#include "../affine/plan_check.h"

using namespace ms_ops;

int main() {
  std::set<uint64_t> keys;
  int64_t vast = 0;
  CheckPlans(
      [&](Random& random, const Chip& chip) {
        const TensorSpec x = {random.Pick({DType::kInt8, DType::kUInt8, DType::kInt32}),
                              affine::RandomShape(random, random.Pick({1, 2, 2, 3, 4, 8, 8}))};
        Shape ranges[affine::kSources];
        for (Shape& range : ranges) {
          for (int64_t extent : x.shape) range.push_back(random.Pick({int64_t{1}, extent}));
        }
        if (random.Pick({false, true})) ranges[1] = ranges[0];
        Note(ToString(x.shape) + " " + ToString(ranges[0]) + " " + ToString(ranges[1]));
        const DequantizeOptions options = {random.Pick({DequantizeMode::kMinFirst, DequantizeMode::kScaled}),
                                           Convention::kCann, random.FloatType(chip)};
        DequantizeProblem problem;
        REQUIRE(Describe({x, {DType::kFloat32, ranges[0]}, {DType::kFloat32, ranges[1]}, options}, &problem)
                    .empty());

        const auto position = [&](int source, int64_t value) -> int64_t {
          int64_t at = 0, stride = 1;
          for (int a = x.Rank() - 1; a >= 0; value /= x.shape[a--]) {
            at += value % x.shape[a] % ranges[source][a] * stride;
            stride *= ranges[source][a];
          }
          return at;
        };
        const Plan<DequantizeTiling> plan = PlanDequantize(problem, chip);
        RequireLaunchable(plan, chip);
        REQUIRE(plan.blocks == plan.tiling.tiles.work.parts);
        const affine::Expected expected = {problem.count, x.dtype, DType::kFloat32, options.out_type,
                                           position};
        affine::PlanChecker(plan.tiling.tiles, static_cast<affine::Spread>(plan.key), expected, chip)
            .Check(random);
        keys.insert(plan.key);
        vast += problem.count > UINT32_MAX;
      },
      2500);
  REQUIRE(vast > 100);
  REQUIRE(keys == std::set<uint64_t>(
                      {DEQUANTIZE_KEY_ACROSS_ROWS, DEQUANTIZE_KEY_ALONG_ROWS, DEQUANTIZE_KEY_GATHERED}));
}
