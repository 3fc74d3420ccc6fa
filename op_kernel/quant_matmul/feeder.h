// On the cube core: brings slabs of x and of the weights into L1, one ahead of their use and across tiles.
#pragma once

#include "../matmul/operands.h"
#include "handover.h"

namespace ms_ops {
namespace quant_matmul {

// The rows of x in a tile, and its columns of sums.
__aicore__ inline uint32_t RowsOf(const Tiling& tiling, const Tile& tile) {
  return tile.tokens * tiling.digits;
}
__aicore__ inline uint32_t ColumnsOf(const Tiling& tiling, const Tile& tile) {
  return tiling.ones > 0 ? TileColumns(tiling) : RoundUp(tile.channels, kSide);
}

class Feeder {
 public:
  struct Slab {
    LocalTensor<int8_t> x, weight;
  };

  __aicore__ inline explicit Feeder(const Tiling& tiling) : tiling_(tiling) {}

  // Also requests the first weights, which need not wait for x.
  __aicore__ inline void Init(TPipe& pipe, const Addresses& gm, const Tiles& tiles, int64_t block) {
    block_ = block;
    cursor_.tiles = tiles;
    const int64_t weight_bytes = tiling_.experts * tiling_.channels.total * tiling_.line_bytes;
    x_.Init(tiling_.splits_x ? gm.workspace : gm.x,
            tiling_.splits_x ? tiling_.sums_at : tiling_.rows * tiling_.depth);
    weight_.Init(tiling_.stages_weight ? gm.workspace : gm.weight,
                 tiling_.stages_weight ? tiling_.sums_at : weight_bytes,
                 tiling_.bypass_l2 && !tiling_.stages_weight);
    x_bytes_ = TileRows(tiling_) * tiling_.slab_bytes;
    slabs_.Init(pipe, kDoubleBuffer, x_bytes_ + TileColumns(tiling_) * tiling_.slab_bytes);
    copier_.Init(pipe);
    if (tiling_.ones > 0) WriteOnes();
    if (!tiling_.splits_x || tiling_.stages_weight) return;
    for (Cursor early = cursor_; early_ < kDoubleBuffer && !early.tiles.IsDone(); Advance(early)) {
      CopyWeight(early, SlabAt(early_++).weight);
    }
  }

  __aicore__ inline Slab Take() {
    if (fed_ == 0) Feed();
    if (!cursor_.tiles.IsDone()) Feed();
    return SlabAt(slabs_.BeginUse());
  }
  __aicore__ inline void Release() { slabs_.EndUse(); }

  __aicore__ inline void Finish(TPipe& pipe) {
    slabs_.Finish(pipe);
    copier_.Finish(pipe);
  }

 private:
  struct Cursor {
    Tiles tiles;
    uint32_t term = 0;
    int64_t at = 0;  // In bytes along K.
  };

  __aicore__ inline Slab SlabAt(uint32_t slot) const { return {slabs_.At(slot), slabs_.At(slot)[x_bytes_]}; }
  __aicore__ inline uint32_t BytesAt(const Cursor& cursor) const {
    return Smaller(tiling_.slab_bytes, tiling_.line_bytes - cursor.at);
  }

  __aicore__ inline void Advance(Cursor& cursor) const {
    cursor.at += BytesAt(cursor);
    if (cursor.at < tiling_.line_bytes) return;
    cursor.at = 0;
    cursor.term = (cursor.term + 1) % tiling_.terms;
    if (cursor.term == 0) cursor.tiles.Next();
  }

  // No copy overwrites them.
  __aicore__ inline void WriteOnes() {
    const uint16_t ones = tiling_.operand == Operand::kInt4 ? 0x1111 : 0x0101;
    const uint16_t blocks = tiling_.slab_bytes / kBlockBytes, together = MS_OPS_IS_310P ? 1 : blocks;
    const AscendC::InitConstValueParams<uint16_t> params(together, kSide, tiling_.tile_channels, ones);
    for (uint32_t slot = 0; slot < kDoubleBuffer; ++slot) {
      for (uint32_t block = 0; block < blocks; block += together) {
        const uint32_t at = (block * TileColumns(tiling_) + tiling_.tile_channels) * kBlockBytes;
        AscendC::InitConstValue(SlabAt(slot).weight[at].ReinterpretCast<uint16_t>(), params);
      }
    }
  }

  __aicore__ inline void Feed() {
    const bool starts_job = cursor_.tiles.Get().starts_job && cursor_.term == 0 && cursor_.at == 0;
    if (tiling_.stages_weight && starts_job) Await(News::kPanelReady);
    const Slab slab = SlabAt(slabs_.BeginFill());
    if (fed_++ >= early_) CopyWeight(cursor_, slab.weight);
    CopyX(cursor_, slab.x);
    slabs_.EndFill();
    Advance(cursor_);
  }

  __aicore__ inline void CopyWeight(const Cursor& cursor, const LocalTensor<int8_t>& to) {
    const Tile& tile = cursor.tiles.Get();
    const int64_t stride = tiling_.stages_weight ? WeightPlanes(tiling_) * tiling_.pitch : tiling_.line_bytes;
    const int64_t first = tiling_.stages_weight
                              ? PanelOf(tiling_, block_, tile) + cursor.term % 2 * tiling_.pitch
                              : WholeShare(tiling_, tile).row * stride;
    copier_.Copy(to, ColumnsOf(tiling_, tile), weight_, first + cursor.at, tile.channels, BytesAt(cursor),
                 stride);
  }

  __aicore__ inline void CopyX(const Cursor& cursor, const LocalTensor<int8_t>& to) {
    const Tile& tile = cursor.tiles.Get();
    const uint32_t rows = RowsOf(tiling_, tile), height = RoundUp(rows, kSide);
    const int64_t stride = tiling_.splits_x ? tiling_.terms * tiling_.pitch : tiling_.line_bytes;
    const int64_t at = (tiling_.splits_x ? tiling_.x_at + cursor.term * tiling_.pitch : 0) +
                       tile.token * tiling_.digits * stride + cursor.at;
    copier_.Copy(to, height, x_, at, rows, BytesAt(cursor), stride);
    // Mmad is given two rows at least, and what is left in L1 could be a NaN.
    if (rows == 1 && tiling_.operand == Operand::kHalf)
      copier_.Copy(to[kBlockBytes], height, x_, at, 1, BytesAt(cursor), stride);
  }

  const Tiling& tiling_;
  int64_t block_;
  Cursor cursor_;
  uint64_t fed_ = 0, early_ = 0;  // Slabs so far, and those whose weights Init() requested.
  uint32_t x_bytes_;
  Input<int8_t> x_, weight_;
  LineCopier copier_;
#if MS_OPS_IS_310P
  Slots<TPosition::A1, HardEvent::MTE3_MTE1, HardEvent::MTE1_MTE3> slabs_;
#else
  Slots<TPosition::A1, HardEvent::MTE2_MTE1, HardEvent::MTE1_MTE2> slabs_;
#endif
};

}  // namespace quant_matmul
}  // namespace ms_ops
