// How anti_quant and dequantize are tiled: op_kernel/affine/tiling.h explains the terms. Free of CANN.
#pragma once

#include <algorithm>
#include <vector>

#include "../../op_kernel/affine/tiling.h"
#include "../common/chip.h"
#include "../common/launch.h"

namespace ms_ops {
namespace affine {

// Over the last two axes, each source is either broadcast or a dense matrix with one element for each group.
// At most one of those axes has groups.
struct Problem {
  std::vector<Axis> axes;  // At least two. Where all sources are broadcast, the group is the extent.
  DType code_type, source_type, out_type;
  int sources, terms, slots;
};

// The plan's key is a Spread.
class Planner {
 public:
  Planner(const Problem& problem, const Chip& chip)
      : problem_(problem),
        chip_(chip),
        last_(static_cast<int>(problem.axes.size()) - 1),
        down_(problem.axes[last_ - 1]),
        along_(problem.axes[last_]),
        count_(ValuesFrom(0)),
        cores_(Larger(1, Smaller(chip.cores, count_ / kLeastShare))),
        share_(CeilDiv(count_, cores_)) {}

  Plan<Tiling> Run() const {
    Plan<Tiling> plan;
    if (count_ == 0) return Planner(Placeholder(), chip_).WithoutWork();
    const Spread spread = ChooseSpread();
    // Equal tiles, as few as fit.
    int64_t tiles = Larger(CeilDiv(share_, kMostValues), Smaller(kLeastTiles, share_ / kLeastValues));
    for (;; tiles += CeilDiv(tiles, 16)) {
      plan.tiling = Cut(spread, CeilDiv(share_, tiles));
      plan.ub_bytes = UbBytes(spread, plan.tiling);
      if (plan.ub_bytes <= chip_.ub_bytes) break;
    }
    plan.key = static_cast<uint64_t>(spread);
    plan.blocks = plan.tiling.work.parts;
    return plan;
  }

 private:
  static constexpr int64_t kFloatsPerBlock = kBlockBytes / sizeof(float);
  // The fewest values for which it pays to load the terms on another core.
  static constexpr int64_t kLeastShare = 1024;
  // The most values in a tile: what one vector call covers. Copies reach full speed at half of it.
  static constexpr int64_t kMostValues = kMaxRepeats * kLanes;
  // A small share is still cut into several tiles, so that loads, arithmetic and stores overlap, unless the
  // tiles would get too short to repay the start of their calls.
  static constexpr int64_t kLeastTiles = 4, kLeastValues = 2048;
  // Across rows, a call covers one row of a strip, and 64 repeats are enough to repay its start. The terms'
  // slots grow with the strip, and beyond kMostSlotFloats would take too much of UB from the values.
  static constexpr int64_t kWidestStrip = 4096, kMostSlotFloats = 12288;
  // Longer groups along a row would make the strips too coarse.
  static constexpr int64_t kLongestWholeGroup = 2048;

  Problem Placeholder() const {
    Problem one = problem_;
    one.axes.assign(2, Axis{1, 1, {0, 0}});
    return one;
  }

  Plan<Tiling> WithoutWork() const {
    Plan<Tiling> plan = Run();
    plan.tiling.work = SplitEvenly(0, 1);
    return plan;
  }

  int64_t ValuesFrom(int axis) const {
    int64_t values = 1;
    for (int a = last_; a >= axis; --a) values *= problem_.axes[a].extent;
    return values;
  }

  int64_t CodeBytes(int64_t values) const { return values * BitsOf(problem_.code_type) / 8; }
  int64_t CodesIn(int64_t bytes) const { return bytes * 8 / BitsOf(problem_.code_type); }

  // The values that make whole blocks of both x and y.
  int64_t BlockGrain() const {
    return Larger(CodesIn(kBlockBytes), kBlockBytes / BytesOf(problem_.out_type));
  }

  // Whether Apply() can begin a row or a group there. It needs a block of floats, or on 950 of x and of y.
  bool Aligned(int64_t values) const {
    const int64_t grain = chip_.family == Family::k950 ? BlockGrain() : kFloatsPerBlock;
    return values % grain == 0;
  }

  // Whether rows can follow one another in UB without padding. 950 takes int4 groups of 32 in pairs.
  bool DenseRows() const {
    return Aligned(along_.extent) || (along_.extent == kLanes / 2 && along_.group == along_.extent);
  }

  bool GroupsAlongRows() const { return along_.group > 1 && along_.group < along_.extent; }

  Spread ChooseSpread() const {
    if (GroupsAlongRows() && (!Aligned(along_.group) || along_.group > kLongestWholeGroup))
      return Spread::kGathered;
    const Spread direct = along_.group > 1 || along_.extent == 1 ? Spread::kAlongRows : Spread::kAcrossRows;
    if (count_ == along_.extent) return direct;
    // Only a gathered tile can span planes. Starting a tile costs about as much as gathering this many
    // values.
    constexpr int64_t kLeastPlane = 1024;
    const int64_t plane = ValuesFrom(last_ - 1);
    if (plane < Smaller(count_, kLeastPlane) || along_.extent < ShortestDirectRow(direct))
      return Spread::kGathered;
    return direct;
  }

  int64_t ShortestDirectRow(Spread direct) const {
    // Terms that are gathered once for a core's many tiles cost nothing, and leave the copies in one piece.
    const bool terms_endure =
        direct == Spread::kAcrossRows && Smaller(share_, down_.group * along_.extent) > 4 * kMostValues;
    if (DenseRows()) return terms_endure ? kLanes : 1;
    // Padded rows are each a burst of their own, and on 310P three calls.
    if (terms_endure) return kBurstBytes;
    return chip_.family == Family::k310P ? 3 * kLanes : Larger(kLanes / 2, CodesIn(kBlockBytes));
  }

  // Strips begin on a burst of x, or on a group if those are short. Gathering can begin anywhere.
  int64_t StripGrain(Spread spread, int64_t width) const {
    int64_t grain = CodesIn(kBurstBytes);
    while (grain > kLanes && grain * 2 > width) grain /= 2;
    if (!GroupsAlongRows() || (spread == Spread::kGathered && along_.group > grain)) return grain;
    return RoundUp(grain, along_.group % 2 == 0 ? along_.group : 2 * along_.group);
  }

  // Terms across rows are loaded anew by each core, so strips are narrow enough to give it several rows.
  int64_t StripWidth(Spread spread, int64_t values) const {
    if (spread != Spread::kAcrossRows) return values;
    constexpr int64_t kRowsPerTerm = 16;
    const int64_t widest = Smaller(kWidestStrip, kMostSlotFloats / problem_.slots);
    const int64_t narrow = Smaller(widest, Larger(2 * kBurstBytes, share_ / kRowsPerTerm));
    return Smaller(values, Larger(narrow, CeilDiv(values, down_.extent)));
  }

  // How many rows it takes to end on a burst of x. 1 if `rows` are too few to be cut in such steps.
  int64_t BurstRows(int64_t row_length, int64_t rows) const {
    int64_t grain = 1;
    while (grain * row_length % CodesIn(kBurstBytes) != 0) grain *= 2;
    return grain * 4 <= rows ? grain : 1;
  }

  // Tiles of about `values`.
  Tiling Cut(Spread spread, int64_t values) const {
    Tiling tiling = {};
    std::copy(problem_.axes.begin(), problem_.axes.end(), tiling.axes);
    tiling.last_axis = last_;
    tiling.row_axis = last_ - 1;
    while (spread == Spread::kGathered && tiling.row_axis > 0 && ValuesFrom(tiling.row_axis) <= values)
      --tiling.row_axis;
    const int64_t row_length = ValuesFrom(tiling.row_axis + 1);
    tiling.depth = row_length / along_.extent;
    tiling.rows = count_ / row_length;

    const int64_t width = StripWidth(spread, values);
    tiling.strips = SplitEvenly(along_.extent, CeilDiv(along_.extent, width), StripGrain(spread, width));
    const bool whole_rows = tiling.strips.parts == 1;
    const bool dense = whole_rows && (spread == Spread::kGathered || DenseRows());
    tiling.pitch_grain = static_cast<uint32_t>(dense ? 1 : BlockGrain());
    const int64_t pitch = RoundUp(tiling.depth * LargestShare(tiling.strips), tiling.pitch_grain);

    int64_t tile_rows = whole_rows || spread == Spread::kAcrossRows ? CeilDiv(values, pitch) : 1;
    int64_t core_grain = 1;
    if (whole_rows) {
      tile_rows = RoundUp(tile_rows, BurstRows(row_length, tile_rows));
      core_grain = Larger(BurstRows(row_length, tiling.rows / cores_ / 4),
                          RowGrain(chip_, row_length * BytesOf(problem_.out_type)));
    }
    if (!dense) tile_rows = Smaller(tile_rows, kMaxCopyRows);
    tiling.tile_rows = static_cast<uint32_t>(Smaller(tile_rows, tiling.axes[tiling.row_axis].extent));
    tiling.work = SplitEvenly(tiling.strips.parts * tiling.rows, cores_, core_grain);

    DescribeSources(spread, &tiling);
    SetCapacities(spread, pitch, &tiling);
    return tiling;
  }

  void DescribeSources(Spread spread, Tiling* tiling) const {
    tiling->sources = problem_.sources;
    const auto moves = [this](int source) { return down_.stride[source] != 0 || along_.stride[source] != 0; };
    const auto alike = [](const Axis& axis) { return axis.stride[0] == axis.stride[1]; };
    const bool shared_table =
        std::all_of(problem_.axes.begin() + tiling->row_axis, problem_.axes.end(), alike);
    int64_t bytes = CodeBytes(count_) + count_ * BytesOf(problem_.out_type);
    for (int s = 0; s < problem_.sources; ++s) {
      tiling->source_size[s] = 1;
      for (const Axis& axis : problem_.axes)
        tiling->source_size[s] += (axis.extent - 1) / axis.group * axis.stride[s];
      bytes += tiling->source_size[s] * BytesOf(problem_.source_type);
      // If only one source is broadcast over the tile, it is repeated by gathering with a table of zeros.
      const bool gathered = spread == Spread::kGathered || (!moves(s) && moves(1 - s));
      tiling->table_of[s] = !gathered ? kNoTable : s > 0 && shared_table ? 0 : tiling->tables++;
    }
    tiling->bypass_l2 = ShouldBypassL2(chip_, bytes);
  }

  void SetCapacities(Spread spread, int64_t pitch, Tiling* tiling) const {
    Tile largest = {};
    const int64_t width = LargestShare(tiling->strips);
    const bool in_phase = tiling->strips.parts == 1 || tiling->strips.grain % along_.group == 0;
    largest.row_groups =
        static_cast<uint32_t>(CeilDiv(tiling->tile_rows, tiling->axes[tiling->row_axis].group));
    largest.column_groups = static_cast<uint32_t>(CeilDiv(width, along_.group) + (in_phase ? 0 : 1));
    const int64_t values = tiling->tile_rows * pitch;
    int64_t terms = values, loaded = Larger(SourceSpan(*tiling, largest, 0), SourceSpan(*tiling, largest, 1));
    if (spread == Spread::kAlongRows) terms = loaded;
    if (spread == Spread::kAcrossRows) {
      terms = loaded = largest.row_groups * RoundUp(width, kBlockBytes / BytesOf(problem_.source_type));
    }
    // A turn passes once through UB's memory banks. With each buffer, or double buffer, a whole number of
    // turns, all start in the same bank, and the kernel can place the terms so that they do not conflict.
    const auto turns = [](int64_t count, int64_t per_turn) {
      return static_cast<uint32_t>(RoundUp(count, per_turn));
    };
    const int64_t overrun = chip_.family == Family::k950 ? 2 * kLanes : 0;
    tiling->value_capacity = turns(values + overrun, Larger(CodesIn(kRepeatBytes), kRepeatBytes));
    tiling->term_capacity = turns(terms + overrun, 2 * kLanes);
    tiling->source_capacity = turns(loaded, 2 * kLanes);
  }

  // As affine::Kernel and affine::TermReader reserve it.
  int64_t UbBytes(Spread spread, const Tiling& tiling) const {
    const int64_t values = tiling.value_capacity, terms = tiling.term_capacity,
                  loaded = tiling.source_capacity;
    const int64_t source_bytes = BytesOf(problem_.source_type), float_bytes = BytesOf(DType::kFloat32);
    int64_t floats = (problem_.slots + tiling.tables) * terms + 2 * kLanes;
    if (tiling.tables > 0 && source_bytes < float_bytes) floats += problem_.sources * loaded;
    if (chip_.family != Family::k950) {
      floats += problem_.out_type == DType::kFloat32 ? values / 2 : values;
      floats += problem_.terms * (spread == Spread::kAlongRows ? terms : kLeastTermBlocks) * kFloatsPerBlock;
    }
    const int64_t queued =
        CodeBytes(values) + values * BytesOf(problem_.out_type) + problem_.sources * loaded * source_bytes;
    return kDoubleBuffer * queued + floats * float_bytes + kStoreScratchBytes;
  }

  const Problem problem_;
  const Chip chip_;
  const int last_;
  const Axis down_, along_;
  const int64_t count_, cores_, share_;
};

// The plan of an operator whose tiling struct begins with `tiles`.
template <typename OperatorTiling>
Plan<OperatorTiling> PlanTiles(const Problem& problem, const Chip& chip) {
  const Plan<Tiling> tiles = Planner(problem, chip).Run();
  Plan<OperatorTiling> plan;
  plan.tiling.tiles = tiles.tiling;
  plan.key = tiles.key;
  plan.blocks = tiles.blocks;
  plan.ub_bytes = tiles.ub_bytes;
  return plan;
}

}  // namespace affine
}  // namespace ms_ops
