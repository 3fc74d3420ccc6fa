// Tiles of an input whose type is known only at run time, as floats: Fetch, then Take.
#pragma once

#include "buffers.h"
#include "cast.h"
#include "value_types.h"

namespace ms_ops {

// Where tiles arrive. A core has only eight such buffers, so inputs may share a queue.
using Arrivals = TQue<TPosition::VECIN, 1>;

// As in cast.h, the barriers before and after are the caller's. Only int8 needs `spare`.
__aicore__ inline void WidenBytes(const LocalTensor<float>& floats, const LocalTensor<uint8_t>& raw,
                                  ValueType type, uint32_t count,
                                  const LocalTensor<half>& spare = LocalTensor<half>()) {
  if (type == ValueType::kFloat32) CopyAsFloats(floats, raw.ReinterpretCast<float>(), count);
  if (type == ValueType::kFloat16) Widened(raw.ReinterpretCast<half>(), floats, count);
#if !MS_OPS_IS_310P
  if (type == ValueType::kBFloat16) Widened(raw.ReinterpretCast<bfloat16_t>(), floats, count);
#endif
  if (type == ValueType::kInt8) Widened(raw.ReinterpretCast<int8_t>(), floats, spare, count);
}

// Rows of elements of `size` bytes, as rows of bytes.
__aicore__ inline Rows InBytes(const Rows& rows, uint32_t size) {
  return {rows.count, rows.length * size, rows.stride * size, rows.pitch * size};
}

class FloatInput {
 public:
  __aicore__ inline void Init(Arrivals& queue, GM_ADDR address, int64_t count, ValueType type,
                              bool bypass_l2 = false) {
    queue_ = &queue;
    type_ = type;
    size_ = SizeOf(type);
    if (IsGiven()) bytes_.Init(address, count * size_, bypass_l2);
  }

  __aicore__ inline bool IsGiven() const { return type_ != ValueType::kNone; }

  // The pitch must be whole blocks in the input's type.
  __aicore__ inline void Fetch(int64_t offset, const Rows& rows) {
    const LocalTensor<uint8_t> raw = queue_->AllocTensor<uint8_t>();
    bytes_.Load(raw, offset * size_, InBytes(rows, size_));
    queue_->EnQue(raw);
  }
  __aicore__ inline void Fetch(int64_t offset, uint32_t count) { Fetch(offset, OneRow<uint8_t>(count)); }

  __aicore__ inline void Take(const LocalTensor<float>& floats, uint32_t count,
                              const LocalTensor<half>& spare = LocalTensor<half>()) {
    LocalTensor<uint8_t> raw = queue_->DeQue<uint8_t>();
    WidenBytes(floats, raw, type_, count, spare);
    queue_->FreeTensor(raw);
  }

 private:
  ValueType type_;
  uint32_t size_;
  Input<uint8_t> bytes_;
  Arrivals* queue_;
};

// The same with a buffer of its own. The next tile may be fetched as soon as this one is taken.
class FloatTiles : public FloatInput {
 public:
  __aicore__ inline void Init(TPipe& pipe, GM_ADDR address, int64_t count, ValueType type, uint32_t tile,
                              bool bypass_l2 = false) {
    pipe.InitBuffer(buffer_, 1, tile * SizeOf(type));
    FloatInput::Init(buffer_, address, count, type, bypass_l2);
  }

 private:
  Arrivals buffer_;
};

}  // namespace ms_ops
