// On the vector cores: writes a job's weights to a panel in the workspace, in a type that the cube unit
// takes. That is halves, or int8 for the int4 codes on 310P and 950.
#pragma once

#include "../common/matrices.h"
#include "../common/widen_codes.h"
#include "handover.h"
#include "operands.h"
#include "scales.h"

namespace ms_ops {
namespace quant_matmul {

class Stager {
 public:
  __aicore__ inline Stager(const Tiling& tiling, ScaleReader& scales) : tiling_(tiling), scales_(scales) {}

  __aicore__ inline void Init(TPipe& pipe, Arrivals& arrivals, const Addresses& gm) {
    const int64_t channels = tiling_.experts * tiling_.channels.total;
    weight_.Init(pipe, gm.weight, channels * CodeBytes(tiling_.depth), kChunk, tiling_.bypass_l2);
    workspace_.Init(pipe, gm.workspace, kChunk * sizeof(half));
    halves_ = Reserve<half>(pipe, kChunk);
    spare_ = Reserve<float>(pipe, kChunk);
    if (tiling_.operand != Operand::kHalf) return;
    scale_.Init(arrivals, gm.scale, channels * tiling_.groups, tiling_.scale_type);
    offset_.Init(arrivals, gm.offset, channels * tiling_.groups, tiling_.offset_type);
    values_ = Reserve<float>(pipe, kChunk);
    by_group_ = Reserve<float>(pipe, ChunkScales(tiling_));
    places_ = Reserve<uint32_t>(pipe, kChunk / tiling_.span);
    factors_ = Reserve<float>(pipe, kDoubleBuffer * tiling_.share_channels);
  }

  // What one unit of each channel's halves is worth.
  __aicore__ inline LocalTensor<float> Factors(const Tile& tile) const {
    return factors_[tile.panel * tiling_.share_channels];
  }

  __aicore__ inline void Stage(const Tile& tile) {
    const Share share = OwnShare(tiling_, tile);
    const bool expands = tiling_.operand == Operand::kHalf;
    if (expands && share.count > 0) FindFactors(Factors(tile), share);
    const int64_t stride = WeightPlanes(tiling_) * tiling_.pitch;
    const int64_t panel =
        PanelOf(tiling_, AscendC::GetBlockIdx() / kVectorCores, tile) + share.first * stride;
    const uint32_t pitch = tiling_.chunk_columns, most_rows = kChunk / pitch,
                   size = expands ? sizeof(half) : 1;
    for (int64_t column = 0; column < tiling_.depth; column += pitch) {
      for (uint32_t row = 0; row < share.count; row += most_rows) {
        const Chunk chunk = {share.row + row, column,
                             static_cast<uint32_t>(Smaller(most_rows, share.count - row)),
                             static_cast<uint32_t>(Smaller(pitch, tiling_.depth - column))};
        const Rows lines = {chunk.rows, StoredBytes(tiling_.operand, chunk.columns), stride, pitch * size};
        const int64_t at = panel + row * stride + column * size;
        ReadCodes(chunk);
        if (expands) {
          Expand(chunk, Factors(tile)[row / kBlockFloats * kBlockFloats], row % kBlockFloats);
          WriteHalves(at, lines, chunk.rows * pitch);
        } else {
          const LocalTensor<uint8_t> codes = workspace_.Take();
          HalvesToCodes(codes, halves_, Operand::kInt8, chunk.rows * pitch);
          workspace_.Send(at, codes, lines);
        }
        VectorBarrier();
      }
    }
    Post<PIPE_MTE3>(News::kPanelReady);
  }

 private:
  struct Chunk {
    int64_t row, column;
    uint32_t rows, columns;
  };

  __aicore__ inline int64_t CodeBytes(int64_t values) const { return tiling_.is_int4 ? values / 2 : values; }

  // They bring the largest value that a channel's scales allow to 2^15.
  __aicore__ inline void FindFactors(const LocalTensor<float>& factors, const Share& share) {
    const float largest_code = tiling_.is_int4 ? 8 : 128;
    const LocalTensor<float>& bounds = scales_.scales;
    Sync<HardEvent::S_V>();
    AscendC::Duplicate(factors, kLeastNormal, share.count);
    for (int64_t group = 0; group < tiling_.groups; group += tiling_.batch_groups) {
      const uint32_t groups = Smaller(tiling_.batch_groups, tiling_.groups - group);
      const uint32_t count = groups * SharePitch(tiling_);
      scales_.Read(share, group, groups);
      AscendC::Abs(bounds, bounds, count);
      if (scales_.HasOffsets()) {
        AscendC::Abs(scales_.offsets, scales_.offsets, count);
        VectorBarrier();
        AscendC::Adds(scales_.offsets, scales_.offsets, largest_code, count);
        VectorBarrier();
        AscendC::Mul(bounds, bounds, scales_.offsets, count);
      }
      VectorBarrier();
      Fold<true>(bounds, groups, SharePitch(tiling_));
      AscendC::Muls(bounds, bounds, (scales_.HasOffsets() ? 1 : largest_code) / 32768, share.count);
      VectorBarrier();
      AscendC::Max(factors, factors, bounds, share.count);
    }
    Sync<HardEvent::V_S>();
  }

  __aicore__ inline void ReadCodes(const Chunk& chunk) {
    const uint32_t pitch = tiling_.chunk_columns;
    weight_.Fetch(CodeBytes(chunk.row * tiling_.depth + chunk.column),
                  Rows{chunk.rows, static_cast<uint32_t>(CodeBytes(chunk.columns)), CodeBytes(tiling_.depth),
                       static_cast<uint32_t>(CodeBytes(pitch))});
    LocalTensor<int8_t> codes = weight_.Take();
    if (tiling_.is_int4) {
      NibblesToHalves(halves_, codes.ReinterpretCast<int4b_t>(), spare_, chunk.rows * pitch);
    } else {
      AscendC::Cast(halves_, codes, RoundMode::CAST_NONE, chunk.rows * pitch);
    }
    weight_.Release(codes);
    VectorBarrier();
  }

  // The chunk's factors start at factors[first].
  __aicore__ inline void Expand(const Chunk& chunk, const LocalTensor<float>& factors, uint32_t first) {
    FindPlaces(chunk.column % tiling_.group_size);
    Widened(halves_, values_, chunk.rows * tiling_.chunk_columns);
    if (offset_.IsGiven()) {
      ReadByGroup(offset_, chunk);
      ApplyByGroup<Step::kAdd>(chunk);
    }
    ReadByGroup(scale_, chunk);
    for (uint32_t row = 0; row < chunk.rows; ++row) {
      const LocalTensor<float> scales = by_group_[row * tiling_.chunk_groups];
      AscendC::Muls(scales, scales, 1.0f / factors.GetValue(first + row), tiling_.chunk_groups);
    }
    VectorBarrier();
    ApplyByGroup<Step::kMultiply>(chunk);
  }

  // Where each span's scale is, for a chunk that starts `phase` values into a group.
  __aicore__ inline void FindPlaces(int64_t phase) {
    if (phase == phase_) return;
    phase_ = phase;
    const uint32_t spans = tiling_.chunk_columns / tiling_.span, rows = kChunk / tiling_.chunk_columns;
    Sync<HardEvent::V_S>();
    for (uint32_t i = 0; i < spans; ++i) {
      const uint32_t group = (phase + i * tiling_.span) / tiling_.group_size;
      for (uint32_t row = 0; row < rows; ++row) {
        places_.SetValue(row * spans + i, (row * tiling_.chunk_groups + group) * sizeof(float));
      }
    }
    Sync<HardEvent::S_V>();
  }

  __aicore__ inline void ReadByGroup(FloatInput& input, const Chunk& chunk) {
    const int64_t first = chunk.column / tiling_.group_size;
    const uint32_t groups = CeilDiv(chunk.column + chunk.columns, tiling_.group_size) - first;
    input.Fetch(chunk.row * tiling_.groups + first,
                {chunk.rows, groups, tiling_.groups, tiling_.chunk_groups});
    input.Take(by_group_, chunk.rows * tiling_.chunk_groups);
    VectorBarrier();
  }

  template <Step kStep>
  __aicore__ inline void ApplyByGroup(const Chunk& chunk) {
    const uint32_t count = chunk.rows * tiling_.chunk_columns, spans = count / tiling_.span;
    const LocalTensor<float> by_span = tiling_.span == 1 ? spare_ : halves_.ReinterpretCast<float>();
    AscendC::Gather(by_span, by_group_, places_, 0, spans);
    VectorBarrier();
    if (tiling_.span > 1) Spread(spare_, by_span, spans);
    const bool is_spread = tiling_.span > kBlockFloats;
    const uint32_t width = is_spread ? tiling_.span : kLanes;
    const Matrices values = {values_, 0, width, false};
    const Matrices operand = {spare_, 0, is_spread ? static_cast<uint32_t>(kBlockFloats) : width, is_spread};
    Apply<kStep>(values, values, operand, {1, count / width, width});
  }

  __aicore__ inline void WriteHalves(int64_t at, const Rows& lines, uint32_t count) {
    for (int64_t plane = 0; plane < WeightPlanes(tiling_); ++plane, at += tiling_.pitch) {
      const LocalTensor<uint8_t> tile = workspace_.Take();
      Narrow(tile.ReinterpretCast<half>(), values_, count);
      if (plane + 1 < WeightPlanes(tiling_)) {
        VectorBarrier();
        KeepRemainder(values_, tile.ReinterpretCast<half>(), spare_, count);
        VectorBarrier();
        AscendC::Muls(values_, values_, kRemainderGain, count);
        VectorBarrier();
      }
      workspace_.Send(at, tile, lines);
    }
  }

  const Tiling& tiling_;
  ScaleReader& scales_;
  InputQueue<int8_t> weight_;
  FloatInput scale_, offset_;
  OutputQueue<uint8_t> workspace_;
  LocalTensor<half> halves_;
  LocalTensor<float> values_, spare_, by_group_, factors_;
  LocalTensor<uint32_t> places_;  // In bytes.
  int64_t phase_ = -1;
};

}  // namespace quant_matmul
}  // namespace ms_ops
