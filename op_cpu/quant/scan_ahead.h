// Encodes one row from the cache while it scans the next from memory, which is then read at an even pace.
#pragma once

#include "op_cpu/quant/extremes.h"

namespace ms_ops::cpu::MS_OPS_ISA {

// Rows are a block wide at least. The extremes of `next` go to index 0 of `extremes`.
template <DType kX, DType kCode, bool kSymmetric>
void EncodeAndScanNext(const Route& route, const void* next, const Terms& terms, int64_t count,
                       RowExtremes* extremes) {
  using Lane = LaneOf<kX>;
  using Keys = KeysOfLane<Lane>;
  constexpr int kPerVector = kVectorBytes / sizeof(Lane);
  // Only an 8-bit float can tell that a zero offset was added: it has a negative zero.
  constexpr TermSet kTerms = kSymmetric && !IsFloat8(kCode) ? kStepAlone : kBase;
  const auto encode = TermVectors<kTerms>::Of(terms, 0);
  const Input<kX, false> x(route.x);
  const Fetch fetch = Fetch::Ahead(next, kX);
  Keys highs = ReadKeys<Keys, Lane, kSymmetric>(next, 0), lows = highs;
  Fill<kCode>(route.y, count, route.streaming, [&](int64_t i, int64_t) MS_OPS_INLINE_LAMBDA {
    fetch.Skip(i).Request<kX>();
    MS_OPS_UNROLL
    for (int k = 0; k < kBlock; k += kPerVector) {
      const Keys keys = ReadKeys<Keys, Lane, kSymmetric>(next, i + k);
      highs = Larger(highs, keys);
      lows = kSymmetric ? highs : Smaller(lows, keys);
    }
    return Evaluate(i, encode, x);
  });
  // Turned back into floats, the lanes form a short row with the same extremes as `next`.
  const Keys candidates[] = {Ordered<Lane>(highs), Ordered<Lane>(lows)};
  ScanRows<kX, kSymmetric>(candidates, fetch, 1, 2 * kPerVector, extremes);
}

}  // namespace ms_ops::cpu::MS_OPS_ISA
