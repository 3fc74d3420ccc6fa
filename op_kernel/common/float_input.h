// Tiles of an input whose type is known only at run time, as floats: Fetch, then Take.
#pragma once

#include "buffers.h"
#include "cast.h"
#include "value_types.h"

namespace ms_ops {

// Where tiles arrive. A core has only eight such buffers, so inputs may share a queue.
using Arrivals = TQue<TPosition::VECIN, 1>;

class FloatInput {
 public:
  __aicore__ inline void Init(Arrivals& queue, GM_ADDR address, int64_t count, ValueType type) {
    queue_ = &queue;
    type_ = type;
    size_ = SizeOf(type);
    if (IsGiven()) bytes_.Init(address, count * size_);
  }

  __aicore__ inline bool IsGiven() const { return type_ != ValueType::kNone; }

  // The pitch must be whole blocks in the input's type.
  __aicore__ inline void Fetch(int64_t offset, const Rows& rows) {
    const LocalTensor<uint8_t> raw = queue_->AllocTensor<uint8_t>();
    bytes_.Load(raw, offset * size_,
                Rows{rows.count, rows.length * size_, rows.stride * size_, rows.pitch * size_});
    queue_->EnQue(raw);
  }
  __aicore__ inline void Fetch(int64_t offset, uint32_t count) { Fetch(offset, OneRow<uint8_t>(count)); }

  // As in cast.h, the barriers before and after are the caller's. Only int8 needs `spare`.
  __aicore__ inline void Take(const LocalTensor<float>& floats, uint32_t count,
                              const LocalTensor<half>& spare = LocalTensor<half>()) {
    LocalTensor<uint8_t> raw = queue_->DeQue<uint8_t>();
    if (type_ == ValueType::kFloat32) CopyAsFloats(floats, raw.ReinterpretCast<float>(), count);
    if (type_ == ValueType::kFloat16) Widened(raw.ReinterpretCast<half>(), floats, count);
#if !MS_OPS_IS_310P
    if (type_ == ValueType::kBFloat16) Widened(raw.ReinterpretCast<bfloat16_t>(), floats, count);
#endif
    if (type_ == ValueType::kInt8) Widened(raw.ReinterpretCast<int8_t>(), floats, spare, count);
    queue_->FreeTensor(raw);
  }

 private:
  ValueType type_;
  uint32_t size_;
  Input<uint8_t> bytes_;
  Arrivals* queue_;
};

}  // namespace ms_ops
