// The UB that each stage of quant_matmul's kernel takes, at most.
#pragma once

#include "../../op_kernel/quant_matmul/tiling.h"

namespace ms_ops {
namespace quant_matmul {

constexpr int64_t kFloatBytes = sizeof(float);

constexpr int64_t kSplitterBytes =
    kChunk * ((kArrivals + 2) * kFloatBytes + (kDoubleBuffer + 1) * 2) + kBlockBytes + 2 * kStoreScratchBytes;

inline int64_t ScaleReaderBytes(const Tiling& tiling) {
  const int64_t arriving = tiling.share_channels * GroupPitch(tiling),
                turned = tiling.batch_groups * SharePitch(tiling);
  const int64_t inputs = tiling.offset_type == ValueType::kNone ? 1 : 2;
  return (inputs * turned + (tiling.groups > 1 ? arriving + turned : 0)) * kFloatBytes;
}

inline int64_t StagerBytes(const Tiling& tiling) {
  const int64_t codes = kChunk * (kDoubleBuffer * (1 + 2) + 2 + kFloatBytes) + kStoreScratchBytes;
  if (tiling.operand != Operand::kHalf) return tiling.stages_weight ? codes : 0;
  const int64_t floats =
      kChunk + ChunkScales(tiling) + kChunk / tiling.span + kDoubleBuffer * tiling.share_channels;
  return codes + floats * kFloatBytes;
}

inline int64_t FinisherBytes(const Tiling& tiling) {
  const int64_t pitch = SharePitch(tiling), part = tiling.part_tokens * pitch;
  const int64_t sums = (kDoubleBuffer * tiling.digits + (tiling.ones > 0)) * PlaneSums(tiling) +
                       (tiling.runs > tiling.batch_runs ? part : 0);
  const int64_t factors = RoundUp(tiling.part_tokens, kBlockFloats) * (kBlockFloats + 1);
  return (sums + factors + pitch) * kFloatBytes + kDoubleBuffer * part * SizeOf(tiling.out_type) +
         kStoreScratchBytes;
}

}  // namespace quant_matmul
}  // namespace ms_ops
