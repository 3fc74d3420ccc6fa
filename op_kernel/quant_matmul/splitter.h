// The first stage, on all vector cores: turns the rows of x into the cube unit's operands, in the workspace.
#pragma once

#include "../common/float_input.h"
#include "operands.h"
#include "tiles.h"

namespace ms_ops {
namespace quant_matmul {

class Splitter {
 public:
  __aicore__ inline Splitter(TPipe& pipe, const Addresses& gm, const Tiling& tiling, const GroupIndex& groups)
      : tiling_(tiling), groups_(groups) {
    pipe.InitBuffer(arrivals_, kArrivals, kChunk * sizeof(float));
    x_.Init(arrivals_, gm.x, tiling.rows * tiling.depth, tiling.x_type);
    smooth_scales_.Init(arrivals_, gm.smooth_scales, tiling.experts * tiling.depth,
                        tiling.has_smooth ? ValueType::kFloat32 : ValueType::kNone);
    workspace_.Init(pipe, gm.workspace, kChunk * sizeof(half));
    values_ = Reserve<float>(pipe, kChunk);
    spare_ = Reserve<float>(pipe, kChunk);
    halves_ = Reserve<half>(pipe, kChunk);
    peak_ = Reserve<float>(pipe, kBlockFloats);
  }

  __aicore__ inline void Run() {
    if (AscendC::GetBlockIdx() >= tiling_.items.parts) return;
    const Range items = ShareOf(tiling_.items, AscendC::GetBlockIdx());
    for (int64_t item = items.begin; item < items.end; ++item) {
      const int64_t row = item / tiling_.pieces.parts;
      const Range piece = ShareOf(tiling_.pieces, item % tiling_.pieces.parts);
      const bool is_float = tiling_.x_type != ValueType::kInt8;
      const float factor = is_float ? FactorFor(PeakOf(row)) : 1;
      if (is_float && piece.begin == 0) WriteFactor(row, factor);
      for (int64_t column = piece.begin; column < piece.end; column += kChunk) {
        const uint32_t count = Smaller(kChunk, piece.end - column);
        if (!is_float || count != tiling_.depth) Read(row, column, count);  // Or measuring left it there.
        Scale(factor, count);
        const int64_t lines = tiling_.x_at + row * tiling_.digits * tiling_.terms * tiling_.pitch;
        if (tiling_.operand == Operand::kHalf) {
          WriteTerms(lines + column * sizeof(half), count);
        } else {
          WriteDigits(lines + (tiling_.operand == Operand::kInt4 ? column / 2 : column), count);
        }
      }
    }
  }

 private:
  static constexpr int32_t kExponentBits = 0x7F800000, kExponentUnit = 1 << 23;

  union Bits {
    int32_t bits;
    float value;
  };

  __aicore__ inline void Read(int64_t row, int64_t column, uint32_t count) {
    x_.Fetch(row * tiling_.depth + column, count);
    x_.Take(values_, count, halves_);
    if (smooth_scales_.IsGiven()) {
      smooth_scales_.Fetch(groups_.Find(row).expert * tiling_.depth + column, count);
      smooth_scales_.Take(spare_, count);
      VectorBarrier();
      AscendC::Mul(values_, values_, spare_, count);
    }
    VectorBarrier();
  }

  // The bits of the largest magnitude. Those of a NaN are the largest of all.
  __aicore__ inline int32_t PeakOf(int64_t row) {
    int32_t peak = 0;
    for (int64_t column = 0; column < tiling_.depth; column += kChunk) {
      const uint32_t count = Smaller(kChunk, tiling_.depth - column);
      Read(row, column, count);
      AscendC::Abs(spare_, values_, count);
      VectorBarrier();
      AscendC::ReduceMax(peak_, spare_, halves_.ReinterpretCast<float>(), count);
      Sync<HardEvent::V_S>();
      peak = Larger(peak, peak_.ReinterpretCast<int32_t>().GetValue(0) & 0x7FFFFFFF);
      Sync<HardEvent::S_V>();
    }
    return peak;
  }

  // What one unit of the row's operands is worth. It is not finite if the row is not.
  __aicore__ inline float FactorFor(int32_t peak) const {
    Bits factor = {peak};
    if (peak >= kExponentBits) return factor.value;
    if (tiling_.has_smooth) {
      factor.value /= 127.0f;
    } else {
      // A power of two keeps 16-bit values exact. This one brings the peak as near as it can to 0x7777, the
      // most that four int4 digits hold. Adding the rest of the mantissa carries if the peak's is larger.
      constexpr int32_t kRoomInMantissa = kExponentUnit - 1 - ((0x7777 - 0x4000) << 9);
      factor.bits = (peak - 14 * kExponentUnit + kRoomInMantissa) & ~(kExponentUnit - 1);
    }
    factor.bits = Larger(factor.bits, kExponentUnit);
    return factor.value;
  }

  __aicore__ inline void WriteFactor(int64_t row, float factor) {
    const LocalTensor<uint8_t> block = workspace_.Take();
    AscendC::Duplicate(block.ReinterpretCast<float>(), factor, kBlockFloats);
    workspace_.Send(tiling_.factors_at + row * kBlockBytes, block, static_cast<uint32_t>(kBlockBytes));
  }

  // The cube unit may fault on a NaN, so such a row becomes zeros. Its factor makes y NaN.
  __aicore__ inline void Scale(float factor, uint32_t count) {
    Bits known;
    known.value = factor;
    if (known.bits >= kExponentBits) {
      AscendC::Duplicate(values_, 0.0f, count);
    } else {
      AscendC::Muls(values_, values_, 1.0f / factor, count);
    }
    VectorBarrier();
    if (tiling_.operand == Operand::kHalf && !tiling_.has_smooth) return;
    RoundToWhole(values_, count);
    VectorBarrier();
  }

  // The lowest first. Each lies between -base / 2 and base / 2 - 1.
  __aicore__ inline void WriteDigits(int64_t at, uint32_t count) {
    const float base = tiling_.operand == Operand::kInt4 ? 16 : 256;
    for (uint32_t digit = 0; digit < tiling_.digits; ++digit, at += tiling_.pitch) {
      const LocalTensor<float>& rest = digit % 2 == 0 ? values_ : spare_;
      const LocalTensor<float>& higher = digit % 2 == 0 ? spare_ : values_;
      if (digit + 1 < tiling_.digits) {
        AscendC::Adds(higher, rest, 0.5f, count);
        VectorBarrier();
        AscendC::Muls(higher, higher, 1.0f / base, count);
        VectorBarrier();
        RoundToWhole(higher, count);
        VectorBarrier();
        AscendC::Axpy(rest, higher, -base, count);
        VectorBarrier();
      }
      Narrow(halves_, rest, count);
      VectorBarrier();
      const LocalTensor<uint8_t> codes = workspace_.Take();
      HalvesToCodes(codes, halves_, tiling_.operand, count);
      workspace_.Send(at, codes, StoredBytes(tiling_.operand, count));
      VectorBarrier();
    }
  }

  // x for the weights, x for their remainder, and the remainder of x.
  __aicore__ inline void WriteTerms(int64_t at, uint32_t count) {
    Narrow(halves_, values_, count);
    VectorBarrier();
    for (uint32_t term = 0; term < tiling_.terms; ++term, at += tiling_.pitch) {
      const LocalTensor<uint8_t> line = workspace_.Take();
      if (term < 2) {
        const half gain = static_cast<half>(term == 0 ? 1.0f : 1.0f / kRemainderGain);
        AscendC::Muls(line.ReinterpretCast<half>(), halves_, gain, count);
      } else {
        KeepRemainder(values_, halves_, spare_, count);
        VectorBarrier();
        Narrow(line.ReinterpretCast<half>(), values_, count);
      }
      workspace_.Send(at, line, StoredBytes(Operand::kHalf, count));
    }
    VectorBarrier();
  }

  const Tiling& tiling_;
  GroupIndex groups_;
  Arrivals arrivals_;
  FloatInput x_, smooth_scales_;
  OutputQueue<uint8_t> workspace_;
  LocalTensor<float> values_, spare_, peak_;
  LocalTensor<half> halves_;
};

}  // namespace quant_matmul
}  // namespace ms_ops
