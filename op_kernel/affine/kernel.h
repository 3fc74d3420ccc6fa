// The kernel of anti_quant and dequantize: streams the tiles of tiling.h through Apply(), double-buffered,
// with the loads one tile ahead.
//
// By the timing model it keeps up with memory, except where each tile gathers terms of its own: a gather
// yields only 5 values a cycle on 910B, and the kernel then runs at about a third of that speed. The plan
// gathers for short rows, tiny planes, and groups along a row that do not begin where Apply() can. Terms that
// are gathered once for many tiles, such as those of three colour channels, cost nothing.
#pragma once

#include "../common/buffers.h"
#include "../common/float_mode.h"
#include "apply.h"
#include "terms.h"

namespace ms_ops {
namespace affine {

struct Addresses {
  GM_ADDR x;
  GM_ADDR first_source;
  GM_ADDR second_source;
  GM_ADDR y;
};

template <typename Out, typename Code, typename Source, typename Formula>
class Kernel {
 public:
  __aicore__ inline Kernel(TPipe& pipe, const Tiling& tiling, Spread spread, const Formula& formula,
                           const Addresses& addresses)
      : tiling_(tiling),
        row_length_(tiling.depth * tiling.axes[tiling.last_axis].extent),
        terms_(tiling, spread, formula) {
    x_.Init(pipe, addresses.x, Bytes(tiling.rows * row_length_), Bytes(tiling.value_capacity),
            tiling.bypass_l2);
    y_.Init(pipe, addresses.y, tiling.value_capacity);
    if constexpr (!MS_OPS_HAS_REGISTERS) {
      scratch_.values =
          Reserve<float>(pipe, kIs<Out, float> ? tiling.value_capacity / 2 : tiling.value_capacity);
      const uint32_t blocks = spread == Spread::kAlongRows ? tiling.term_capacity : kLeastTermBlocks;
      scratch_.blocks = Reserve<float>(pipe, formula.TermCount() * blocks * kPerBlock<float>);
    }
    terms_.Init(pipe, addresses.first_source, addresses.second_source);
  }

  __aicore__ inline void Run() {
    const NonSaturatingScope mode;
    Walk walk(tiling_, AscendC::GetBlockIdx());
    if (walk.Done()) return;
    Tile tile = Fetch(walk);
    while (!walk.Done()) {
      const Tile next = Fetch(walk);
      Convert(tile);
      tile = next;
    }
    Convert(tile);
  }

 private:
  // x travels as bytes, whatever holds it.
  __aicore__ static inline int64_t Bytes(int64_t values) { return values * kCodeBits<Code> / 8; }

  __aicore__ inline Tile Fetch(Walk& walk) {
    const Tile tile = walk.Next();
    terms_.Fetch(tile);
    x_.Fetch(Bytes(tile.offset), Rows{tile.rows, static_cast<uint32_t>(Bytes(tile.length)),
                                      Bytes(row_length_), static_cast<uint32_t>(Bytes(tile.pitch))});
    return tile;
  }

  __aicore__ inline void Convert(const Tile& tile) {
    VectorBarrier();  // The tile before may still be using the terms and the scratch.
    const Terms& terms = terms_.Take(tile);
    LocalTensor<uint8_t> bytes = x_.Take();
    const LocalTensor<Code> x = bytes.template ReinterpretCast<Code>();
    const LocalTensor<Out> y = y_.Take();
    if constexpr (!MS_OPS_HAS_REGISTERS && sizeof(Code) > sizeof(Out)) FillPadding(x, tile);
    Apply(y, x, terms, terms_.GridOf(tile), scratch_);
    x_.Release(bytes);
    y_.Send(tile.offset, y, Rows{tile.rows, tile.length, row_length_, tile.pitch});
  }

  // A load fills a row up to a whole block of x. Where y is narrower the pitch can be longer still, and
  // Apply() reads that padding too.
  __aicore__ inline void FillPadding(const LocalTensor<Code>& x, const Tile& tile) {
    const uint32_t loaded = PitchOf<Code>(tile.length);
    if (loaded >= tile.pitch) return;
    for (uint32_t row = 0; row + 1 < tile.rows; ++row) {
      AscendC::Duplicate(x[row * tile.pitch + loaded], Code{0}, tile.pitch - loaded);
    }
    VectorBarrier();
  }

  const Tiling& tiling_;
  const int64_t row_length_;
  InputQueue<uint8_t> x_;
  OutputQueue<Out> y_;
  TermReader<Source, Formula> terms_;
  Scratch scratch_;
};

}  // namespace affine
}  // namespace ms_ops
