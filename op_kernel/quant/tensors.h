// The Quantizer of 310P and 910B, in calls on whole tensors.
//
// A tile is widened once into a float buffer, and each step works there in place. A call costs as much to
// start as 22 repeats do, so each covers many rows: the rows' extremes are found together, by reducing every
// block of eight to one value until one is left per row. Scales leave the vector pipe only where a tile has
// very few of them.
#pragma once

#include "../common/cast.h"
#include "codes.h"
#include "operands.h"
#include "runs.h"
#include "short_rows.h"

namespace ms_ops {
namespace quant {

template <typename X, typename Code, Per kScalesPer>
class Quantizer {
  using Floats = LocalTensor<float>;

 public:
  static constexpr bool kCopiesValues = true;  // So the buffer of x is free again after Take.

  __aicore__ inline void Init(TPipe& pipe, const Buffers& sizes, const Coding& coding,
                              bool has_factors = false) {
    coding_ = &coding;
    scale_count_ = sizes.scales;
    has_factors_ = has_factors;
    values_ = Reserve<float>(pipe, TensorFloats(sizes));
    uint32_t used = sizes.tile_rows * sizes.tile_pitch;
    levels_[0] = {Carve(used, sizes.levels[0]), Carve(used, sizes.levels[0])};
    levels_[1] = {Carve(used, sizes.levels[1]), Carve(used, sizes.levels[1])};
    // Puts the values for each column in other memory banks than that column of the tile.
    Carve(used, kLanes);
    extremes_ = {Carve(used, sizes.scales), Carve(used, sizes.scales)};
    inverse_ = Carve(used, sizes.scales);
    offset_ = Carve(used, sizes.scales);
    // Some calls run on over padding, whose results nobody uses. This is done while the first tile loads.
    AscendC::Duplicate(values_, 0.0f, used);
    ones_ = Carve(used, sizes.scales);
    code_max_ = Carve(used, sizes.scales);
    code_span_ = Carve(used, sizes.scales);
    AscendC::Duplicate(ones_, 1.0f, sizes.scales);
    AscendC::Duplicate(code_max_, coding.code_max, sizes.scales);
    AscendC::Duplicate(code_span_, coding.code_span, sizes.scales);
    VectorBarrier();
  }

  __aicore__ inline const Floats& High() const { return extremes_.high; }
  __aicore__ inline const Floats& Low() const { return extremes_.low; }

  // Makes `x` times `factors` the tile that the other steps work on.
  __aicore__ inline void Take(const LocalTensor<X>& x, const Extent& extent,
                              const Floats& factors = Floats()) {
    extent_ = extent;
    if (extent.width == extent.pitch) {
      CopyAsFloats(values_, x, extent.rows * extent.pitch);
    } else {
      for (uint32_t row = 0; row < extent.rows; row += kMaxRepeats) {
        const uint32_t rows = Smaller(kMaxRepeats, extent.rows - row);
        WidenRows(values_[row * extent.pitch], x[row * extent.pitch], {rows, extent.width, extent.pitch});
      }
    }
    VectorBarrier();
    if (!has_factors_) return;
    if constexpr (kScalesPer == Per::kColumn) {
      Spread(levels_[0].high, factors, extent.rows);
      VectorBarrier();
      Combine<Step::kMultiply, Per::kRow>(levels_[0].high, extent);
    } else {
      Combine<Step::kMultiply, Per::kColumn>(factors, extent);
    }
  }

  // Instead of Take, a kernel may compute the tile here, and then call Adopt.
  __aicore__ inline const Floats& Values() const { return values_; }
  __aicore__ inline void Adopt(const Extent& extent) { extent_ = extent; }

  // Needs no barrier of its own: Take comes before anything reads these.
  __aicore__ inline void StartRegion() {
    const Pair& running = kScalesPer == Per::kRegion ? levels_[0] : extremes_;
    AscendC::Duplicate(running.high, -kLargestFloat, scale_count_);
    AscendC::Duplicate(running.low, kLargestFloat, scale_count_);
  }

  // Finds the extremes of each row, or extends those of the region or of its columns by the tile.
  __aicore__ inline void Measure() {
    if constexpr (kScalesPer == Per::kRow) {
      HasShortRows(extent_) ? ReduceShortRows(extremes_, levels_[0], values_, extent_) : ReduceRows();
    } else if constexpr (kScalesPer == Per::kColumn) {
      MeasureColumns(values_, extent_);
    } else {
      Fold<Per::kRegion>(levels_[0], values_, Joined(extent_));
      AscendC::WholeReduceMax(extremes_.high, levels_[0].high, static_cast<int32_t>(kLanes), 1, 1, 1,
                              kRepeatBlocks);
      AscendC::WholeReduceMin(extremes_.low, levels_[0].low, static_cast<int32_t>(kLanes), 1, 1, 1,
                              kRepeatBlocks);
      VectorBarrier();
    }
  }

  __aicore__ inline void MeasureColumns(const Floats& matrix, const Extent& extent) {
    Fold<Per::kColumn>(extremes_, matrix, extent);
  }

  // Turns the first `count` extremes into scales and offsets, and keeps what Encode needs.
  __aicore__ inline void Solve(const Scales& scales, uint32_t count) {
    const int32_t lanes = RoundUp(count, kBlockFloats);
    const bool symmetric = coding_->symmetric;
    if (symmetric) {
      AscendC::Abs(extremes_.low, extremes_.low, lanes);
      VectorBarrier();
      AscendC::Max(scales.scale, extremes_.high, extremes_.low, lanes);
    } else {
      AscendC::Sub(scales.scale, extremes_.high, extremes_.low, lanes);
    }
    VectorBarrier();
    AscendC::Div(scales.scale, scales.scale, code_span_, lanes);
    VectorBarrier();
    AscendC::Maxs(scales.scale, scales.scale, coding_->least_scale, lanes);
    VectorBarrier();
    AscendC::Div(inverse_, ones_, scales.scale, lanes);
    if (symmetric) {
      AscendC::Duplicate(scales.offset, 0.0f, lanes);
    } else {
      AscendC::Div(offset_, extremes_.high, scales.scale, lanes);
      VectorBarrier();
      AscendC::Sub(scales.offset, code_max_, offset_, lanes);
    }
    if (UsesScalars()) return ReadScalars(scales.offset, count);
    VectorBarrier();
    if constexpr (kScalesPer == Per::kColumn) {
      AscendC::Muls(offset_, scales.offset, 1.0f, lanes);
    } else {
      Spread(levels_[1].high, inverse_, count);
      if (!symmetric) Spread(levels_[1].low, scales.offset, count);
    }
    VectorBarrier();
  }

  __aicore__ inline void Encode(const LocalTensor<int8_t>& codes) {
    if constexpr (kScalesPer == Per::kColumn) {
      Rescale<Per::kColumn>(inverse_, offset_, extent_);
    } else if constexpr (kScalesPer == Per::kRegion) {
      RescaleByScalars(1, extent_.rows * extent_.pitch);
    } else if (UsesScalars()) {
      RescaleByScalars(extent_.rows, extent_.pitch);
    } else if (HasShortRows(extent_)) {
      Rescale<Per::kRow>(levels_[1].high, levels_[1].low, extent_);
    } else if (!CutsIntoEighths(extent_)) {
      Rescale<Per::kRow>(levels_[1].high, levels_[1].low, Padded(extent_));
    } else {
      const Extent eighths = {extent_.rows * kBlockFloats, extent_.pitch / kBlockFloats,
                              extent_.pitch / kBlockFloats};
      Spread(levels_[0].high, levels_[1].high, eighths.rows);
      if (!coding_->symmetric) Spread(levels_[0].low, levels_[1].low, eighths.rows);
      VectorBarrier();
      Rescale<Per::kRow>(levels_[0].high, levels_[0].low, eighths);
    }
    const uint32_t count = extent_.rows * extent_.pitch;
    if (coding_->int4) {
      NarrowToCodes<Int4>(codes, values_, count);
    } else {
      NarrowToCodes<Code>(codes, values_, count);
    }
    VectorBarrier();
  }

 private:
  static constexpr uint8_t kRepeatBlocks = kRepeatBytes / kBlockBytes;
  // A scale that is spread over a block shares a bank with every other repeat of its row. From this pitch on,
  // those conflicts cost more than a wait for the scalar unit and a call for each row.
  static constexpr uint32_t kLeastScalarPitch = 2048;
  static constexpr uint32_t kMostScalars = 8;

  __aicore__ inline Floats Carve(uint32_t& used, uint32_t count) const {
    used += count;
    return values_[used - count];
  }

  __aicore__ inline static void WidenRows(const Floats& floats, const LocalTensor<X>& x,
                                          const Extent& extent) {
    for (Run run(extent); run.Next();) {
      const uint32_t at = run.Offset();
      const AscendC::UnaryRepeatParams strides(1, 1, run.Stride<float>(), run.Stride<X>());
      if constexpr (kIs<X, float>) {
        AscendC::Muls(floats[at], x[at], 1.0f, run.lanes, run.repeats, strides);
      } else {
        AscendC::Cast(floats[at], x[at], RoundMode::CAST_NONE, run.lanes, run.repeats, strides);
      }
    }
  }

  __aicore__ inline bool UsesScalars() const {
    if constexpr (kScalesPer != Per::kRow) return kScalesPer == Per::kRegion;
    return extent_.pitch >= kLeastScalarPitch && extent_.rows <= kMostScalars;
  }

  __aicore__ inline void ReadScalars(const Floats& offsets, uint32_t count) {
    Sync<HardEvent::V_S>();
    for (uint32_t i = 0; i < count; ++i) {
      scalar_inverses_[i] = inverse_.GetValue(i);
      if (!coding_->symmetric) scalar_offsets_[i] = offsets.GetValue(i);
    }
    Sync<HardEvent::S_V>();
  }

  __aicore__ inline void RescaleByScalars(uint32_t rows, int32_t pitch) const {
    for (uint32_t row = 0; row < rows; ++row) {
      AscendC::Muls(values_[row * pitch], values_[row * pitch], scalar_inverses_[row], pitch);
    }
    VectorBarrier();
    if (coding_->symmetric) return;
    for (uint32_t row = 0; row < rows; ++row) {
      AscendC::Adds(values_[row * pitch], values_[row * pitch], scalar_offsets_[row], pitch);
    }
    VectorBarrier();
  }

  // Gives each of `count` values a block of its own, filled with copies of it.
  __aicore__ inline static void Spread(const Floats& blocks, const Floats& values, uint32_t count) {
    AscendC::Brcb(blocks, values, CeilDiv(count, kBlockFloats), AscendC::BrcbRepeatParams(1, kRepeatBlocks));
  }

  // Maps the tile onto the range of the codes.
  template <Per kPer>
  __aicore__ inline void Rescale(const Floats& inverse, const Floats& offset, const Extent& extent) const {
    Combine<Step::kMultiply, kPer>(inverse, extent);
    if (!coding_->symmetric) Combine<Step::kAdd, kPer>(offset, extent);
  }

  // Multiplies the tile by `operand`, or adds it. That has a value for each column, or else blocks from
  // Spread().
  template <Step kStep, Per kPer>
  __aicore__ inline void Combine(const Floats& operand, const Extent& extent) const {
    if (kScalesPer == Per::kRow && HasShortRows(extent)) {
      CombineShortRows<kStep, kPer>(values_, operand, extent);
    } else {
      quant::Combine<kStep, kPer>(values_, values_, operand, extent);
    }
    VectorBarrier();
  }

  // Updates running extremes with a matrix: a pair for each column, or kLanes pairs for the whole region.
  template <Per kPer>
  __aicore__ inline static void Fold(const Pair& running, const Floats& matrix, const Extent& extent) {
    for (Run run(extent); run.Next();) {
      const uint32_t at = kPer == Per::kColumn ? run.column : 0;
      const uint8_t stride = kPer == Per::kColumn && !run.is_down ? kRepeatBlocks : 0;
      const AscendC::BinaryRepeatParams strides(1, 1, 1, stride, run.Stride<float>(), stride);
      const Floats values = matrix[run.Offset()];
      AscendC::Max(running.high[at], values, running.high[at], run.lanes, run.repeats, strides);
      AscendC::Min(running.low[at], values, running.low[at], run.lanes, run.repeats, strides);
      VectorBarrier();
    }
  }

  // Reduces each block of a matrix, from column `first` on, to one element of another, of pitch `to_pitch`.
  __aicore__ inline static void ReduceBlocks(const Pair& to, uint32_t to_pitch, const Pair& from,
                                             const Extent& extent, uint32_t first) {
    for (Run run({extent.rows, extent.width - first, extent.pitch}); run.Next();) {
      const uint32_t source = first + run.Offset();
      const uint32_t at = run.row * to_pitch + (first + run.column) / kBlockFloats;
      const int32_t stride = run.is_down ? to_pitch / kBlockFloats : 1;
      AscendC::BlockReduceMax(to.high[at], from.high[source], run.repeats, run.lanes, stride, 1,
                              run.Stride<float>());
      AscendC::BlockReduceMin(to.low[at], from.low[source], run.repeats, run.lanes, stride, 1,
                              run.Stride<float>());
    }
    VectorBarrier();
  }

  __aicore__ inline void ReduceRows() const {
    Pair from = {values_, values_};
    Extent extent = extent_;
    uint32_t level = 0;
    do {
      const Pair& to = levels_[level++ % 2];
      const uint32_t width = CeilDiv(extent.width, kBlockFloats);
      const uint32_t pitch = RoundUp(width, kBlockFloats);
      if (IsWorthJoining(extent)) {
        // The padding spoils only the block in which a row ends, so the rows' ends are reduced again without
        // it.
        ReduceBlocks(to, pitch, from, Joined(Padded(extent)), 0);
        if (extent.width % kBlockFloats != 0) ReduceBlocks(to, pitch, from, extent, extent.pitch - kLanes);
      } else {
        ReduceBlocks(to, pitch, from, Joined(extent), 0);
      }
      from = to;
      extent = {extent.rows, width, pitch};
    } while (extent.width > kBlockFloats);

    // Each row is down to the start of one block, so a repeat now finishes eight rows.
    const BlockStarts mask(extent.width);
    const int32_t repeats = CeilDiv(extent.rows, kBlockFloats);
    AscendC::BlockReduceMax(extremes_.high, from.high, repeats, mask.bits, 1, 1, kRepeatBlocks);
    AscendC::BlockReduceMin(extremes_.low, from.low, repeats, mask.bits, 1, 1, kRepeatBlocks);
    VectorBarrier();
  }

  const Coding* coding_;
  uint32_t scale_count_;
  bool has_factors_;
  Extent extent_;
  Floats values_;
  Pair levels_[2];  // When no rows are being reduced, they hold running extremes and spread values.
  Pair extremes_;
  Floats inverse_, offset_, ones_, code_max_, code_span_;
  float scalar_inverses_[kMostScalars], scalar_offsets_[kMostScalars];
};

}  // namespace quant
}  // namespace ms_ops
