// What the host tells hc_pre's kernel.
//
// The tokens go in rounds, each small enough to stay in L2 between its two halves.
//
//   Projecting. A block takes a group of tokens and a slice of their n * D values. Its cube core multiplies
//   them by the weight, and its vector cores sum their squares. On 310P the vector unit does both.
//
//   Mixing, once all cores have met. Each vector core adds up the slices' sums for some tokens, makes their
//   gates, and mixes their streams. With few tokens, several cores share the columns of each.
//
// The cube multiplies only two operands of one type. So for 16-bit streams the weight is first split into
// `terms` of that type, which add up to it.
#pragma once

#include "../common/value_types.h"
#include "../matmul/sizes.h"

namespace ms_ops {
namespace hc_pre {

constexpr uint32_t kSummedTokens = kBlockFloats;  // In a tile of the vector unit's sums.

struct Tiling {
  int64_t tokens;
  uint32_t streams, gates, iterations;
  ValueType value_type;
  float epsilon, floor, inverse_depth;

  uint32_t terms;  // 0 if the weight is used as it is.
  float term_scale;
  uint32_t group_tokens, groups;    // Of a round.
  Split slices;                     // No slice, if D is 0.
  uint32_t slab_bytes, step_bytes;  // Of a line along the slice, in L1 and in L0.
  // In bytes from the workspace's start. The sums are [slices][gates + 1][SumPitch], the squares last.
  int64_t sums_at, terms_at;

  Split columns;  // Into the widths of tiles.
  uint32_t column_cores, token_grain;
  uint32_t gate_tokens;  // Whose gates are made at once. Whole blocks, and at most kLanes.
  uint32_t tile;         // In values.
};

MS_OPS_SHARED int64_t SumPitch(const Tiling& tiling) { return RoundUp(tiling.tokens, kSide); }
MS_OPS_SHARED int64_t SumsOfSlice(const Tiling& tiling) { return (tiling.gates + 1) * SumPitch(tiling); }
MS_OPS_SHARED uint32_t GateFloats(const Tiling& tiling) { return (tiling.gates + 1) * tiling.gate_tokens; }

}  // namespace hc_pre
}  // namespace ms_ops
