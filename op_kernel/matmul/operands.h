// How the operands of a product reach the cube unit: from global memory to L1, and from there to L0.
#pragma once

#include "../common/copy.h"
#include "../common/slots.h"
#include "sizes.h"

namespace ms_ops {

// Copies lines from global memory to L1, as [block of 32 bytes][`height` lines].
class LineCopier {
 public:
#if MS_OPS_IS_310P
  // 310P has no such copy for bytes, so they go through UB.
  __aicore__ inline void Init(TPipe& pipe) { bounce_.Init(pipe, kDoubleBuffer, kBounceBytes); }
  __aicore__ inline void Finish(TPipe& pipe) { bounce_.Finish(pipe); }

  __aicore__ inline void Copy(const LocalTensor<int8_t>& to, uint32_t height, const Input<int8_t>& from,
                              int64_t at, uint32_t lines, uint32_t bytes, int64_t stride) {
    const uint32_t pitch = PitchOf<int8_t>(bytes), blocks = pitch / kBlockBytes, most = kBounceBytes / pitch;
    for (uint32_t line = 0; line < lines; line += most) {
      const uint16_t count = Smaller(most, lines - line);
      from.Load(bounce_.At(bounce_.BeginFill()), at + line * stride, Rows{count, bytes, stride, pitch});
      bounce_.EndFill();
      const LocalTensor<int8_t> landed = bounce_.At(bounce_.BeginUse());
      const AscendC::DataCopyParams column(count, 1, blocks - 1, 0);
      for (uint32_t block = 0; block < blocks; ++block) {
        AscendC::DataCopy(to[(block * height + line) * kBlockBytes], landed[block * kBlockBytes], column);
      }
      bounce_.EndUse();
    }
  }

 private:
  Slots<TPosition::VECCALC, HardEvent::MTE2_MTE3, HardEvent::MTE3_MTE2> bounce_;
#else
  __aicore__ inline void Init(TPipe&) {}
  __aicore__ inline void Finish(TPipe&) {}

  __aicore__ inline void Copy(const LocalTensor<int8_t>& to, uint32_t height, const Input<int8_t>& from,
                              int64_t at, uint32_t lines, uint32_t bytes, int64_t stride) {
    constexpr int64_t kLongestStride = 0xFFFF;
    const uint32_t most = stride <= kLongestStride ? lines : 1;
    const AscendC::Nd2NzParams params(1, most, bytes, 0, Smaller(stride, kLongestStride), height, 1, 0);
    for (uint32_t line = 0; line < lines; line += most) {
      AscendC::DataCopy(to[line * kBlockBytes].ReinterpretCast<uint8_t>(), from.From(at + line * stride),
                        params);
    }
  }
#endif
};

__aicore__ inline void LoadFractals(const LocalTensor<int8_t>& to, const LocalTensor<int8_t>& from,
                                    uint32_t count, uint32_t to_step, uint32_t from_step) {
  AscendC::LoadData2DParams params;
  params.repeatTimes = count;
  params.srcStride = from_step;
  params.dstGap = to_step - 1;
  AscendC::LoadData(to, from, params);
}

// From L1 to L0B. The operand is `blocks` columns of `fractals` each.
__aicore__ inline void LoadAsItLies(const LocalTensor<int8_t>& to, const LocalTensor<int8_t>& from,
                                    uint32_t fractals, uint32_t blocks) {
#if MS_OPS_HAS_REGISTERS
  AscendC::LoadData2DParamsV2 params;
  params.mStep = fractals;
  params.kStep = blocks;
  params.srcStride = fractals;
  params.dstStride = fractals;
  AscendC::LoadData(to, from, params);
#else
  LoadFractals(to, from, fractals * blocks, 1, 1);
#endif
}

// From L1 to L0A, which before 950 holds its fractals row by row.
__aicore__ inline void LoadLeft(const LocalTensor<int8_t>& to, const LocalTensor<int8_t>& from,
                                uint32_t fractals, uint32_t blocks) {
  if (MS_OPS_HAS_REGISTERS) return LoadAsItLies(to, from, fractals, blocks);
  for (uint32_t i = 0; i < Smaller(fractals, blocks); ++i) {
    if (fractals <= blocks) {
      LoadFractals(to[i * blocks * kFractalBytes], from[i * kFractalBytes], blocks, 1, fractals);
    } else {
      LoadFractals(to[i * kFractalBytes], from[i * fractals * kFractalBytes], fractals, blocks, 1);
    }
  }
}

// Goes before a product that adds to the sums of the one before it.
__aicore__ inline void AwaitEarlierProduct(const AscendC::MmadParams& params) {
  constexpr int64_t kLeastOrdered = 10;  // The pipe itself waits for a product of this many fractals.
  if (!params.cmatrixInitVal && params.m / kSide * (params.n / kSide) < kLeastOrdered)
    AscendC::PipeBarrier<PIPE_M>();
}

template <typename T, typename Sum>
__aicore__ inline void Multiply(const LocalTensor<Sum>& sums, const LocalTensor<int8_t>& left,
                                const LocalTensor<int8_t>& right, const AscendC::MmadParams& params) {
  AscendC::Mmad(sums, left.ReinterpretCast<T>(), right.ReinterpretCast<T>(), params);
}

}  // namespace ms_ops
