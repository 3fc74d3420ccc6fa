// y = (x * mask) * scale
#pragma once

#include "op_cpu/runtime/schedule.h"
#include "op_cpu/simd/map.h"
#include "op_host/masked_scale/shapes.h"

namespace ms_ops::cpu::MS_OPS_ISA {

template <DType kValue, DType kMask>
void MaskedScaleAs(const Schedule& schedule, const MaskedScaleProblem& p, const void* x, const void* mask,
                   void* y) {
  const Work work{p.count, 2 * BytesOf(kValue, p.count) + BytesOf(kMask, p.count), kCacheLine};
  ParallelFor(schedule, work, [&](int64_t begin, int64_t end) {
    const auto formula = [scale = p.scale](Floats value, Floats factor) { return value * factor * scale; };
    Map<kValue>(Advance(y, kValue, begin), end - begin, schedule.streaming, formula,
                Input<kValue>(Advance(x, kValue, begin)), Input<kMask>(Advance(mask, kMask, begin)));
  });
}

inline void MaskedScale(const Schedule& schedule, const MaskedScaleProblem& p, const void* x,
                        const void* mask, void* y) {
  const auto kernel = WithFloatType(p.x_type, [&](auto value) {
    return WithConstant<DType::kUInt8, DType::kInt8, DType::kFloat32, DType::kFloat16, DType::kBFloat16>(
        p.mask_type == DType::kBool ? DType::kUInt8 : p.mask_type,
        [](auto factor) { return &MaskedScaleAs<decltype(value)::value, factor>; });
  });
  kernel(schedule, p, x, mask, y);
}

}  // namespace ms_ops::cpu::MS_OPS_ISA
