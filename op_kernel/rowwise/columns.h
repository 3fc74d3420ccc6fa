// Vectors with a value for each column, such as gamma, of any float type.
#pragma once

#include "../common/float_input.h"

namespace ms_ops {
namespace rowwise {

// They are read seldom, so they have no queue: they land in a buffer that the caller can spare.
class ColumnInput {
 public:
  __aicore__ inline void Init(GM_ADDR address, int64_t count, ValueType type) {
    type_ = type;
    if (IsGiven()) bytes_.Init(address, count * SizeOf(type));
  }

  __aicore__ inline bool IsGiven() const { return type_ != ValueType::kNone; }

  __aicore__ inline void Read(const LocalTensor<float>& floats, const LocalTensor<float>& spare,
                              int64_t first, uint32_t count) const {
    const LocalTensor<uint8_t> raw = spare.ReinterpretCast<uint8_t>();
    Sync<HardEvent::V_MTE2>();
    bytes_.Load(raw, first * SizeOf(type_), count * SizeOf(type_));
    Sync<HardEvent::MTE2_V>();
    WidenBytes(floats, raw, type_, count);
    VectorBarrier();
  }

 private:
  ValueType type_;
  Input<uint8_t> bytes_;
};

}  // namespace rowwise
}  // namespace ms_ops
