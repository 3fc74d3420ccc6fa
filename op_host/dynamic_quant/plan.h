// How dynamic_quant is tiled. Free of CANN. op_kernel/dynamic_quant/tiling.h explains regions and teams.
#pragma once

#include <limits>

#include "../../op_kernel/dynamic_quant/tiling.h"
#include "../common/chip.h"
#include "../common/launch.h"
#include "../common/value_types.h"
#include "../quant/coding.h"
#include "shapes.h"

namespace ms_ops {
namespace dynamic_quant {

// With 32 KiB of 16-bit values to a copy, a larger tile gains nothing and takes longer to start and drain.
constexpr int64_t kFullTile = 16384;
// A small share is still cut into this many tiles, so that its copies and its arithmetic overlap...
constexpr int64_t kLeastTiles = 2;
// ...unless they would fall below this, where starting the vector calls costs more than the overlap gains.
constexpr int64_t kLeastTile = 4096;
// Pooling a team's extremes takes about as long as one core needs for this many elements.
constexpr int64_t kTeamCost = 8192;
// Starting a region or a row's copy, in the same unit.
constexpr int64_t kRegionCost = 2048;
constexpr int64_t kCopyCost = 64;
// What is left of a strip's cost if it is read and widened once instead of twice.
constexpr int64_t kOneVisitPercent = 75;
// A team's slots, which every member reads: 32 KiB of maxima and minima.
constexpr int64_t kMostPooled = 4096;
// Short rows take a call for each block of their width, so wider ones are quicker padded to kLanes.
constexpr int64_t kWidestShortRow = 40;
// Cuts here start the copies of 16-bit values on a burst.
constexpr int64_t kBurstColumns = kBurstBytes / 2;
// Wider strips would outgrow a repeat stride, and their copies are already at full speed.
constexpr int64_t kWidestStrip = 1024;
// A part too large for L2 is measured in this many slabs. More would keep more of it in L2 for encoding, but
// each restarts the copies.
constexpr uint32_t kSlabs = 8;
constexpr int64_t kFloatBytes = sizeof(float);

class Planner {
 public:
  Planner(const DynamicQuantProblem& problem, const Chip& chip) : problem_(problem), chip_(chip) {}

  Plan<Tiling> Make() {
    DescribeCall();
    if (tiling_.rows == 0 || tiling_.columns == 0) return PlanEmpty();
    if (problem_.mode == QuantMode::kPerChannel) return PlanColumns();
    if (problem_.mode == QuantMode::kPerToken && Fits(Per::kRow, 1, RoundUp(tiling_.columns, kLanes))) {
      return PlanRows();
    }
    return PlanRegions();
  }

 private:
  void DescribeCall() {
    const DynamicQuantProblem& call = problem_;
    const bool per_channel = call.mode == QuantMode::kPerChannel;
    const bool per_tensor = call.mode == QuantMode::kPerTensor;
    // Without smoothing, the rows of a whole tensor mean nothing, and one long row copies fastest.
    const bool is_flat = per_tensor && !call.has_smooth;
    tiling_.rows = is_flat ? 1 : call.batches * call.rows;
    tiling_.columns = is_flat ? call.rows * call.columns : call.columns;
    tiling_.region_rows = per_tensor ? tiling_.rows : per_channel ? call.rows : 1;
    tiling_.scale_count = per_tensor ? 1 : per_channel ? call.batches * call.columns : call.rows;
    tiling_.factor_count = per_channel ? call.rows : call.experts * call.columns;
    tiling_.experts = call.experts;
    tiling_.team_size = 1;
    tiling_.smooth_type = ValueTypeOf(call.smooth_type, call.has_smooth);
    tiling_.group_type = GroupTypeOf(call.group_type, call.has_group);
    tiling_.coding = quant::CodingOf(call.code_type, call.symmetric, call.code_max);
  }

  Plan<Tiling> PlanEmpty() {
    tiling_.regions = SplitEvenly(tiling_.scale_count, chip_.cores, kLeastTile);
    tiling_.buffers.scales = kLeastTile;
    return Finish(DYNAMIC_QUANT_KEY_EMPTY, ScaleWriterBytes(tiling_.buffers));
  }

  Plan<Tiling> PlanRows() {
    tiling_.regions = SplitEvenly(tiling_.rows, chip_.cores, StoreGrain(1));
    BypassL2IfCrowded();
    const int64_t rows = LargestShare(tiling_.regions), pitch = RowPitch();
    if (pitch < kLanes) {
      const auto fits = [&](int64_t count) { return Fits(Per::kRow, count, pitch); };
      const int64_t most = LargestThat(Smaller(quant::kMostShortRows, WantedTile(rows, pitch) / pitch), fits);
      SetTile(Per::kRow, EvenTile(rows, most), pitch);
    } else {
      ChooseTile(Per::kRow, rows, tiling_.columns);
    }
    return Finish(DYNAMIC_QUANT_KEY_ROWS, UbBytes(Per::kRow, tiling_.buffers));
  }

  // Rows of whole blocks of floats need no padding. Others are copied singly, each to a block of codes.
  int64_t RowPitch() const {
    const int64_t columns = tiling_.columns;
    if (chip_.family != Family::k950 && columns < kLanes) {
      // 310P stores padded rows so slowly that it gains at any width.
      const bool gains = columns <= kWidestShortRow || chip_.family == Family::k310P;
      if (columns % kBlockFloats == 0 && gains) return columns;
      if (columns < kBlockBytes && !tiling_.coding.int4) return kBlockBytes;
    }
    return RoundUp(columns, kLanes);
  }

  // A team cuts its region across whichever axis shares it out more evenly.
  Plan<Tiling> PlanRegions() {
    const int64_t rows = tiling_.region_rows, columns = tiling_.columns;
    tiling_.regions = SplitEvenly(tiling_.scale_count, chip_.cores, StoreGrain(1));
    const int64_t useful_members = Smaller(chip_.cores, rows * columns / kTeamCost);
    int64_t members = Smaller(MostMembers(tiling_.regions), useful_members);
    if (StoreGrain(1) > 1 && useful_members > tiling_.regions.parts * members) {
      // On 310P one core must write all scales of a cache line, which leaves others idle. In a single team,
      // one core writes every scale and all share the rest.
      tiling_.regions = SplitEvenly(tiling_.scale_count, 1);
      members = useful_members;
    }
    const Split by_rows = SplitEvenly(rows, members, CodeGrain());
    const Split by_columns = SplitEvenly(columns, members, kBurstColumns);
    const bool cuts_rows = LargestShare(by_rows) * columns <= LargestShare(by_columns) * rows;
    tiling_.row_shares = cuts_rows ? by_rows : SplitEvenly(rows, 1);
    tiling_.column_shares = cuts_rows ? SplitEvenly(columns, 1) : by_columns;
    tiling_.team_size = tiling_.row_shares.parts * tiling_.column_shares.parts;
    ChooseTile(Per::kRegion, LargestShare(tiling_.row_shares), LargestShare(tiling_.column_shares));
    return Finish(tiling_.team_size > 1 ? DYNAMIC_QUANT_KEY_REGIONS_SHARED : DYNAMIC_QUANT_KEY_REGIONS,
                  UbBytes(Per::kRegion, tiling_.buffers));
  }

  // Narrow strips keep more cores busy, and wide ones copy better. Takes the least work for the busiest core.
  Plan<Tiling> PlanColumns() {
    int64_t least_work = std::numeric_limits<int64_t>::max();
    for (int64_t width = kWidestStrip; width >= kLanes; width /= 2) {
      const int64_t columns = tiling_.columns;
      const Split strips = SplitEvenly(columns, CeilDiv(columns, width), Smaller(width, kBurstColumns));
      const Split regions = SplitEvenly(problem_.batches * strips.parts, chip_.cores, StoreGrain(columns));
      const int64_t pitch = RoundUp(LargestShare(strips), kLanes);
      for (int64_t members : {int64_t{1}, Smaller(MostMembers(regions), kMostPooled / pitch)}) {
        const Split rows = SplitEvenly(tiling_.region_rows, members, CodeGrain());
        int64_t work = LargestShare(regions) * (LargestShare(rows) * (pitch + kCopyCost) + kRegionCost);
        if (rows.parts > 1) work += kTeamCost;
        if (rows.parts == 1 && StripFits(pitch)) work = work * kOneVisitPercent / 100;
        if (work >= least_work) continue;
        least_work = work;
        tiling_.regions = regions;
        tiling_.row_shares = rows;
        tiling_.column_shares = strips;
      }
    }
    tiling_.team_size = tiling_.row_shares.parts;
    if (tiling_.team_size == 1 && StripFits(RoundUp(LargestShare(tiling_.column_shares), kLanes))) {
      return PlanStrips();
    }
    ChooseTile(Per::kColumn, LargestShare(tiling_.row_shares), LargestShare(tiling_.column_shares));
    return Finish(tiling_.team_size > 1 ? DYNAMIC_QUANT_KEY_COLUMNS_SHARED : DYNAMIC_QUANT_KEY_COLUMNS,
                  UbBytes(Per::kColumn, tiling_.buffers));
  }

  bool StripFits(int64_t pitch) const {
    const int64_t rows = tiling_.region_rows;
    return rows <= kMaxRepeats && rows * pitch <= kFullTile && Fits(Per::kColumn, rows, pitch);
  }

  // Small batches share a tile, if each one's codes can start on a block there.
  Plan<Tiling> PlanStrips() {
    const int64_t rows = tiling_.region_rows, width = LargestShare(tiling_.column_shares);
    int64_t strips = 1;
    if (tiling_.column_shares.parts == 1 && CodeBytes(width) % kBlockBytes == 0) {
      const int64_t share = LargestShare(tiling_.regions);
      const int64_t wanted = Smaller(WantedTile(share, rows * width) / rows, kWidestStrip) / width;
      const auto fits = [&](int64_t count) { return StripFits(RoundUp(count * width, kLanes)); };
      strips = EvenTile(share, LargestThat(wanted, fits));
    }
    tiling_.tile_strips = strips;
    SetTile(Per::kColumn, rows, RoundUp(strips * width, kLanes));
    BypassL2IfCrowded();
    return Finish(DYNAMIC_QUANT_KEY_STRIPS, UbBytes(Per::kColumn, tiling_.buffers));
  }

  // For an x that is read once.
  void BypassL2IfCrowded() {
    const int64_t elements = tiling_.rows * tiling_.columns;
    tiling_.bypass_l2 = ShouldBypassL2(chip_, elements * BytesOf(problem_.x_type) + CodeBytes(elements));
  }

  // All cores meet once for each region, so where there are several teams each has just one.
  int64_t MostMembers(const Split& regions) const {
    return regions.parts == regions.total ? chip_.cores / regions.parts : 1;
  }

  int64_t CodeBytes(int64_t count) const { return tiling_.coding.int4 ? count / 2 : count; }
  int64_t CodeGrain() const { return RowGrain(chip_, CodeBytes(tiling_.columns)); }
  int64_t StoreGrain(int64_t scales) const {
    return Larger(CodeGrain(), RowGrain(chip_, scales * kFloatBytes));
  }

  // In elements, for a core with `count` items of `size` each.
  static int64_t WantedTile(int64_t count, int64_t size) {
    return Smaller(kFullTile, Larger(kLeastTile, CeilDiv(count, kLeastTiles) * size));
  }

  void SetTile(Per scales_per, int64_t rows, int64_t pitch) {
    tiling_.buffers = BuffersFor(scales_per, rows, pitch);
    tiling_.tile_factors = TileFactors(scales_per, tiling_.buffers);
    tiling_.slot = Slot(scales_per, tiling_.buffers);
  }

  // Cuts a core's `rows` by `columns` evenly, into the fewest tiles that fit UB and overlap well.
  void ChooseTile(Per scales_per, int64_t rows, int64_t columns) {
    int64_t pitch = RoundUp(columns, kLanes);
    const int64_t wanted = WantedTile(rows, pitch);
    if (scales_per == Per::kRegion) {
      int64_t widest = kFullTile;
      while (!Fits(scales_per, 1, widest)) widest -= kBurstColumns;
      if (pitch > widest) pitch = RoundUp(CeilDiv(columns, CeilDiv(columns, widest)), kBurstColumns);
    }
    int64_t most_rows = Larger(1, wanted / pitch);
    // With many rows, give up the last few so that a single vector call covers the tile.
    if (most_rows > kBlockFloats) most_rows = Smaller(most_rows, kMaxRepeats * kLanes / pitch);
    while (most_rows > 1 && !Fits(scales_per, most_rows, pitch)) --most_rows;
    SetTile(scales_per, EvenTile(rows, most_rows), pitch);
    const int64_t bytes_at_once = Blocks() * rows * columns * BytesOf(problem_.x_type);
    tiling_.slabs = bytes_at_once > chip_.l2_bytes / 2 ? kSlabs : 1;
  }

  bool Fits(Per scales_per, int64_t rows, int64_t pitch) const {
    return pitch < chip_.ub_bytes &&
           UbBytes(scales_per, BuffersFor(scales_per, rows, pitch)) <= chip_.ub_bytes;
  }

  int64_t TileFactors(Per scales_per, const Buffers& buffers) const {
    if (!problem_.has_smooth) return 0;
    return RoundUp(scales_per == Per::kColumn ? buffers.tile_rows : buffers.tile_pitch, kLanes);
  }

  int64_t Slot(Per scales_per, const Buffers& buffers) const {
    return tiling_.team_size == 1 ? 0 : scales_per == Per::kColumn ? buffers.tile_pitch : kBlockFloats;
  }

  int64_t UbBytes(Per scales_per, const Buffers& buffers) const {
    const int64_t tile = int64_t{buffers.tile_rows} * buffers.tile_pitch;
    const int64_t queues =
        kDoubleBuffer * (tile * BytesOf(problem_.x_type) + CodeBytes(tile)) + kStoreScratchBytes;
    const int64_t smoothing =
        TileFactors(scales_per, buffers) * (BytesOf(problem_.smooth_type) + kFloatBytes);
    const int64_t floats = chip_.family == Family::k950 ? RegisterFloats(buffers) : TensorFloats(buffers);
    const int64_t slot = Slot(scales_per, buffers);
    const int64_t team = slot == 0 ? 0 : PooledFloats(tiling_.team_size, slot) * kFloatBytes + FlagBytes();
    return queues + ScaleWriterBytes(buffers) + smoothing + floats * kFloatBytes + team;
  }

  int64_t Blocks() const { return tiling_.regions.parts * tiling_.team_size; }
  int64_t FlagBytes() const { return Blocks() * kBlockBytes; }

  Plan<Tiling> Finish(uint64_t key, int64_t ub_bytes) const {
    Plan<Tiling> plan;
    plan.tiling = tiling_;
    plan.key = key;
    plan.blocks = Blocks();
    plan.ub_bytes = ub_bytes;
    plan.cores_wait_for_each_other = tiling_.team_size > 1;
    // Never 0, even without teams. Their keys give the whole binary a mixed kernel type, for which CANN's
    // reference of KERNEL_TASK_TYPE forbids an empty workspace.
    plan.workspace_bytes = FlagBytes() + Blocks() * kSlotsPerCore * tiling_.slot * kFloatBytes;
    return plan;
  }

  const DynamicQuantProblem& problem_;
  const Chip& chip_;
  Tiling tiling_ = {};
};

}  // namespace dynamic_quant

inline Plan<dynamic_quant::Tiling> PlanDynamicQuant(const DynamicQuantProblem& problem, const Chip& chip) {
  return dynamic_quant::Planner(problem, chip).Make();
}

}  // namespace ms_ops
