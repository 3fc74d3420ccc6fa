// On the vector cores: turns the cube core's sums into y. Each takes its own share of a tile's channels.
#pragma once

#include "stager.h"
#include "writer.h"

namespace ms_ops {
namespace quant_matmul {

class Finisher {
 public:
  __aicore__ inline Finisher(const Tiling& tiling, ScaleReader& scales, const Stager& stager)
      : tiling_(tiling), scales_(scales), stager_(stager), writer_(tiling) {}

  __aicore__ inline void Init(TPipe& pipe, Arrivals& arrivals, const Addresses& gm) {
    pitch_ = SharePitch(tiling_);
    plane_ = PlaneSums(tiling_);
    writer_.Init(pipe, arrivals, gm);
    slots_.Init(gm.workspace + tiling_.sums_at, AscendC::GetBlockNum() * kSumSlots * SlotSums(tiling_));
    pipe.InitBuffer(queue_, kDoubleBuffer, tiling_.digits * plane_ * sizeof(int32_t));
    if (tiling_.ones > 0) shifts_ = Reserve<float>(pipe, plane_);
    if (tiling_.runs > tiling_.batch_runs) totals_ = Reserve<float>(pipe, tiling_.part_tokens * pitch_);
  }

  __aicore__ inline void AddBatch(const Tile& tile, const Range& runs) {
    const Share share = OwnShare(tiling_, tile);
    const bool is_last = runs.end == tiling_.runs;
    if (share.count > 0) {
      if (is_last) writer_.ReadBias(share);
      if (tiling_.operand != Operand::kHalf) scales_.Read(share, runs.begin, runs.Size());
    }
    Await(News::kSumsReady);
    for (uint32_t token = 0; token < tile.tokens && share.count > 0; token += tiling_.part_tokens) {
      const Part part = PartAt(tiling_, tile, share, token);
      const Extents extents = {static_cast<uint32_t>(runs.Size()), part.tokens, part.channels};
      if (is_last) writer_.FetchFactors(part);
      LocalTensor<int32_t> sums = Load(share, token, extents);
      const LocalTensor<float> values = sums.ReinterpretCast<float>();
      if (tiling_.operand != Operand::kHalf) JoinDigits(sums, extents);
      Scale(values, tiling_.operand == Operand::kHalf ? stager_.Factors(tile) : scales_.scales, extents);
      const uint32_t count = part.tokens * pitch_;
      Fold<false>(values, extents.sets, count);
      if (tiling_.runs > tiling_.batch_runs) {
        if (runs.begin == 0) CopyAsFloats(totals_, values, count);
        if (runs.begin > 0) AscendC::Add(totals_, totals_, values, count);
        VectorBarrier();
      }
      if (is_last) writer_.Write(part, tiling_.runs > tiling_.batch_runs ? totals_ : values);
      queue_.FreeTensor(sums);
    }
    Post<PIPE_MTE2>(News::kSumsTaken);
    ++batches_;
  }

 private:
  // As [digit][run][token][column]. The last block of a row holds the sum of x, if there are offsets.
  __aicore__ inline LocalTensor<int32_t> Load(const Share& share, uint32_t token, const Extents& extents) {
    const LocalTensor<int32_t> sums = queue_.AllocTensor<int32_t>();
    const int64_t columns = TileColumns(tiling_), stride = tiling_.digits * columns;
    const uint32_t rows = extents.sets * extents.rows;
    int64_t at = SlotOf(tiling_, AscendC::GetBlockIdx() / kVectorCores, batches_) + token * stride;
    for (uint32_t digit = 0; digit < tiling_.digits; ++digit, at += columns) {
      slots_.Load(sums[digit * plane_], at + share.first,
                  Rows{rows, PitchOf<int32_t>(share.count), stride, pitch_});
      if (tiling_.ones == 0) continue;
      slots_.Load(sums[digit * plane_ + tiling_.share_channels], at + tiling_.tile_channels,
                  Rows{rows, kBlockFloats, stride, pitch_});
    }
    queue_.EnQue(sums);
    return queue_.DeQue<int32_t>();
  }

  // Leaves each run's whole sum in the first plane, as a float.
  __aicore__ inline void JoinDigits(const LocalTensor<int32_t>& sums, const Extents& extents) {
    const uint32_t run = extents.rows * pitch_, count = extents.sets * run;
    const LocalTensor<float> values = sums.ReinterpretCast<float>();
    if (tiling_.digits_fit) JoinPlanes(sums, count);
    Widened(sums, values, tiling_.digits_fit ? count : (tiling_.digits - 1) * plane_ + count);
    VectorBarrier();
    if (!tiling_.digits_fit) JoinPlanes(values, count);
    if (tiling_.runs == 1 || tiling_.run_bytes >= kBlockBytes) return;
    // The second run of a block summed the first too. Such sums are under 2^24, so this is exact.
    for (uint32_t at = run; at < count; at += 2 * run)
      AscendC::Sub(values[at], values[at], values[at - run], run);
    VectorBarrier();
  }

  template <typename T>
  __aicore__ inline void JoinPlanes(const LocalTensor<T>& sums, uint32_t count) {
    const T base = tiling_.operand == Operand::kInt4 ? 16 : 256;
    for (uint32_t digit = tiling_.digits - 1; digit > 0; --digit) {
      const LocalTensor<T> high = sums[digit * plane_], low = sums[(digit - 1) * plane_];
      AscendC::Muls(high, high, base, count);
      VectorBarrier();
      AscendC::Add(low, low, high, count);
      VectorBarrier();
    }
  }

  // An offset is the same throughout its group, so it multiplies the group's sum of x.
  __aicore__ inline void Scale(const LocalTensor<float>& values, const LocalTensor<float>& scales,
                               const Extents& extents) {
    const uint32_t run = extents.rows * pitch_;
    const Matrices sums = {values, run, pitch_, false};
    if (tiling_.ones > 0) {
      Apply<Step::kMultiply>({shifts_, run, pitch_, false}, {scales_.offsets, pitch_, 0, false},
                             {values[tiling_.share_channels], run, pitch_, true}, extents);
      AscendC::Add(values, values, shifts_, extents.sets * run);
      VectorBarrier();
    }
    Apply<Step::kMultiply>(sums, sums, {scales, pitch_, 0, false}, extents);
  }

  const Tiling& tiling_;
  ScaleReader& scales_;
  const Stager& stager_;
  Writer writer_;
  uint32_t pitch_, plane_;
  int64_t batches_ = 0;
  Input<int32_t> slots_;
  TQue<TPosition::VECIN, 1> queue_;
  LocalTensor<float> shifts_, totals_;
};

}  // namespace quant_matmul
}  // namespace ms_ops
