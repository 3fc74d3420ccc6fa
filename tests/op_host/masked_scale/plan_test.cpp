#include "op_host/masked_scale/plan.h"

#include "../common/plan_check.h"

using namespace ms_ops;

int main() {
  return CheckPlans([](Random& random, const Chip& chip) {
    const DType mask_type =
        random.Pick({DType::kBool, DType::kUInt8, DType::kInt8, random.FloatType(chip), DType::kFloat32});
    const MaskedScaleProblem problem = {random.FloatType(chip), mask_type, random.Extent(int64_t{1} << 40),
                                        2.0f};
    Note(std::string(NameOf(problem.x_type)) + " " + NameOf(mask_type));
    Note("count", problem.count);

    const Plan<MaskedScaleTiling> plan = PlanMaskedScale(problem, chip);
    RequireLaunchable(plan, chip);
    RequireCovers(plan.tiling.elements, problem.count);
    REQUIRE(plan.blocks == plan.tiling.elements.parts);
    REQUIRE(plan.tiling.tile > 0 && plan.tiling.tile % kLanes == 0);
    REQUIRE(plan.tiling.elements.grain * BytesOf(problem.x_type) % kCacheLineBytes == 0);
    REQUIRE(problem.count < (1 << 20) || plan.blocks == chip.cores);
  });
}
