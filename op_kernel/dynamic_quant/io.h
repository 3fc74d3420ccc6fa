// dynamic_quant's small traffic with global memory: smoothing factors in, scales and offsets out.
#ifndef MS_OPS_OP_KERNEL_DYNAMIC_QUANT_IO_H_
#define MS_OPS_OP_KERNEL_DYNAMIC_QUANT_IO_H_

#include "../common/buffers.h"
#include "../common/cast.h"
#include "tiles.h"

namespace ms_ops {
namespace dynamic_quant {

// The smoothing factors of a tile, as floats: one per column, or one per row.
template <Per kPer>
class FactorReader {
 public:
  __aicore__ inline void Init(TPipe& pipe, GM_ADDR smooth_scales, const Tiling& tiling) {
    type_ = tiling.smooth_type;
    if (type_ == SmoothType::kNone) return;
    words_ = type_ == SmoothType::kFloat32 ? 2 : 1;
    rows_ = tiling.region_rows;
    columns_ = tiling.columns;
    smooth_scales_.Init(smooth_scales, tiling.factor_count * words_);
    factors_ = Reserve<float>(pipe, tiling.buffers.factors);
    pipe.InitBuffer(queue_, 1, tiling.buffers.factors * words_ * sizeof(uint16_t));
    if constexpr (kPer == Per::kRow && !MS_OPS_HAS_REGISTERS) {
      // They are spread over their rows eight at a time.
      AscendC::Duplicate(factors_, 0.0f, tiling.buffers.factors);
      VectorBarrier();
    }
  }

  // Loads nothing if the last tile had the same factors.
  __aicore__ inline const LocalTensor<float>& Read(const Tile& tile) {
    if (type_ == SmoothType::kNone) return factors_;
    const bool per_row = kPer == Per::kRow;
    const int64_t first = per_row ? tile.row % rows_ : tile.expert * columns_ + tile.column;
    const uint32_t count = per_row ? tile.extent.rows : tile.extent.width;
    if (first == first_ && count == count_) return factors_;
    first_ = first;
    count_ = count;
    Load();
    VectorBarrier();
    return factors_;
  }

 private:
  __aicore__ inline void Load() {
    LocalTensor<uint16_t> raw = queue_.AllocTensor<uint16_t>();
    smooth_scales_.Load(raw, first_ * words_, count_ * words_);
    queue_.EnQue(raw);
    raw = queue_.DeQue<uint16_t>();
    if (type_ == SmoothType::kFloat32) AscendC::Muls(factors_, raw.ReinterpretCast<float>(), 1.0f, count_);
    if (type_ == SmoothType::kFloat16) Widened(raw.ReinterpretCast<half>(), factors_, count_);
#if !MS_OPS_IS_310P
    if (type_ == SmoothType::kBFloat16) Widened(raw.ReinterpretCast<bfloat16_t>(), factors_, count_);
#endif
    queue_.FreeTensor(raw);
  }

  SmoothType type_;
  uint32_t words_;  // The 16-bit words in a factor.
  int64_t rows_, columns_;
  Input<uint16_t> smooth_scales_;
  TQue<TPosition::VECIN, 1> queue_;
  LocalTensor<float> factors_;
  int64_t first_ = 0;
  uint32_t count_ = 0;
};

struct Scales {
  LocalTensor<float> scale, offset;
};

class ScaleWriter {
 public:
  __aicore__ inline void Init(TPipe& pipe, GM_ADDR scale, GM_ADDR offset, const Tiling& tiling) {
    scale_.Init(pipe, scale, tiling.buffers.scales);
    offset_.Init(pipe, offset, tiling.buffers.scales);
    capacity_ = tiling.buffers.scales;
  }

  __aicore__ inline Scales Take() { return {scale_.Take(), offset_.Take()}; }

  __aicore__ inline void Send(int64_t first, const Scales& scales, uint32_t count) {
    scale_.Send(first, scales.scale, count);
    offset_.Send(first, scales.offset, count);
  }

  __aicore__ inline void Drop(Scales& scales) {
    scale_.Drop(scales.scale);
    offset_.Drop(scales.offset);
  }

  // Gives a range of scales one value, and their offsets another. T is float, or int32_t for a float's bits.
  template <typename T>
  __aicore__ inline void Fill(const Range& range, T scale, T offset) {
    for (int64_t first = range.begin; first < range.end; first += capacity_) {
      const int32_t count = Smaller(capacity_, range.end - first);
      const Scales scales = Take();
      AscendC::Duplicate(scales.scale.ReinterpretCast<T>(), scale, count);
      AscendC::Duplicate(scales.offset.ReinterpretCast<T>(), offset, count);
      Send(first, scales, count);
    }
  }

  // Writes bits, since 310P's saturating arithmetic may turn a NaN into 0.
  __aicore__ inline void FillWithNan(const Range& range) {
    constexpr int32_t kNanBits = 0x7FC00000;
    Fill(range, kNanBits, kNanBits);
  }

 private:
  OutputQueue<float> scale_, offset_;
  int64_t capacity_;
};

}  // namespace dynamic_quant
}  // namespace ms_ops

#endif  // MS_OPS_OP_KERNEL_DYNAMIC_QUANT_IO_H_
