// The formulas of the elementwise calls, on packed data.
#pragma once

#include "core.h"

namespace sim {

// AscendC's DivAlgo.
enum class Division : uint8_t { kIntrinsic, kCompensated, kFastFlushing, kExactFlushing, kExact, kFast };

constexpr bool IsExact(Division mode) {
  return mode == Division::kCompensated || mode == Division::kExactFlushing || mode == Division::kExact;
}

// `old` is what dst held, for the calls that add to it. `result` may be one of the sources.
void Compute(const Core& core, const VectorCall& call, size_t count, const uint8_t* src0, const uint8_t* src1,
             const uint8_t* old, uint8_t* result);

}  // namespace sim
