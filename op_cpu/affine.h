// y = (x + shift) * step + base between any two types: the inner loop of anti_quant, dequantize and
// dynamic_quant. Only these two loops know the types; affine_layouts.h feeds them every layout of terms.
#ifndef MS_OPS_OP_CPU_AFFINE_H_
#define MS_OPS_OP_CPU_AFFINE_H_

#include "op_cpu/simd/map.h"

namespace ms_ops::cpu::MS_OPS_ISA {

// Which terms a formula has beside its step. The others are never read.
enum TermSet { kShift = 1, kBase = 2, kShiftAndBase = kShift | kBase };

struct Terms {
  float *shift, *step, *base;

  Terms operator+(int64_t count) const { return {shift + count, step + count, base + count}; }
};

// Has a block to spare, so that loops may run on to the end of a vector.
template <int kCapacity>
struct TermStorage {
  alignas(kCacheLine) float shift[kCapacity + kBlock], step[kCapacity + kBlock], base[kCapacity + kBlock];

  operator Terms() { return {shift, step, base}; }
};

// Where a loop reads and writes.
struct Route {
  const void* x;
  void* y;
  bool streaming;
  int64_t ahead = kLookAhead;
};

struct Affine {
  DType x_type, y_type;
  TermSet term_set;
  // Each value has its own terms.
  void (*by_value)(const Route& route, const Terms& terms, int64_t count);
  // Each run of values has its own terms. The lengths are whole blocks.
  void (*by_run)(const Route& route, const Terms& terms, const int32_t* lengths, int runs);

  Route Skip(const Route& route, int64_t x_count, int64_t y_count) const {
    return {Advance(route.x, x_type, x_count), Advance(route.y, y_type, y_count), route.streaming,
            route.ahead};
  }
  int64_t Traffic(int64_t count) const { return BytesOf(x_type, count) + BytesOf(y_type, count); }
};

template <TermSet kTerms>
MS_OPS_INLINE Floats ApplyTerms(Floats x, Floats shift, Floats step, Floats base) {
  const Floats scaled = (kTerms & kShift ? x + shift : x) * step;
  return kTerms & kBase ? scaled + base : scaled;
}

template <DType kX, DType kY, TermSet kTerms>
void AffineByValue(const Route& route, const Terms& terms, int64_t count) {
  const auto formula = [](auto... operands) MS_OPS_INLINE_LAMBDA { return ApplyTerms<kTerms>(operands...); };
  Map<kY>(route.y, count, route.streaming, formula, Input<kX>{route.x, route.ahead},
          Staged{kTerms & kShift ? terms.shift : terms.step}, Staged{terms.step},
          Staged{kTerms & kBase ? terms.base : terms.step});
}

template <DType kX, DType kY, TermSet kTerms>
void AffineByRun(const Route& route, const Terms& terms, const int32_t* lengths, int runs) {
  const Input<kX> x{route.x, route.ahead};
  void* const y = route.y;
  const bool streaming = route.streaming && CanStream(y, 0);
  int64_t i = 0;
  for (int run = 0; run < runs; ++run) {
    const Floats shift = Splat(kTerms & kShift ? terms.shift[run] : 0), step = Splat(terms.step[run]),
                 base = Splat(kTerms & kBase ? terms.base[run] : 0);
    const auto formula = [=](Floats values) { return ApplyTerms<kTerms>(values, shift, step, base); };
    for (const int64_t end = i + lengths[run]; i < end; i += kBlock) {
      Store<kY>(Advance(y, kY, i), Evaluate(i, formula, x), streaming);
    }
  }
}

template <DType kX, DType kY, TermSet kTerms>
constexpr Affine kAffine = {kX, kY, kTerms, AffineByValue<kX, kY, kTerms>, AffineByRun<kX, kY, kTerms>};

}  // namespace ms_ops::cpu::MS_OPS_ISA

#endif  // MS_OPS_OP_CPU_AFFINE_H_
