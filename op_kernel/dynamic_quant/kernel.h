// dynamic_quant's kernels: the order in which tiles are read, measured and encoded.
//
// Whole rows or strips that fit a tile are measured and encoded in one visit. Any other region is read twice,
// the second time from L2 if it fits there. tiling.h says how the work is shared out, and the
// arithmetic is in quant/quantizer.h.
//
// Limits: on 950, and with a scale per channel, a row takes a multiple of 64 lanes in UB, so rows far shorter
// than that waste most of the vector pipe. Each tile has a fixed cost of a few hundred cycles, which shows
// per channel on many tiny batches whose rows of codes are not whole blocks, since those cannot share a tile.
// On 310P sixteen rows' scales share a cache line, so a call with few rows of moderate length uses few cores.
// A kernel whose cores work in teams needs them all at once. Every core reads all of group_index, which by
// the timing model shows from about 100 experts on.
#pragma once

#include "../quant/quantizer.h"
#include "../quant/scale_writer.h"
#include "factors.h"
#include "team.h"

namespace ms_ops {
namespace dynamic_quant {

struct Addresses {
  GM_ADDR x;
  GM_ADDR smooth_scales;
  GM_ADDR group_index;
  GM_ADDR y;
  GM_ADDR scale;
  GM_ADDR offset;
  GM_ADDR workspace;
};

template <typename X, typename Code, Per kScalesPer>
class Kernel {
 public:
  __aicore__ inline Kernel(TPipe& pipe, const Addresses& gm, const Tiling& tiling) : tiling_(tiling) {
    const uint32_t tile = tiling.buffers.tile_rows * tiling.buffers.tile_pitch;
    // This order keeps a full tile of floats out of the memory banks of its operands, which would conflict.
    quantizer_.Init(pipe, tiling.buffers, tiling.coding, tiling.smooth_type != ValueType::kNone);
    values_.Init(pipe, gm.x, tiling.rows * tiling.columns, tile, tiling.bypass_l2);
    factors_.Init(pipe, gm.smooth_scales, tiling);
    codes_.Init(pipe, gm.y, tile / CodesPerByte());
    scales_.Init(pipe, gm.scale, gm.offset, tiling.buffers);
    walk_.Init(gm.group_index, tiling);
  }

  __aicore__ inline void QuantizeRows() {
    const Range rows = ShareOf(tiling_.regions, AscendC::GetBlockIdx());
    for (Start({rows, {0, tiling_.columns}, rows.begin}); NextTile();) {
      quantizer_.Measure();
      Solve(tile_.row, tile_.extent.rows, true);
      Encode(RowsOf(tile_, CodesPerByte()));
    }
    SpoilIfGroupsAreInvalid(rows);
  }

  __aicore__ inline void QuantizeStrips() {
    const Range regions = ShareOf(tiling_.regions, AscendC::GetBlockIdx());
    Strips next(tiling_, regions.begin, regions.end);
    values_.Fetch(OffsetOf(next.tile), next.Copies(1));
    for (int64_t region = regions.begin; region < regions.end;) {
      const Strips strips = next;
      tile_ = strips.tile;
      const LocalTensor<float>& factors = factors_.Read(tile_);
      region += tiling_.tile_strips;
      if (region < regions.end) {
        next = Strips(tiling_, region, regions.end);
        values_.Fetch(OffsetOf(next.tile), next.Copies(1));
      }
      quantizer_.StartRegion();
      TakeTile(factors);
      quantizer_.Measure();
      Solve(strips.first_scale, tile_.extent.width, true);
      Encode(strips.Copies(CodesPerByte()));
      ReleaseTile();
    }
  }

  // Without a team, the core has its regions to itself.
  __aicore__ inline void QuantizeRegions(Team* team = nullptr) {
    const Range regions = ShareOf(tiling_.regions, AscendC::GetBlockIdx() / tiling_.team_size);
    const int64_t member = AscendC::GetBlockIdx() % tiling_.team_size;
    for (int64_t region = regions.begin; region < regions.end; ++region) {
      const Part part = PartOf(tiling_, kScalesPer, region, member);
      const uint32_t scales = kScalesPer == Per::kColumn ? part.columns.Size() : 1;
      Measure(part);
      if (team != nullptr) {
        quantizer_.MeasureColumns(team->Pool(quantizer_.High(), quantizer_.Low()),
                                  team->PooledExtent(scales));
      }
      Start(part);
      Solve(part.first_scale, scales, member == 0);
      while (NextTile()) Encode(RowsOf(tile_, CodesPerByte()));
    }
    if (kScalesPer == Per::kRegion && member == 0) SpoilIfGroupsAreInvalid(regions);
  }

 private:
  using Quantizer = quant::Quantizer<X, Code, kScalesPer>;

  // A device cannot raise an error, so each core overwrites the scales that it wrote with NaN. The check
  // comes last, where the scalar unit reads group_index while the other pipes finish their tiles.
  __aicore__ inline void SpoilIfGroupsAreInvalid(const Range& scales) {
    if (walk_.Groups().IsValid()) return;
    AscendC::PipeBarrier<PIPE_MTE3>();
    scales_.FillWithNan(scales);
  }

  __aicore__ inline uint32_t CodesPerByte() const { return tiling_.coding.int4 ? 2 : 1; }
  __aicore__ inline int64_t OffsetOf(const Tile& tile) const {
    return tile.row * tiling_.columns + tile.column;
  }

  __aicore__ inline Rows RowsOf(const Tile& tile, uint32_t packing) const {
    return {tile.extent.rows, tile.extent.width / packing, tiling_.columns / packing,
            tile.extent.pitch / packing};
  }

  __aicore__ inline void Measure(const Part& part) {
    quantizer_.StartRegion();
    // Last slab first, so that what L2 still holds afterwards is what encoding asks for first.
    const Slabs slabs(tiling_, kScalesPer, part);
    for (int64_t slab = slabs.Count() - 1; slab >= 0; --slab) {
      for (Start(slabs.At(slab)); NextTile();) quantizer_.Measure();
    }
  }

  __aicore__ inline void Solve(int64_t first_scale, uint32_t count, bool owns_scales) {
    quant::Scales scales = scales_.Take();
    quantizer_.Solve(scales, count);
    if (owns_scales) {
      scales_.Send(first_scale, scales, count);
    } else {
      scales_.Drop(scales);
    }
  }

  template <typename Copies>
  __aicore__ inline void Encode(const Copies& copies) {
    const LocalTensor<int8_t> codes = codes_.Take();
    quantizer_.Encode(codes);
    codes_.Send(OffsetOf(tile_) / CodesPerByte(), codes, copies);
  }

  __aicore__ inline void Start(const Part& part) {
    walk_.Start(part);
    Fetch(walk_.Current());
  }

  __aicore__ inline void Fetch(const Tile& tile) { values_.Fetch(OffsetOf(tile), RowsOf(tile, 1)); }

  // Hands the next tile to the quantizer, having asked for the one after it.
  __aicore__ inline bool NextTile() {
    ReleaseTile();
    if (walk_.IsDone()) return false;
    tile_ = walk_.Current();
    const LocalTensor<float>& factors = factors_.Read(tile_);
    walk_.Advance();
    if (!walk_.IsDone()) Fetch(walk_.Current());
    TakeTile(factors);
    return true;
  }

  __aicore__ inline void TakeTile(const LocalTensor<float>& factors) {
    held_ = values_.Take();
    is_holding_ = true;
    quantizer_.Take(held_, tile_.extent, factors);
    if constexpr (Quantizer::kCopiesValues) ReleaseTile();
  }

  __aicore__ inline void ReleaseTile() {
    if (is_holding_) values_.Release(held_);
    is_holding_ = false;
  }

  const Tiling& tiling_;
  Quantizer quantizer_;
  InputQueue<X> values_;
  FactorReader<quant::kFactorsPer<kScalesPer>> factors_;
  OutputQueue<int8_t> codes_;
  quant::ScaleWriter scales_;
  TileWalk walk_;
  Tile tile_;
  LocalTensor<X> held_;
  bool is_holding_ = false;
};

template <typename X, typename Code, Per kScalesPer>
__aicore__ inline void QuantizeInTeams(TPipe& pipe, const Addresses& gm, const Tiling& tiling) {
  Kernel<X, Code, kScalesPer> kernel(pipe, gm, tiling);
  Team team;
  team.Init(pipe, AscendC::GetUserWorkspace(gm.workspace), tiling);
  kernel.QuantizeRegions(&team);
}

// An empty reduction counts as a row of zeros.
__aicore__ inline void WriteScalesOfNothing(TPipe& pipe, const Addresses& gm, const Tiling& tiling) {
  quant::ScaleWriter writer;
  writer.Init(pipe, gm.scale, gm.offset, tiling.buffers);
  const Range share = ShareOf(tiling.regions, AscendC::GetBlockIdx());
  GroupIndex groups;
  groups.Init(gm.group_index, tiling.group_type, tiling.experts, tiling.rows);
  if (groups.IsValid()) {
    writer.Fill(share, tiling.coding.least_scale, tiling.coding.symmetric ? 0.0f : tiling.coding.code_max);
  } else {
    writer.FillWithNan(share);
  }
}

}  // namespace dynamic_quant
}  // namespace ms_ops
