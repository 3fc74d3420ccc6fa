// y = (x + shift) * step + base between any two types: the inner loop of anti_quant, dequantize and
// dynamic_quant. Only these loops know the types; layouts.h feeds them every layout of terms.
#pragma once

#include "op_cpu/affine/runs.h"
#include "op_cpu/simd/map.h"

namespace ms_ops::cpu::MS_OPS_ISA {

// Which terms a formula has beside its step. The others are never read.
enum TermSet { kStepAlone = 0, kShift = 1, kBase = 2, kShiftAndBase = kShift | kBase };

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

template <TermSet kTerms>
struct TermVectors {
  Floats shift, step, base;

  static MS_OPS_INLINE TermVectors Of(const Terms& terms, int64_t index) {
    return {Splat(kTerms & kShift ? terms.shift[index] : 0), Splat(terms.step[index]),
            Splat(kTerms & kBase ? terms.base[index] : 0)};
  }
  MS_OPS_INLINE TermVectors Where(Ints is_own, const TermVectors& other) const {
    return {Select(is_own, shift, other.shift), Select(is_own, step, other.step),
            Select(is_own, base, other.base)};
  }
  MS_OPS_INLINE void StoreTo(const Terms& terms, int64_t index) const {
    if (kTerms & kShift) StoreAs(terms.shift + index, shift);
    if (kTerms & kBase) StoreAs(terms.base + index, base);
    StoreAs(terms.step + index, step);
  }
  MS_OPS_INLINE Floats operator()(Floats x) const {
    const Floats scaled = (kTerms & kShift ? x + shift : x) * step;
    return kTerms & kBase ? scaled + base : scaled;
  }
};

// The terms of a block that several runs share, as an input of Evaluate().
template <TermSet kTerms>
struct MixedTerms {
  TermVectors<kTerms> vectors[kBlockVectors];

  MS_OPS_INLINE explicit MixedTerms(const TermVectors<kTerms>& first) {
    MS_OPS_UNROLL
    for (int k = 0; k < kBlockVectors; ++k) vectors[k] = first;
  }
  MS_OPS_INLINE void KeepOnly(const LeadingLanes& kept, const TermVectors<kTerms>& rest) {
    MS_OPS_UNROLL
    for (int k = 0; k < kBlockVectors; ++k) vectors[k] = vectors[k].Where(kept.At(k * kLanes), rest);
  }
  MS_OPS_INLINE TermVectors<kTerms> At(int64_t, int lane) const { return vectors[lane / kLanes]; }
  MS_OPS_INLINE void PrefetchFor(int64_t) const {}
};

// Where a loop reads and writes.
struct Route {
  const void* x;
  void* y;
  bool streaming;
  Fetch fetch;
};

struct Affine {
  DType x_type;
  int x_bits, y_bits;
  TermSet term_set;
  // Each value has its own terms.
  void (*by_value)(const Route& route, const Terms& terms, int64_t count);
  // Each run has its own terms. Only a row's last run is shorter than a block, and `count` is whole blocks.
  void (*by_run)(const Route& route, const Terms& terms, const RunCursor& runs, int64_t count);
  // Gives each of `count` values the terms of its run.
  void (*spread)(const Terms& per_run, const RunCursor& runs, int64_t count, const Terms& per_value);

  Route From(const void* x, void* y, bool streaming) const {
    return {x, y, streaming, Fetch::Ahead(x, x_type)};
  }
  Route Skip(const Route& route, int64_t count) const {
    return {static_cast<const char*>(route.x) + (count * x_bits >> 3),
            static_cast<char*>(route.y) + (count * y_bits >> 3), route.streaming, route.fetch.Skip(count)};
  }
  int64_t Traffic(int64_t count) const { return count * (x_bits + y_bits) / 8; }
};

template <DType kX, DType kY, TermSet kTerms>
void AffineByValue(const Route& route, const Terms& terms, int64_t count) {
  const auto formula = [](Floats x, Floats shift, Floats step, Floats base)
                           MS_OPS_INLINE_LAMBDA { return TermVectors<kTerms>{shift, step, base}(x); };
  Map<kY>(route.y, count, route.streaming, formula, Input<kX>(route.x, route.fetch),
          Staged(kTerms & kShift ? terms.shift : terms.step), Staged(terms.step),
          Staged(kTerms & kBase ? terms.base : terms.step));
}

template <DType kX, DType kY, TermSet kTerms>
void AffineByRun(const Route& route, const Terms& per_run, const RunCursor& first_run, int64_t count) {
  const Input<kX> x(route.x, route.fetch);
  const Terms terms = per_run;  // Copies, which no store can change, stay in registers.
  RunCursor runs = first_run;
  void* const y = route.y;
  // Blocks stay in step with the runs, so a register that straddles an alignment boundary is stored in
  // halves.
  const Burden burden = SecondBlock<kY>(y) == kBlock ? Burden::kNone : Burden::kSplitStores;
  const bool streaming = route.streaming && ShouldStream(kY, y, 0, burden);
  for (int64_t i = 0; i < count; runs.Next()) {
    const auto own = TermVectors<kTerms>::Of(terms, runs.run());
    const int64_t end = Smaller(runs.end(), count);
    for (; i + kBlock <= end; i += kBlock) Store<kY>(Advance(y, kY, i), Evaluate(i, own, x), streaming);
    if (i == end) continue;

    // The run ends within this block. The next has the rest, unless it is the short one at the end of a row.
    MixedTerms<kTerms> mixed(own);
    mixed.KeepOnly({end - i}, TermVectors<kTerms>::Of(terms, runs.run() + 1));
    if (runs.NextEnd() < i + kBlock) {
      runs.Next();
      mixed.KeepOnly({runs.end() - i}, TermVectors<kTerms>::Of(terms, runs.run() + 1));
    }
    const auto formula = [](Floats values, const TermVectors<kTerms>& of_lanes)
                             MS_OPS_INLINE_LAMBDA { return of_lanes(values); };
    Store<kY>(Advance(y, kY, i), Evaluate(i, formula, x, mixed), streaming);
    i += kBlock;
  }
}

template <TermSet kTerms>
void SpreadTerms(const Terms& per_run, const RunCursor& first_run, int64_t count, const Terms& per_value) {
  const Terms from = per_run, to = per_value;
  RunCursor runs = first_run;
  for (int64_t begin = 0; begin < count; begin = runs.end(), runs.Next()) {
    const auto terms = TermVectors<kTerms>::Of(from, runs.run());
    // All stores but the first are aligned. The next run overwrites what the last one adds.
    const int64_t end = Smaller(runs.end(), count);
    terms.StoreTo(to, begin);
    for (int64_t i = (begin + kLanes) & -kLanes; i < end; i += kLanes) terms.StoreTo(to, i);
  }
}

template <DType kX, DType kY, TermSet kTerms>
constexpr Affine kAffine = {kX,
                            BitsOf(kX),
                            BitsOf(kY),
                            kTerms,
                            AffineByValue<kX, kY, kTerms>,
                            AffineByRun<kX, kY, kTerms>,
                            SpreadTerms<kTerms>};

}  // namespace ms_ops::cpu::MS_OPS_ISA
