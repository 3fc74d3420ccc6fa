// What the host tells quant_matmul's kernel.
//
// The cube unit multiplies only two operands of one type, and there are two ways to give it those.
//
//   Integers. The weights stay codes. Each row of x is rounded to 16 bits and split into `digits` rows of
//   that type. Each group's products are a run, whose int32 sums the vector unit scales and adds up.
//
//   Halves, when that would be too many sums. The vector unit expands a panel of channels at a time, scaled
//   to fit a half. Where a half is too short, the product has further `terms`, for what rounding left over.
//
// A job is a band of one expert's tokens times one share of the channels. The blocks take jobs in turn, and
// cut them into tiles along the tokens.
#pragma once

#include "../common/value_types.h"
#include "../matmul/sizes.h"

#define QUANT_MATMUL_KEY_PRODUCT 1
#define QUANT_MATMUL_KEY_BIAS_ALONE 2  // K is 0, or y is empty.

namespace ms_ops {
namespace quant_matmul {

constexpr int64_t kSumSlots = 4;  // Batches of sums on their way from a cube core.
constexpr int64_t kArrivals = 3;  // Buffers for the float inputs, which they share.
constexpr int64_t kChunk = 4096;  // The values of x or of the weights that are converted at a time.

enum class Operand : uint32_t { kInt8, kInt4, kHalf };

struct Tiling {
  int64_t experts, rows, depth, group_size, groups;
  Split channels;
  int64_t band;
  ValueType x_type, scale_type, offset_type, bias_type, out_type;
  GroupType group_type;
  uint32_t is_int4, has_token_scale, has_smooth, bypass_l2;

  Operand operand;
  uint32_t digits, terms;  // One of them is 1.
  uint32_t splits_x;       // Whether the cube reads x from the workspace,
  uint32_t stages_weight;  // and the weights.
  uint32_t digits_fit;     // Whether the digits' sums add up within int32.
  int64_t line_bytes;      // Of an operand along K.
  int64_t run_bytes, runs;

  uint32_t tile_tokens, tile_channels;
  uint32_t ones;         // Further channels, 0 or 16, whose weights are all 1. They sum x for the offsets.
  uint32_t slab_bytes;   // Along K, in L1,
  uint32_t step_bytes;   // and in L0.
  uint32_t sum_buffers;  // In L0C.

  Split pieces;             // Of a row of x, for the splitter.
  Split items;              // Item i is piece i % pieces of row i / pieces.
  uint32_t share_channels;  // The most channels of a tile that one vector core takes.
  uint32_t batch_runs;      // Handed over together.
  uint32_t batch_groups;    // Whose scales are read together.
  uint32_t part_tokens;     // Finished together: a whole tile, if there are several runs.
  uint32_t chunk_columns;   // Of a chunk of weights.
  uint32_t chunk_groups;    // Room for the scales of each of its rows.
  uint32_t span;            // 1, 8, 32 or 64: the values of a chunk for which a scale is looked up once.

  // The workspace, in bytes. It starts with 310P's barrier.
  int64_t pitch;       // From line to line.
  int64_t factors_at;  // [row], each a block of equal floats: what one unit of its lines is worth.
  int64_t x_at;        // [row][digit or term]
  int64_t panels_at;   // [block][2][channel][plane]
  int64_t sums_at;     // [block][slot][run][token][digit][column]
};

MS_OPS_SHARED int64_t WeightPlanes(const Tiling& tiling) { return Smaller(tiling.terms, 2); }
MS_OPS_SHARED int64_t PanelBytes(const Tiling& tiling) {
  return tiling.tile_channels * WeightPlanes(tiling) * tiling.pitch;
}

MS_OPS_SHARED int64_t TileRows(const Tiling& tiling) {
  return RoundUp(tiling.tile_tokens * tiling.digits, kSide);
}
MS_OPS_SHARED int64_t TileColumns(const Tiling& tiling) { return tiling.tile_channels + tiling.ones; }
MS_OPS_SHARED int64_t SlotSums(const Tiling& tiling) {
  return tiling.batch_runs * tiling.tile_tokens * tiling.digits * TileColumns(tiling);
}

// The pitch of a vector core's sums and scales, and its room for one digit of a batch.
MS_OPS_SHARED int64_t SharePitch(const Tiling& tiling) { return tiling.share_channels + tiling.ones; }
MS_OPS_SHARED int64_t PlaneSums(const Tiling& tiling) {
  return tiling.batch_runs * tiling.part_tokens * SharePitch(tiling);
}

// The pitch of a channel's scales as they arrive.
MS_OPS_SHARED int64_t GroupPitch(const Tiling& tiling) {
  return tiling.groups == 1 ? 1 : RoundUp(tiling.batch_groups, kSide);
}
MS_OPS_SHARED int64_t ChunkScales(const Tiling& tiling) {
  return kChunk / tiling.chunk_columns * tiling.chunk_groups;
}

// Room for any of the scales, a bias or the rows' factors.
MS_OPS_SHARED int64_t ArrivalBytes(const Tiling& tiling) {
  const int64_t scales = Larger(tiling.share_channels * GroupPitch(tiling),
                                tiling.operand == Operand::kHalf ? ChunkScales(tiling) : 0);
  const int64_t floats = Larger(RoundUp(tiling.share_channels, kBlockBytes),
                                RoundUp(tiling.part_tokens, kBlockFloats) * kBlockFloats);
  return Larger(scales * SizeOf(tiling.scale_type), floats * sizeof(float));
}

MS_OPS_SHARED bool HasRowFactors(const Tiling& tiling) {
  return tiling.depth > 0 && (tiling.x_type != ValueType::kInt8 || tiling.has_token_scale);
}

}  // namespace quant_matmul
}  // namespace ms_ops
