// From the sources in global memory to a tile's terms in UB.
#pragma once

#include "../common/buffers.h"
#include "../common/cast.h"
#include "grid.h"
#include "table.h"
#include "tiling.h"

namespace ms_ops {
namespace affine {

// A Formula works in kSlots arrays of floats, the slots. This reader puts the sources in the slots from
// kSourceSlot on. Formula::Derive(slots, count) then leaves TermCount() terms in the first slots.
template <typename Source, typename Formula>
class TermReader {
 public:
  __aicore__ inline TermReader(const Tiling& tiling, Spread spread, const Formula& formula)
      : tiling_(tiling), spread_(spread), formula_(formula) {}

  __aicore__ inline void Init(TPipe& pipe, GM_ADDR first_source, GM_ADDR second_source) {
    for (int s = 0; s < tiling_.sources; ++s) {
      sources_[s].Init(pipe, s == 0 ? first_source : second_source, tiling_.source_size[s],
                       tiling_.source_capacity, false);
      if (!kIs<Source, float> && tiling_.tables > 0)
        widened_[s] = Reserve<float>(pipe, tiling_.source_capacity);
    }
    for (int t = 0; t < tiling_.tables; ++t) tables_[t] = Reserve<float>(pipe, tiling_.term_capacity);
    // The shift by kLanes puts the terms in other memory banks than the values, so a call can read both at
    // once.
    const uint32_t slots = Formula::kSlots * tiling_.term_capacity;
    terms_ = {Reserve<float>(pipe, slots + 2 * kLanes)[kLanes], tiling_.term_capacity, formula_.TermCount()};
    // Brcb and Compare cannot be masked, and read on past the last term.
    if constexpr (!MS_OPS_HAS_REGISTERS) AscendC::Duplicate(terms_.first, 0.0f, slots);
  }

  __aicore__ inline Grid GridOf(const Tile& tile) const {
    if (spread_ == Spread::kGathered)
      return NeedsOneTerm(tiling_, tile) ? OneTermFor(tile.Span()) : OneTermEach(tile.Span());
    const bool along = spread_ == Spread::kAlongRows;
    const int64_t group = along ? Smaller(tiling_.axes[tiling_.last_axis].group, tile.length)
                                : Smaller(tiling_.axes[tiling_.row_axis].group, tile.rows);
    return {along,
            tile.rows,
            tile.length,
            tile.pitch,
            static_cast<uint32_t>(group),
            along ? tile.column_groups : PitchOf<Source>(tile.length)};
  }

  // May run one tile ahead of Take().
  __aicore__ inline void Fetch(const Tile& tile) {
    if (tile.keeps_terms) return;
    for (int s = 0; s < tiling_.sources; ++s) sources_[s].Fetch(tile.source_offset[s], SourceRows(tile, s));
  }

  __aicore__ inline const Terms& Take(const Tile& tile) {
    if (tile.keeps_terms) return terms_;
    const uint32_t count = GridOf(tile).TermSpan();
    if (count > 1) WriteTables(tile);
    for (int s = 0; s < tiling_.sources; ++s) {
      LocalTensor<Source> loaded = sources_[s].Take();
      const LocalTensor<float> slot = terms_[Formula::kSourceSlot + s];
      if (tiling_.table_of[s] == kNoTable || count == 1) {
        CopyAsFloats(slot, loaded, count);
      } else {
        const LocalTensor<float> floats = Widened(loaded, widened_[s], SourceSpan(tiling_, tile, s));
        VectorBarrier();
        AscendC::Gather(slot, floats, tables_[tiling_.table_of[s]].template ReinterpretCast<uint32_t>(), 0,
                        count);
      }
      sources_[s].Release(loaded);
    }
    VectorBarrier();
    formula_.Derive(terms_, count);
    return terms_;
  }

 private:
  __aicore__ inline Rows SourceRows(const Tile& tile, int source) const {
    if (spread_ != Spread::kAcrossRows || tile.row_groups == 1) {
      return OneRow<Source>(SourceSpan(tiling_, tile, source));
    }
    return {tile.row_groups, tile.length, tiling_.axes[tiling_.row_axis].stride[source],
            PitchOf<Source>(tile.length)};
  }

  __aicore__ inline void WriteTables(const Tile& tile) {
    if (tile.phase == table_phase_) return;
    table_phase_ = tile.phase;
    TableWriter writer(terms_[0], terms_[1], tiling_.term_capacity);
    for (int s = 0, written = 0; written < tiling_.tables; ++s) {
      if (tiling_.table_of[s] == written) writer.Write(tables_[written++], tiling_, s, tile);
    }
  }

  const Tiling& tiling_;
  const Spread spread_;
  const Formula formula_;
  InputQueue<Source> sources_[kSources];
  LocalTensor<float> widened_[kSources], tables_[kSources];
  int64_t table_phase_ = -1;
  Terms terms_;
};

}  // namespace affine
}  // namespace ms_ops
