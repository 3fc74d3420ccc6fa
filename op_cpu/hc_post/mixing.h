// Part of one token's outputs: y[j] = post[j] * x + sum over i of comb[i, j] * residual[i].
// Every processor sums in that order, and fuses in the same cases.
#pragma once

#include "op_cpu/simd/fetch.h"
#include "op_cpu/simd/pairs.h"
#include "op_host/hc_post/shapes.h"

namespace ms_ops::cpu::MS_OPS_ISA {

// The most columns that are mixed at once. Of 16 streams, widened, they fill half the first-level cache.
constexpr int kStripeWidth = 256;

// Columns of one token, a pair at least.
struct Stripe {
  const char *x, *residual;
  const float *post, *comb;
  char* y;
  int64_t streams, width, pitch_bytes;
  bool streaming;
  bool requests_y;  // Whether to prefetch y too: it is too large for the caches, yet cannot be streamed.
  int64_t ahead;    // Prefetching starts this many bytes past `residual` and `y`.

  // The last pair may overlap the one before it.
  MS_OPS_INLINE int64_t PairAt(int64_t done) const { return Smaller(done, width - kPair); }

  template <DType kType>
  MS_OPS_INLINE Pair Residual(int64_t stream, int64_t column) const {
    return LoadPair<kType>(Advance(residual + stream * pitch_bytes, kType, column));
  }
  // Prefetches as many bytes as one Pair of kOutputs outputs takes. Called for each Pair of each output, from
  // output `first` on, it covers consecutive addresses.
  template <DType kType, int kOutputs>
  MS_OPS_INLINE void RequestAhead(int64_t first, int64_t column) const {
    const int64_t bytes = ahead + BytesOf(kType, first * width + column * kOutputs);
    Fetch::Ahead(residual, kType, bytes).Request<kType, kOutputs * kPair>();
    if (requests_y) Fetch::Ahead(y, kType, bytes).Request<kType, kOutputs * kPair>();
  }
};

// With up to this many streams memory is the limit, so the sums need no fused multiply-add.
constexpr int kFewStreams = 4;

template <DType kType, int kStreams>
MS_OPS_INLINE void MixFew(const Stripe& stripe) {
  Floats post[kStreams], comb[kStreams * kStreams];
  MS_OPS_UNROLL
  for (int j = 0; j < kStreams; ++j) post[j] = Splat(stripe.post[j]);
  MS_OPS_UNROLL
  for (int k = 0; k < kStreams * kStreams; ++k) comb[k] = Splat(stripe.comb[k]);

  for (int64_t done = 0; done < stripe.width; done += kPair) {
    const int64_t column = stripe.PairAt(done);
    Pair sums[kStreams], values = LoadPair<kType>(Advance(stripe.x, kType, column));
    stripe.RequestAhead<kType, kStreams>(0, column);
    MS_OPS_UNROLL
    for (int j = 0; j < kStreams; ++j) sums[j] = {post[j] * values.first, post[j] * values.second};
    MS_OPS_UNROLL
    for (int i = 0; i < kStreams; ++i) {
      values = stripe.Residual<kType>(i, column);
      MS_OPS_UNROLL
      for (int j = 0; j < kStreams; ++j) {
        sums[j].first += comb[i * kStreams + j] * values.first;
        sums[j].second += comb[i * kStreams + j] * values.second;
      }
    }
    MS_OPS_UNROLL
    for (int j = 0; j < kStreams; ++j)
      StorePair<kType>(Advance(stripe.y + j * stripe.pitch_bytes, kType, column), sums[j], stripe.streaming);
  }
}

// Pairs of six outputs hide the latency of a multiply-add, and with their operands fill 16 registers.
constexpr int kOutputsAtOnce = 6;

using Widened = Pair[kMaxStreams];

// Sums y[first] to y[first + kOutputs - 1]. The first turn also widens the streams for the later ones.
template <DType kType, int kOutputs, bool kIsFirstTurn>
void SumOutputs(const Stripe& arguments, int64_t first, Widened* widened) {
  const Stripe stripe = arguments;  // A copy, which no store can change, stays in registers.
  const float *const post = stripe.post + first, *const comb = stripe.comb + first;
  for (int64_t done = 0; done < stripe.width; done += kPair, ++widened) {
    const int64_t column = stripe.PairAt(done);
    Pair sums[kOutputs], values = LoadPair<kType>(Advance(stripe.x, kType, column));
    stripe.RequestAhead<kType, kOutputs>(first, column);
    MS_OPS_UNROLL
    for (int j = 0; j < kOutputs; ++j) sums[j] = {post[j] * values.first, post[j] * values.second};
    int64_t i = 0;
    do {
      values = kIsFirstTurn ? (*widened)[i] = stripe.Residual<kType>(i, column) : (*widened)[i];
      MS_OPS_UNROLL
      for (int j = 0; j < kOutputs; ++j) {
        const Floats weight = Splat(comb[i * stripe.streams + j]);
        sums[j] = {MultiplyAdd(weight, values.first, sums[j].first),
                   MultiplyAdd(weight, values.second, sums[j].second)};
      }
    } while (++i < stripe.streams);
    MS_OPS_UNROLL
    for (int j = 0; j < kOutputs; ++j)
      StorePair<kType>(Advance(stripe.y + (first + j) * stripe.pitch_bytes, kType, column), sums[j],
                       stripe.streaming);
  }
}

// With more streams arithmetic is the limit, so each multiply and add is fused. The outputs are summed in
// turns.
template <DType kType>
MS_OPS_INLINE void MixMany(const Stripe& stripe) {
  static constexpr void (*kTurns[][2])(const Stripe&, int64_t, Widened*) = {
      {SumOutputs<kType, 3, false>, SumOutputs<kType, 3, true>},
      {SumOutputs<kType, 4, false>, SumOutputs<kType, 4, true>},
      {SumOutputs<kType, 5, false>, SumOutputs<kType, 5, true>},
      {SumOutputs<kType, 6, false>, SumOutputs<kType, 6, true>}};
  Widened widened[kStripeWidth / kPair];
  for (int64_t left = stripe.streams, outputs; left > 0; left -= outputs) {
    outputs = left / (1 + (left > kOutputsAtOnce) +
                      (left > 2 * kOutputsAtOnce));  // Shared evenly by the turns left.
    const int64_t first = stripe.streams - left;
    kTurns[outputs - 3][first == 0](stripe, first, widened);
  }
}

}  // namespace ms_ops::cpu::MS_OPS_ISA
