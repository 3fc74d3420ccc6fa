// The table through which a tile's terms are gathered: for each value, the byte offset of its element of a
// source. All tiles have the same shape but for their length, so one table serves them all.
#pragma once

#include "../common/cast.h"
#include "../common/rows.h"
#include "tiling.h"

namespace ms_ops {
namespace affine {

// Works in floats, which hold a tile's indices exactly: no chip divides vectors of integers.
class TableWriter {
 public:
  __aicore__ inline TableWriter(const LocalTensor<float>& spare, const LocalTensor<float>& other_spare,
                                uint32_t count)
      : position_(spare), index_(other_spare), count_(count) {}

  __aicore__ inline void Write(const LocalTensor<float>& table, const Tiling& tiling, int source,
                               const Tile& tile) {
    CountUp();
    AscendC::Duplicate(table, 0.0f, count_);
    int64_t below = tile.length;  // How many values one index of the axis spans.
    // Tiles of one row skip the row axis. That also lets them differ in length.
    for (int a = tiling.row_axis + (tiling.tile_rows == 1); a <= tiling.last_axis; ++a) {
      const Axis& axis = tiling.axes[a];
      const bool last = a == tiling.last_axis;
      if (a > tiling.row_axis) below = last ? 1 : below / axis.extent;
      if (axis.stride[source] != 0 && axis.group < axis.extent) {
        // A tile crosses at most one end of a group that is longer than the table, so shorten the group to
        // fit.
        const int64_t group = Smaller(axis.group, count_);
        const int64_t phase = last ? group - Smaller(group, axis.group - tile.phase) : 0;
        Divide(phase, Smaller(below * group, count_));
        AddIndexTimes(table, axis.stride[source] * static_cast<int64_t>(sizeof(float)));
      }
      if (!last) {
        Divide(0, below);
        AddIndexTimes(position_, -below);
      }
    }
    VectorBarrier();
    AscendC::Cast(table.ReinterpretCast<int32_t>(), table, RoundMode::CAST_RINT, count_);
  }

 private:
  // position = 0, 1, 2, ... CreateVecIndex would take a call for every 64.
  __aicore__ inline void CountUp() {
    constexpr int32_t kSeeds = kPerBlock<float>;
    Sync<HardEvent::V_S>();
    for (int32_t i = 0; i < kSeeds; ++i) position_.SetValue(i, static_cast<float>(i));
    Sync<HardEvent::S_V>();
    for (int32_t done = kSeeds; done < count_; done *= 2) {
      AscendC::Adds(position_[done], position_, static_cast<float>(done), Smaller(done, count_ - done));
      VectorBarrier();
    }
  }

  // index = (position + phase) / divisor, rounded down. Adding 0.5 keeps a rounding error from
  // crossing a whole number.
  __aicore__ inline void Divide(int32_t phase, int32_t divisor) {
    const LocalTensor<int32_t> whole = index_.ReinterpretCast<int32_t>();
    VectorBarrier();
    AscendC::Adds(index_, position_, static_cast<float>(phase) + 0.5f, count_);
    VectorBarrier();
    AscendC::Muls(index_, index_, 1.0f / static_cast<float>(divisor), count_);
    VectorBarrier();
    AscendC::Cast(whole, index_, RoundMode::CAST_FLOOR, count_);
    VectorBarrier();
    Widened(whole, index_, count_);
  }

  __aicore__ inline void AddIndexTimes(const LocalTensor<float>& sum, int32_t factor) {
    VectorBarrier();
    AscendC::Axpy(sum, index_, static_cast<float>(factor), count_);
  }

  LocalTensor<float> position_, index_;
  int32_t count_;
};

}  // namespace affine
}  // namespace ms_ops
