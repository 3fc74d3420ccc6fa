// The two ways in which a tile of values leaves a kernel: rounded to x's type, or quantized to int8.
#pragma once

#include "../common/float_output.h"
#include "../quant/quantizer.h"
#include "../quant/scale_writer.h"
#include "tiles.h"

namespace ms_ops {
namespace rowwise {

struct Results {
  GM_ADDR y;
  GM_ADDR scale;
  GM_ADDR group_index;
};

class FloatEnding {
 public:
  static constexpr uint32_t kPasses = kWrite;

  __aicore__ inline FloatEnding(TPipe& pipe, const Results& gm, const Tiling& tiling)
      : columns_(tiling.columns.total) {
    values = Reserve<float>(pipe, Staggered(TileValues(tiling)));
    y_.Init(pipe, gm.y, tiling.x_type, TileValues(tiling));
  }

  __aicore__ inline void Write(const Tile& tile) {
    y_.Round(values, tile.Count());
    y_.Send(tile.Offset(columns_), tile.AsRows(columns_));
  }
  __aicore__ inline void Finish(const TileWalk&) {}

  Floats values;

 private:
  int64_t columns_;
  FloatOutput y_;
};

// To the Quantizer, a long row is a region.
template <Per kScalesPer>
class CodeEnding {
 public:
  static constexpr uint32_t kPasses = kMeasure | kWrite;

  __aicore__ inline CodeEnding(TPipe& pipe, const Results& gm, const Tiling& tiling) : tiling_(tiling) {
    quantizer_.Init(pipe, tiling.buffers, tiling.coding);
#if MS_OPS_HAS_REGISTERS
    values = Reserve<float>(pipe, TileValues(tiling));
#else
    values = quantizer_.Values();
#endif
    codes_.Init(pipe, gm.y, TileValues(tiling));
    scales_.Init(pipe, gm.scale, nullptr, tiling.buffers);
  }

  __aicore__ inline void Write(const Tile& tile) {
#if MS_OPS_HAS_REGISTERS
    quantizer_.Take(values, tile.extent);
#else
    quantizer_.Adopt(tile.extent);
#endif
    if (tile.passes & kMeasure) Measure(tile);
    if (!(tile.passes & kWrite)) return;
    const LocalTensor<int8_t> codes = codes_.Take();
    quantizer_.Encode(codes);
    codes_.Send(tile.Offset(tiling_.columns.total), codes, tile.AsRows(tiling_.columns.total));
  }

  // A device cannot raise an error, so an invalid group_index makes every scale NaN. An empty row counts as
  // zeros.
  __aicore__ inline void Finish(const TileWalk& walk) {
    if (!walk.Groups().IsValid()) {
      AscendC::PipeBarrier<PIPE_MTE3>();
      scales_.FillWithNan(walk.OwnRows());
    } else if (tiling_.columns.total == 0) {
      scales_.Fill(walk.OwnRows(), tiling_.coding.least_scale, 0.0f);
    }
  }

  Floats values;

 private:
  __aicore__ inline void Measure(const Tile& tile) {
    if (kScalesPer == Per::kRegion && tile.starts_row) {
      quantizer_.StartRegion();
      if (!MS_OPS_HAS_REGISTERS) VectorBarrier();
    }
    quantizer_.Measure();
    if (!tile.ends_row) return;
    const quant::Scales scales = scales_.Take();
    quantizer_.Solve(scales, tile.extent.rows);
    scales_.Send(tile.row, scales, tile.extent.rows);
  }

  const Tiling& tiling_;
  quant::Quantizer<float, int8_t, kScalesPer> quantizer_;
  OutputQueue<int8_t> codes_;
  quant::ScaleWriter scales_;
};

}  // namespace rowwise
}  // namespace ms_ops
