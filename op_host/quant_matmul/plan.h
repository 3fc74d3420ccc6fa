// How quant_matmul is tiled. Free of CANN. op_kernel/quant_matmul/tiling.h explains the terms.
#pragma once

#include <limits>

#include "../../op_kernel/quant_matmul/tiling.h"
#include "../common/chip.h"
#include "../common/launch.h"
#include "../common/value_types.h"
#include "estimate.h"
#include "shapes.h"
#include "ub_bytes.h"

namespace ms_ops {
namespace quant_matmul {

constexpr int64_t kL0Bytes = 32 << 10;   // Half of L0A or L0B.
constexpr int64_t kL1Bytes = 240 << 10;  // Just under half of L1.
constexpr int64_t kMostRows = 256, kMostColumns = 512;
constexpr int64_t kLongestSlab = 2048;
constexpr int64_t kLeastPiece = 1024;

class Planner {
 public:
  Planner(const QuantMatmulProblem& problem, const Chip& chip)
      : p_(problem),
        chip_(chip),
        vector_cores_(chip.family == Family::k310P ? 1 : 2),
        blocks_(Larger(1, chip.cores / vector_cores_)),
        // The routing is not known here, so the tokens are taken to be spread evenly.
        experts_(Larger(1, Smaller(problem.experts, problem.rows))),
        tokens_(Larger(1, CeilDiv(problem.rows, experts_))),
        load_{blocks_, vector_cores_, experts_, tokens_, chip.l2_bytes} {}

  Plan<Tiling> Make() const {
    Plan<Tiling> plan;
    Tiling& tiling = plan.tiling;
    tiling = Described();
    ChooseOperands(tiling);
    ChooseChunk(tiling);
    ChooseTile(tiling);
    tiling.pieces = SplitEvenly(p_.depth, chip_.cores / Larger(1, p_.rows), kLeastPiece);
    const int64_t items = tiling.splits_x ? tiling.rows * tiling.pieces.parts : 0;
    const int64_t jobs =
        Smaller(p_.rows, CeilDiv(p_.rows, tiling.band) + p_.experts - 1) * tiling.channels.parts;
    // 310P stores so short a row through a cache that cores must not share.
    const bool stays_on_one = chip_.family == Family::k310P && p_.channels < kSide;
    plan.blocks = stays_on_one ? 1 : Larger(1, Smaller(blocks_, Larger(jobs, CeilDiv(items, vector_cores_))));
    tiling.items = SplitEvenly(items, plan.blocks * vector_cores_);
    tiling.bypass_l2 =
        chip_.family != Family::k310P && tokens_ <= tiling.band && tiling.line_bytes % kBurstBytes == 0;

    plan.key = tiling.rows > 0 && p_.depth > 0 ? QUANT_MATMUL_KEY_PRODUCT : QUANT_MATMUL_KEY_BIAS_ALONE;
    plan.workspace_bytes = LayOutWorkspace(tiling, plan.blocks);
    plan.ub_bytes = Larger(UbBytes(tiling), tiling.splits_x ? kSplitterBytes : 0);
    plan.cores_wait_for_each_other = tiling.splits_x;
    return plan;
  }

 private:
  Tiling Described() const {
    Tiling tiling = {};
    tiling.experts = p_.experts;
    tiling.rows = p_.channels > 0 ? p_.rows : 0;
    tiling.depth = p_.depth;
    tiling.group_size = p_.group_size;
    tiling.groups = p_.groups;
    tiling.x_type = ValueTypeOf(p_.x_type);
    tiling.scale_type = ValueTypeOf(p_.scale_type);
    tiling.offset_type = ValueTypeOf(p_.scale_type, p_.has_offset);
    tiling.bias_type = ValueTypeOf(p_.bias_type, p_.has_bias);
    tiling.out_type = ValueTypeOf(p_.out_type);
    tiling.group_type = GroupTypeOf(p_.group_type, p_.has_group);
    tiling.is_int4 = p_.code_type == DType::kInt4;
    tiling.has_token_scale = p_.has_token_scale;
    tiling.has_smooth = p_.has_smooth;
    return tiling;
  }

  void ChooseOperands(Tiling& tiling) const {
    const bool pairs_up = p_.groups <= 1 || p_.group_size == 32 || p_.group_size % 64 == 0;
    const bool in_nibbles = tiling.is_int4 && chip_.family == Family::k910B && pairs_up;
    const bool is_int8 = p_.HasInt8Rows();
    const int64_t digits = in_nibbles ? (is_int8 ? 3 : 4) : (is_int8 ? 1 : 2);
    const int64_t terms = is_int8 ? 2 : p_.x_type == DType::kFloat32 ? 3 : 1;
    const bool fills_blocks = p_.group_size % 32 == 0;
    // On the timing model, expanding the weights is the lesser work from about here on.
    const bool has_few_sums = 5 * tokens_ * digits <= terms * (3 * p_.group_size + 110);
    const bool in_integers =
        p_.group_size <= kMostInt8Depth && (p_.groups <= 1 || (fills_blocks && has_few_sums));

    tiling.operand = !in_integers ? Operand::kHalf : in_nibbles ? Operand::kInt4 : Operand::kInt8;
    tiling.digits = in_integers ? digits : 1;
    tiling.terms = in_integers ? 1 : terms;
    tiling.splits_x = p_.depth > 0 && (p_.x_type != DType::kInt8 || tiling.operand != Operand::kInt8);
    tiling.stages_weight = p_.depth > 0 && (!in_integers || tiling.is_int4 != in_nibbles);
    tiling.digits_fit = is_int8 || p_.group_size * (tiling.is_int4 ? 8 : 128) <= 1 << 16;
    tiling.ones = in_integers && p_.has_offset ? kSide : 0;
    tiling.line_bytes = !in_integers ? 2 * p_.depth : in_nibbles ? p_.depth / 2 : p_.depth;
    tiling.runs = in_integers ? Larger(1, p_.groups) : 1;
    tiling.run_bytes = tiling.runs == 1 ? tiling.line_bytes : in_nibbles ? p_.group_size / 2 : p_.group_size;
    tiling.pitch = RoundUp(tiling.line_bytes, kBurstBytes);
  }

  // Where it can, a chunk holds whole groups, so that every chunk finds its scales in the same places.
  void ChooseChunk(Tiling& tiling) const {
    const int64_t size = p_.groups == 1 ? kLanes : p_.group_size,
                  power_of_two = Smaller(size & -size, kLanes);
    const int64_t both = size / power_of_two * kLanes, longest = kChunk / 4;
    tiling.span = power_of_two >= kLanes / 2 ? power_of_two : power_of_two >= kBlockFloats ? kBlockFloats : 1;
    tiling.chunk_columns =
        Smaller(both <= longest ? RoundDown(longest, both) : longest, RoundUp(Larger(1, p_.depth), kLanes));
    tiling.chunk_groups = RoundUp(CeilDiv(tiling.chunk_columns, p_.group_size) + 1, kSide);
  }

  void ChooseTile(Tiling& tiling) const {
    const Tiling blank = tiling;
    double least = std::numeric_limits<double>::infinity();
    // An expert may get more than its share of the tokens.
    const int64_t likely = p_.has_group ? Larger(1, Smaller(p_.rows, 2 * tokens_)) : tokens_;
    for (int64_t rows = kMostRows; rows >= 4; rows /= 2) {
      const int64_t tokens = EvenTile(likely, rows / blank.digits);
      for (int64_t columns = kMostColumns; columns >= kSide; columns -= kSide) {
        const int64_t parts = CeilDiv(p_.channels, columns);
        // Also as many more as fill the last round of jobs.
        const int64_t others = experts_ * CeilDiv(tokens_, tokens);
        for (int64_t count : {parts, RoundUp(parts * others, blocks_) / others}) {
          Tiling candidate = blank;
          if (!Fit(candidate, tokens, count) || Estimate(candidate, load_).Cycles() >= least) continue;
          least = Estimate(candidate, load_).Cycles();
          tiling = candidate;
        }
      }
    }
  }

  // Sizes the buffers for such a tile, and returns whether they fit.
  bool Fit(Tiling& tiling, int64_t tokens, int64_t parts) const {
    tiling.channels = SplitEvenly(p_.channels, parts, kSide);
    tiling.tile_channels = RoundUp(Larger(1, LargestShare(tiling.channels)), kSide);
    tiling.share_channels = RoundUp(CeilDiv(tiling.tile_channels, vector_cores_), kSide);
    tiling.tile_tokens = tokens;
    // A panel is worth its cost only if it serves many tokens.
    const int64_t bands = Larger(1, blocks_ / (experts_ * tiling.channels.parts));
    tiling.band =
        tiling.stages_weight ? RoundUp(CeilDiv(p_.has_group ? 2 * tokens_ : tokens_, bands), tokens) : tokens;

    const int64_t rows = TileRows(tiling), columns = TileColumns(tiling);
    const int64_t l0c_bytes = (chip_.family == Family::k910B ? 128 : 256) << 10;
    tiling.sum_buffers = Smaller(kDoubleBuffer, l0c_bytes / (rows * columns * kFloatBytes));
    int64_t step = kBurstBytes;
    while (step * Larger(rows, columns) > kL0Bytes) step /= 2;
    while (step > kBlockBytes && tiling.runs > 1 && tiling.run_bytes % step != 0) step /= 2;
    tiling.step_bytes = step;
    const int64_t room = Smaller(kL1Bytes / (rows + columns), kLongestSlab);
    tiling.slab_bytes = Smaller(RoundDown(room, room < kBurstBytes ? step : kBurstBytes),
                                RoundUp(Larger(1, tiling.line_bytes), step));
    return tiling.sum_buffers > 0 && FitUb(tiling);
  }

  bool FitUb(Tiling& tiling) const {
    const int64_t unit =
        tiling.runs > 1 && tiling.run_bytes < kBlockBytes ? 2 : 1;  // Such runs come in pairs.
    const auto fits = [&](int64_t count) {
      const int64_t runs = tiling.runs > 1 ? count * unit : 1;
      tiling.batch_runs = runs;
      tiling.batch_groups = tiling.runs > 1 ? runs : Smaller(Larger(1, p_.groups), kSide);
      tiling.part_tokens = tiling.runs > 1 ? tiling.tile_tokens : count;
      return UbBytes(tiling) <= chip_.ub_bytes && runs * tiling.part_tokens <= kMaxCopyRows;
    };
    const int64_t total = tiling.runs > 1 ? CeilDiv(tiling.runs, unit) : tiling.tile_tokens;
    return fits(EvenTile(total, LargestThat(total, fits)));
  }

  int64_t UbBytes(const Tiling& tiling) const {
    const int64_t bounces = chip_.family == Family::k310P ? 2 * kDoubleBuffer * kBounceBytes : 0;
    return kArrivals * ArrivalBytes(tiling) + ScaleReaderBytes(tiling) + StagerBytes(tiling) +
           FinisherBytes(tiling) + bounces;
  }

  static int64_t LayOutWorkspace(Tiling& tiling, int64_t blocks) {
    const int64_t rows = tiling.splits_x ? tiling.rows : 0;
    tiling.factors_at = RoundUp(blocks * kBlockBytes, kBurstBytes);
    tiling.x_at = tiling.factors_at + RoundUp(rows * kBlockBytes, kBurstBytes);
    tiling.panels_at = tiling.x_at + rows * tiling.digits * tiling.terms * tiling.pitch;
    tiling.sums_at =
        tiling.panels_at + (tiling.stages_weight ? blocks * kDoubleBuffer * PanelBytes(tiling) : 0);
    return tiling.sums_at + blocks * kSumSlots * SlotSums(tiling) * kFloatBytes;
  }

  const QuantMatmulProblem p_;
  const Chip chip_;
  const int64_t vector_cores_;  // In a block.
  const int64_t blocks_, experts_, tokens_;
  const Load load_;
};

}  // namespace quant_matmul

inline Plan<quant_matmul::Tiling> PlanQuantMatmul(const QuantMatmulProblem& problem, const Chip& chip) {
  return quant_matmul::Planner(problem, chip).Make();
}

}  // namespace ms_ops
