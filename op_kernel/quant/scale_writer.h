// Scales and offsets on their way out: Take, fill, and Send or Drop.
#pragma once

#include "operands.h"

namespace ms_ops {
namespace quant {

class ScaleWriter {
 public:
  // Without an `offset`, the offsets are dropped.
  __aicore__ inline void Init(TPipe& pipe, GM_ADDR scale, GM_ADDR offset, const Buffers& sizes) {
    scale_.Init(pipe, scale, sizes.scales);
    offset_.Init(pipe, offset, sizes.scales);
    capacity_ = sizes.scales;
    has_offset_ = offset != nullptr;
  }

  __aicore__ inline Scales Take() { return {scale_.Take(), offset_.Take()}; }

  __aicore__ inline void Send(int64_t first, const Scales& scales, uint32_t count) {
    scale_.Send(first, scales.scale, count);
    LocalTensor<float> offsets = scales.offset;
    has_offset_ ? offset_.Send(first, offsets, count) : offset_.Drop(offsets);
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
  bool has_offset_;
};

}  // namespace quant
}  // namespace ms_ops
