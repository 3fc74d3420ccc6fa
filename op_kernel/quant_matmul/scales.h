// Reads the scales and offsets of some channels, turned so that each group's are one row.
#pragma once

#include "../common/float_input.h"
#include "tiles.h"

namespace ms_ops {
namespace quant_matmul {

class ScaleReader {
 public:
  __aicore__ inline void Init(TPipe& pipe, Arrivals& arrivals, const Addresses& gm, const Tiling& tiling) {
    groups_ = tiling.groups;
    pitch_ = SharePitch(tiling);
    group_pitch_ = GroupPitch(tiling);
    const int64_t count = tiling.experts * tiling.channels.total * groups_;
    const uint32_t arriving = tiling.share_channels * group_pitch_, turned = tiling.batch_groups * pitch_;
    scale_.Init(arrivals, gm.scale, count, tiling.scale_type);
    offset_.Init(arrivals, gm.offset, count, tiling.offset_type);
    scales = Reserve<float>(pipe, turned);
    if (HasOffsets()) offsets = Reserve<float>(pipe, turned);
    if (groups_ == 1) return;
    by_channel_ = Reserve<float>(pipe, arriving);
    places_ = Reserve<int32_t>(pipe, turned);
    for (uint32_t i = 0; i < pitch_; ++i) {
      places_.SetValue(i, i < tiling.share_channels ? i * group_pitch_ * sizeof(float) : 0);
    }
    Sync<HardEvent::S_V>();
    for (uint32_t group = 1; group < tiling.batch_groups; ++group) {
      AscendC::Adds(places_[group * pitch_], places_, static_cast<int32_t>(group * sizeof(float)), pitch_);
    }
  }

  __aicore__ inline bool HasOffsets() const { return offset_.IsGiven(); }

  // Fills `scales` and `offsets`.
  __aicore__ inline void Read(const Share& share, int64_t first_group, uint32_t groups) {
    ReadOne(scale_, scales, share, first_group, groups);
    if (HasOffsets()) ReadOne(offset_, offsets, share, first_group, groups);
  }

  LocalTensor<float> scales, offsets;

 private:
  __aicore__ inline void ReadOne(FloatInput& input, const LocalTensor<float>& to, const Share& share,
                                 int64_t first_group, uint32_t groups) {
    if (groups_ == 1) {
      input.Fetch(share.row, share.count);
      input.Take(to, share.count);
    } else {
      input.Fetch(share.row * groups_ + first_group, {share.count, groups, groups_, group_pitch_});
      input.Take(by_channel_, share.count * group_pitch_);
      VectorBarrier();
      AscendC::Gather(to, by_channel_, places_.ReinterpretCast<uint32_t>(), 0, groups * pitch_);
    }
    VectorBarrier();
  }

  int64_t groups_;
  uint32_t pitch_, group_pitch_;
  FloatInput scale_, offset_;
  LocalTensor<float> by_channel_;
  LocalTensor<int32_t> places_;  // In bytes.
};

}  // namespace quant_matmul
}  // namespace ms_ops
