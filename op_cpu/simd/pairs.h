// Two vectors of floats, for loops that treat every lane alike and so need not keep the values in order.
// bfloat16 then splits into its even and odd values, which no instruction has to move between lanes.
#pragma once

#include "op_cpu/simd/formats.h"

namespace ms_ops::cpu::MS_OPS_ISA {

constexpr int kPair = 2 * kLanes;

struct Pair {
  Floats first, second;
};

template <DType kType>
MS_OPS_INLINE Pair LoadPair(const char* from) {
  if constexpr (kType == DType::kBFloat16) {
    const Words words = LoadAs<Words>(from);
    return {BitCast<Floats>(words << 16), BitCast<Floats>(words & 0xFFFF0000)};
  }
  return {Load<kType>(from), Load<kType>(Advance(from, kType, kLanes))};
}

template <DType kType>
MS_OPS_INLINE void StorePair(char* to, const Pair& pair, bool streaming) {
  if constexpr (kType == DType::kBFloat16) {
    StoreRegisters<kVectorBytes>(to, std::array{InterleaveBFloat16(pair.first, pair.second)}, streaming);
  } else {
    StoreRegisters<BytesOf(kType, kPair)>(to, Pack<kType>({pair.first, pair.second}), streaming);
  }
}

}  // namespace ms_ops::cpu::MS_OPS_ISA
