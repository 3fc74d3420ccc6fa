// Tiles of an output whose float type is known only at run time: Round, then Send or Drop.
#pragma once

#include "float_input.h"

namespace ms_ops {

// Needs a NonSaturatingTensors.
class FloatOutput {
 public:
  __aicore__ inline void Init(TPipe& pipe, GM_ADDR address, ValueType type, uint32_t tile,
                              int buffers = kDoubleBuffer) {
    type_ = type;
    bytes_.Init(pipe, address, tile * SizeOf(type), buffers);
  }

  // Each of these two ends with a barrier.
  __aicore__ inline void Round(const LocalTensor<float>& floats, uint32_t count) {
    tile_ = bytes_.Take();
    if (type_ == ValueType::kFloat32) CopyAsFloats(tile_.ReinterpretCast<float>(), floats, count);
    if (type_ == ValueType::kFloat16) Narrow(tile_.ReinterpretCast<half>(), floats, count);
#if !MS_OPS_IS_310P
    if (type_ == ValueType::kBFloat16) Narrow(tile_.ReinterpretCast<bfloat16_t>(), floats, count);
#endif
    VectorBarrier();
  }
  __aicore__ inline void ReadBack(const LocalTensor<float>& floats, uint32_t count) const {
    WidenBytes(floats, tile_, type_, count);
    VectorBarrier();
  }

  __aicore__ inline ValueType Type() const { return type_; }
  // Instead of Round, for the caller to fill.
  __aicore__ inline LocalTensor<uint8_t> Blank() {
    tile_ = bytes_.Take();
    return tile_;
  }

  // Instead of Round. It sets every bit, since 310P's saturating casts would turn a NaN into 0.
  __aicore__ inline void FillWithNan(uint32_t count) {
    AscendC::Duplicate(Blank().ReinterpretCast<int16_t>(), int16_t{-1}, count * SizeOf(type_) / 2);
  }

  __aicore__ inline void Send(int64_t offset, const Rows& rows) {
    bytes_.Send(offset * SizeOf(type_), tile_, InBytes(rows, SizeOf(type_)));
  }
  __aicore__ inline void Drop() { bytes_.Drop(tile_); }

 private:
  ValueType type_;
  OutputQueue<uint8_t> bytes_;
  LocalTensor<uint8_t> tile_;
};

}  // namespace ms_ops
