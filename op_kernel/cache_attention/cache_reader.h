// Tiles of the keys or of the values, as floats: Fetch, then Take. A row is a position.
#pragma once

#include "../common/widen_codes.h"
#include "heads.h"

namespace ms_ops {
namespace cache_attention {

class CacheReader {
 public:
  __aicore__ inline CacheReader(TPipe& pipe, const CacheAddresses& gm, const Tiling& tiling)
      : layout_(tiling.layout),
        pitch_(tiling.pitch),
        code_pitch_(layout_.is_int4 ? pitch_ / 2 : pitch_),
        scales_at_(tiling.tile_positions * code_pitch_),
        scale_count_(tiling.tile_positions * layout_.groups) {
    const int64_t places = layout_.batch * layout_.heads * layout_.max_length;
    codes_.Init(gm.codes, places * layout_.CodeBytes());
    scale_.Init(gm.scale, places * layout_.groups);
    offset_.Init(gm.offset, places * layout_.groups);
    pipe.InitBuffer(queue_, 1, scales_at_ + 2 * scale_count_ * sizeof(float));
  }

  __aicore__ inline void Fetch(int64_t place, uint32_t count) {
    const LocalTensor<int8_t> tile = queue_.AllocTensor<int8_t>();
    const Floats scales = tile[scales_at_].ReinterpretCast<float>();
    const uint32_t bytes = layout_.CodeBytes(), groups = layout_.groups;
    codes_.Load(tile, place * bytes, Rows{count, bytes, bytes, code_pitch_});
    scale_.Load(scales, place * groups, count * groups);
    offset_.Load(scales[scale_count_], place * groups, count * groups);
    queue_.EnQue(tile);
  }

  // `spare` has SpareFloats(). It ends with a barrier.
  __aicore__ inline void Take(const Floats& rows, const Floats& spare, uint32_t count) {
    LocalTensor<int8_t> tile = queue_.DeQue<int8_t>();
    const Floats scales = tile[scales_at_].ReinterpretCast<float>(),
                 spread_offsets = spare[scale_count_ * kBlockFloats];
    const LocalTensor<half> halves = spare.ReinterpretCast<half>();
    if (layout_.is_int4) {
      NibblesToHalves(halves, tile.ReinterpretCast<int4b_t>(), rows, count * pitch_);
    } else {
      AscendC::Cast(halves, tile, RoundMode::CAST_NONE, count * pitch_);
    }
    VectorBarrier();
    Widened(halves, rows, count * pitch_);
    VectorBarrier();
    Spread(spread_offsets, scales[scale_count_], count * layout_.groups);
    Spread(spare, scales, count * layout_.groups);
    queue_.FreeTensor(tile);
    ByGroup<Step::kAdd>(rows, spread_offsets, count);
    ByGroup<Step::kMultiply>(rows, spare, count);
  }

 private:
  // A call for each part of a group that lies in one repeat. `spread` has a block for each group of each row.
  template <Step kStep>
  __aicore__ inline void ByGroup(const Floats& rows, const Floats& spread, uint32_t count) const {
    const uint32_t size = layout_.GroupSize();
    const uint8_t stride = pitch_ / kBlockFloats;
    const AscendC::BinaryRepeatParams strides(1, 1, 0, stride, stride, layout_.groups);
    for (uint32_t begin = 0, end; begin < layout_.head_dim; begin = end) {
      const uint32_t group = begin / size, first = RoundDown(begin, kLanes);
      end = Smaller((group + 1) * size, first + kLanes);
      uint64_t lanes[2] = {(~uint64_t{0} >> (kLanes - (end - begin))) << (begin - first), 0};
      Call<kStep>(rows[first], rows[first], spread[group * kBlockFloats], lanes, count, strides);
    }
    VectorBarrier();
  }

  const Layout& layout_;
  uint32_t pitch_, code_pitch_, scales_at_, scale_count_;
  Input<int8_t> codes_;
  Input<float> scale_, offset_;
  TQue<TPosition::VECIN, 1> queue_;
};

}  // namespace cache_attention
}  // namespace ms_ops
