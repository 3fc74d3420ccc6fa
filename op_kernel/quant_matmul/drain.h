// On the cube core: holds sums in L0C, and copies them to the workspace row by row. They move as bits.
#pragma once

#include "../common/slots.h"
#include "tiles.h"

namespace ms_ops {
namespace quant_matmul {

class Drain {
 public:
  __aicore__ inline void Init(TPipe& pipe, GM_ADDR workspace, const Tiling& tiling) {
    pitch_ = TileColumns(tiling);
    to_.SetGlobalBuffer(reinterpret_cast<__gm__ int32_t*>(workspace + tiling.sums_at));
    sums_.Init(pipe, tiling.sum_buffers, TileRows(tiling) * pitch_ * sizeof(int32_t));
#if MS_OPS_IS_310P
    bounce_.Init(pipe, kDoubleBuffer, kBounceBytes);
#endif
  }

  __aicore__ inline LocalTensor<int32_t> Take() {
    return sums_.At(sums_.BeginFill()).ReinterpretCast<int32_t>();
  }

  __aicore__ inline void Send(int64_t at, uint32_t rows, uint32_t columns) {
    sums_.EndFill();
    Copy(to_[at], sums_.At(sums_.BeginUse()).ReinterpretCast<int32_t>(), rows, columns);
    sums_.EndUse();
  }

  __aicore__ inline void Finish(TPipe& pipe) {
    sums_.Finish(pipe);
#if MS_OPS_IS_310P
    bounce_.Finish(pipe);
#endif
  }

 private:
#if MS_OPS_IS_310P
  // Through UB, a strip of 16 columns at a time.
  __aicore__ inline void Copy(const GlobalTensor<int32_t>& to, const LocalTensor<int32_t>& sums,
                              uint32_t rows, uint32_t columns) {
    constexpr uint16_t kStripBlocks = kSide / kBlockFloats;
    const uint16_t fractals = CeilDiv(rows, kSide);
    AscendC::DataCopyEnhancedParams as_matrix;
    as_matrix.blockMode = AscendC::BlockMode::BLOCK_MODE_MATRIX;
    for (uint32_t column = 0; column < columns; column += kSide) {
      AscendC::DataCopy(bounce_.At(bounce_.BeginFill()).ReinterpretCast<int32_t>(),
                        sums[column * fractals * kSide], AscendC::DataCopyParams(1, fractals, 0, 0),
                        as_matrix);
      bounce_.EndFill();
      AscendC::DataCopy(to[column], bounce_.At(bounce_.BeginUse()).ReinterpretCast<int32_t>(),
                        AscendC::DataCopyParams(rows, kStripBlocks, 0, pitch_ / kBlockFloats - kStripBlocks));
      bounce_.EndUse();
    }
  }

  Slots<TPosition::CO1, HardEvent::M_V, HardEvent::V_M> sums_;
  Slots<TPosition::VECCALC, HardEvent::V_MTE3, HardEvent::MTE3_V> bounce_;
#else
  __aicore__ inline void Copy(const GlobalTensor<int32_t>& to, const LocalTensor<int32_t>& sums,
                              uint32_t rows, uint32_t columns) {
    AscendC::Fixpipe(to, sums,
                     AscendC::FixpipeParamsV220(columns, rows, RoundUp(rows, kSide), pitch_, false));
  }

  Slots<TPosition::CO1, HardEvent::M_FIX, HardEvent::FIX_M> sums_;
#endif
  uint32_t pitch_;
  GlobalTensor<int32_t> to_;
};

}  // namespace quant_matmul
}  // namespace ms_ops
