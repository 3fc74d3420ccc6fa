// The loop under every kernel: y[i] = formula(inputs[i]...), for any types, length and alignment.
#pragma once

#include "op_cpu/simd/fetch.h"
#include "op_cpu/simd/streaming.h"

namespace ms_ops::cpu::MS_OPS_ISA {

template <DType kType, bool kPrefetched = true>
struct Input {
  const void* data;
  Fetch fetch;

  MS_OPS_INLINE Input(const void* from, const Fetch& meanwhile) : data(from), fetch(meanwhile) {}
  MS_OPS_INLINE explicit Input(const void* from) : Input(from, Fetch::Ahead(from, kType)) {}

  MS_OPS_INLINE Floats At(int64_t block, int lane) const {
    return Load<kType>(Advance(data, kType, block) + BytesOf(kType, lane));
  }
  MS_OPS_INLINE void PrefetchFor(int64_t block) const {
    if (kPrefetched) fetch.Skip(block).Request<kType>();
  }
  // Switches to a zero-padded copy of the `count` values, so that a whole block can be read.
  MS_OPS_INLINE void Pad(int64_t count, Block* copy) {
    std::memset(copy, 0, BytesOf(kType, kBlock));
    data = std::memcpy(copy, data, BytesOf(kType, count));
  }
};

// Floats that were just written, and so are in the cache.
using Staged = Input<DType::kFloat32, false>;

// A mask that is set for the first `count` values of any block.
struct LeadingLanes {
  int64_t count;

  MS_OPS_INLINE Ints At(int lane) const {
    static constexpr auto kSetThenClear = [] {
      std::array<int32_t, 2 * kBlock> masks = {};
      for (int i = 0; i < kBlock; ++i) masks[i] = -1;
      return masks;
    }();
    return LoadAs<Ints>(&kSetThenClear[kBlock - count + lane]);
  }
};

template <typename Formula, typename... Inputs>
MS_OPS_INLINE Block Evaluate(int64_t first, Formula formula, Inputs... inputs) {
  (inputs.PrefetchFor(first), ...);
  Block block;
  MS_OPS_UNROLL
  for (int k = 0; k < kBlockVectors; ++k) block[k] = formula(inputs.At(first, k * kLanes)...);
  return block;
}

// Writes count > 0 values, from block_at(index, next_index). The second and the last block may overlap the
// one before. With less than one block in all, block_at(0, 0) still reads a whole one.
template <DType kType, typename BlockAt>
MS_OPS_INLINE void Fill(void* y, int64_t count, bool streaming, BlockAt block_at) {
  Block whole;
  const bool is_short = count < kBlock;
  void* const to = is_short ? &whole : y;
  const int64_t last = is_short ? 0 : count - kBlock;
  streaming = streaming && !is_short && ShouldStream(kType, y, BytesOf(kType, count));
  for (int64_t i = 0, next = streaming ? SecondBlock<kType>(y) : kBlock;; i = next, next += kBlock) {
    next = Smaller(next, last);
    Store<kType>(Advance(to, kType, i), block_at(i, next), streaming);
    if (i == last) break;
  }
  if (is_short) std::memcpy(y, &whole, BytesOf(kType, count));
}

template <typename... Inputs>
MS_OPS_INLINE void PadIfShort(int64_t count, Block* copies, Inputs&... inputs) {
  if (__builtin_expect(count < kBlock, false)) (inputs.Pad(count, copies++), ...);
}

template <DType kType, typename Formula, typename... Inputs>
MS_OPS_INLINE void Map(void* y, int64_t count, bool streaming, Formula formula, Inputs... inputs) {
  Block copies[sizeof...(inputs)];
  PadIfShort(count, copies, inputs...);
  Fill<kType>(y, count, streaming,
              [&](int64_t i, int64_t) MS_OPS_INLINE_LAMBDA { return Evaluate(i, formula, inputs...); });
}

// y[i] = Formula(inputs[i]...)(x[i]). Each Formula is built a block early, so that no step waits for it.
template <DType kType, typename Formula, typename X, typename... Inputs>
MS_OPS_INLINE void MapPipelined(void* y, int64_t count, bool streaming, X x, Inputs... inputs) {
  Block copies[1 + sizeof...(inputs)];
  PadIfShort(count, copies, x, inputs...);
  Formula formulas[kBlockVectors];
  MS_OPS_UNROLL
  for (int k = 0; k < kBlockVectors; ++k) formulas[k] = Formula(inputs.At(0, k * kLanes)...);
  Fill<kType>(y, count, streaming, [&](int64_t i, int64_t next) MS_OPS_INLINE_LAMBDA {
    (x.PrefetchFor(i), ..., inputs.PrefetchFor(i));
    Block block;
    MS_OPS_UNROLL
    for (int k = 0; k < kBlockVectors; ++k) {
      block[k] = formulas[k](x.At(i, k * kLanes));
      formulas[k] = Formula(inputs.At(next, k * kLanes)...);
    }
    return block;
  });
}

// Widens from[first .. first + count) of any float type, times an exact `factor` such as -1.
inline void Widen(DType type, const void* from, int64_t first, int64_t count, float* to, float factor = 1) {
  WithFloatType(type, [=](auto known) {
    const auto scaled = [=](Floats values) { return values * factor; };
    Map<DType::kFloat32>(to, count, false, scaled, Input<known>(Advance(from, known, first)));
  });
}

// Writes whole vectors, so up to kLanes - 1 floats too many.
MS_OPS_INLINE void Repeat(float value, int64_t count, float* to) {
  for (int64_t i = 0; i < count; i += kLanes) StoreAs(to + i, Splat(value));
}

}  // namespace ms_ops::cpu::MS_OPS_ISA
