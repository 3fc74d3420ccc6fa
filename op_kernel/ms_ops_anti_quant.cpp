// y = (x + offset) * scale, or (x - offset) * scale to undo dynamic_quant. affine/kernel.h moves the tiles,
// and affine/anti_quant.h offers the same arithmetic to other kernels.
#include "affine/kernel.h"
#include "anti_quant/tiling.h"

namespace ms_ops {

// The scales are the steps, and the offsets the shifts.
struct AntiQuantFormula {
  static constexpr int kSlots = kAntiQuantSlots;
  static constexpr int kSourceSlot = affine::kStep;

  bool has_offset, subtract_offset;

  __aicore__ inline int TermCount() const { return has_offset ? 2 : 1; }

  __aicore__ inline void Derive(const affine::Terms& terms, uint32_t count) const {
    if (!subtract_offset) return;
    AscendC::Muls(terms[affine::kShift], terms[affine::kShift], -1.0f, count);
    VectorBarrier();
  }
};

// Whether x's dtype can hold int4 codes, or 8-bit ones. int8 holds either, int32 and int4b_t only int4. The
// other keys are never launched for it, and are compiled empty.
template <typename Container, bool kInt4>
constexpr bool kMayHold =
    kIs<Container, int8_t> || kInt4 == (kIs<Container, int32_t> || kIs<Container, int4b_t>);

template <typename Code>
__aicore__ inline void RunAntiQuant(const AntiQuantTiling& tiling, affine::Spread spread,
                                    const affine::Addresses& addresses) {
  if constexpr (kMayHold<DTYPE_X, kIs<Code, int4b_t>>) {
    TPipe pipe;
    const AntiQuantFormula formula = {tiling.tiles.sources > 1, tiling.subtract_offset != 0};
    affine::Kernel<DTYPE_Y, Code, DTYPE_SCALE, AntiQuantFormula>(pipe, tiling.tiles, spread, formula,
                                                                 addresses)
        .Run();
  }
}

}  // namespace ms_ops

extern "C" __global__ __aicore__ void ms_ops_anti_quant(GM_ADDR x, GM_ADDR scale, GM_ADDR offset, GM_ADDR y,
                                                        GM_ADDR workspace, GM_ADDR tiling) {
  using ms_ops::int4b_t;
  using ms_ops::RunAntiQuant;
  using ms_ops::affine::Spread;
  MS_OPS_VECTOR_KERNEL();
  REGISTER_TILING_DEFAULT(ms_ops::AntiQuantTiling);
  GET_TILING_DATA(data, tiling);
  const ms_ops::affine::Addresses addresses = {x, scale, offset, y};
  if (TILING_KEY_IS(ANTI_QUANT_KEY_BYTES_ACROSS_ROWS)) {
    RunAntiQuant<DTYPE_X>(data, Spread::kAcrossRows, addresses);
  } else if (TILING_KEY_IS(ANTI_QUANT_KEY_BYTES_ALONG_ROWS)) {
    RunAntiQuant<DTYPE_X>(data, Spread::kAlongRows, addresses);
  } else if (TILING_KEY_IS(ANTI_QUANT_KEY_BYTES_GATHERED)) {
    RunAntiQuant<DTYPE_X>(data, Spread::kGathered, addresses);
  } else if (TILING_KEY_IS(ANTI_QUANT_KEY_INT4_ACROSS_ROWS)) {
    RunAntiQuant<int4b_t>(data, Spread::kAcrossRows, addresses);
  } else if (TILING_KEY_IS(ANTI_QUANT_KEY_INT4_ALONG_ROWS)) {
    RunAntiQuant<int4b_t>(data, Spread::kAlongRows, addresses);
  } else if (TILING_KEY_IS(ANTI_QUANT_KEY_INT4_GATHERED)) {
    RunAntiQuant<int4b_t>(data, Spread::kGathered, addresses);
  }
}
