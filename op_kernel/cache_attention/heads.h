// Reads the positions, and the new heads that belong to them.
#pragma once

#include "../common/float_input.h"
#include "../quant/runs.h"
#include "tiling.h"

namespace ms_ops {
namespace cache_attention {

using quant::Extent;
using quant::Per;
using Floats = LocalTensor<float>;

struct CacheAddresses {
  GM_ADDR codes;
  GM_ADDR scale;
  GM_ADDR offset;
};

struct Addresses {
  GM_ADDR query;
  GM_ADDR key;
  GM_ADDR value;
  GM_ADDR positions;
  CacheAddresses keys, values;
  GM_ADDR rotary;
  GM_ADDR y;
  GM_ADDR workspace;
};

class Positions {
 public:
  __aicore__ inline Positions(GM_ADDR positions, const Tiling& tiling) : tiling_(tiling) {
    narrow_.SetGlobalBuffer(reinterpret_cast<__gm__ int32_t*>(positions));
    wide_.SetGlobalBuffer(reinterpret_cast<__gm__ int64_t*>(positions));
  }

  __aicore__ inline int64_t Of(int64_t sequence, int64_t token) const {
    const int64_t at = sequence * tiling_.layout.position_step + token;
    return tiling_.has_wide_positions ? wide_.GetValue(at) : narrow_.GetValue(at);
  }

  // Whether all of the sequence's lie in the cache. A device cannot raise, so any other is passed over.
  __aicore__ inline bool AreValid(int64_t sequence) {
    if (sequence == checked_) return are_valid_;
    checked_ = sequence;
    are_valid_ = true;
    for (int64_t token = 0; token < tiling_.layout.tokens; ++token) {
      const int64_t position = Of(sequence, token);
      if (position < 0 || position >= tiling_.layout.max_length) are_valid_ = false;
    }
    return are_valid_;
  }

 private:
  const Tiling& tiling_;
  GlobalTensor<int32_t> narrow_;
  GlobalTensor<int64_t> wide_;
  int64_t checked_ = -1;
  bool are_valid_;
};

// Each step ends with a barrier.
class HeadReader {
 public:
  __aicore__ inline HeadReader(TPipe& pipe, const Addresses& gm, const Tiling& tiling)
      : layout_(tiling.layout), size_(layout_.head_dim), pitch_(tiling.pitch) {
    pipe.InitBuffer(arrivals_, 1, 2 * pitch_ * sizeof(float));
    query.Init(arrivals_, gm.query, layout_.batch * layout_.query.sequence_step, tiling.query_type);
    key.Init(arrivals_, layout_.is_joined ? gm.query : gm.key, layout_.batch * layout_.key.sequence_step,
             tiling.key_type);
    value.Init(arrivals_, layout_.is_joined ? gm.query : gm.value,
               layout_.batch * layout_.value.sequence_step, tiling.value_type);
    if (!layout_.has_rotary) return;
    rotary_.Init(arrivals_, gm.rotary, layout_.max_length * 2 * size_, ValueType::kFloat32);
    turns_ = Reserve<float>(pipe, 2 * pitch_);
    partners_ = Reserve<float>(pipe, pitch_);
    signs_ = Reserve<float>(pipe, pitch_);
    partner_offsets_ = Reserve<int32_t>(pipe, pitch_);
    PairHalves();
  }

  __aicore__ inline void Read(const Floats& head, FloatInput& source, int64_t first) const {
    source.Fetch(first, size_);
    source.Take(head, size_);
    VectorBarrier();
  }

  // head = head * cos + (-second half, first half) * sin, if there is a rotary table.
  __aicore__ inline void Turn(const Floats& head, int64_t position) {
    if (!layout_.has_rotary) return;
    rotary_.Fetch(position * 2 * size_, Rows{2, size_, size_, pitch_});
    rotary_.Take(turns_, pitch_ + size_);
    AscendC::Gather(partners_, head, partner_offsets_.ReinterpretCast<uint32_t>(), 0, size_);
    VectorBarrier();
    AscendC::Mul(head, head, turns_, size_);
    AscendC::Mul(partners_, partners_, turns_[pitch_], size_);
    VectorBarrier();
    AscendC::Mul(partners_, partners_, signs_, size_);
    VectorBarrier();
    AscendC::Add(head, head, partners_, size_);
    VectorBarrier();
  }

  FloatInput query, key, value;

 private:
  // The sign is -1 in the first half and 1 in the second, and the partner of value i is i - sign * half.
  __aicore__ inline void PairHalves() const {
    const float half = static_cast<int32_t>(size_ / 2);
    AscendC::Duplicate(signs_, 1.0f, size_);
    AscendC::CreateVecIndex(partners_, 0.0f, size_);
    VectorBarrier();
    AscendC::Duplicate(signs_, -1.0f, size_ / 2);
    AscendC::Muls(partners_, partners_, 4.0f, size_);  // In bytes.
    VectorBarrier();
    AscendC::Axpy(partners_, signs_, -4 * half, size_);
    VectorBarrier();
    AscendC::Cast(partner_offsets_, partners_, RoundMode::CAST_RINT, size_);
  }

  const Layout& layout_;
  uint32_t size_, pitch_;
  Arrivals arrivals_;
  FloatInput rotary_;
  Floats turns_, partners_, signs_;
  LocalTensor<int32_t> partner_offsets_;
};

}  // namespace cache_attention
}  // namespace ms_ops
