// y[j] = post[j] * x + sum over i of comb[i, j] * residual[i]: walks the tokens, and mixing.h does the sums.
#pragma once

#include "op_cpu/affine/layouts.h"
#include "op_cpu/hc_post/mixing.h"

namespace ms_ops::cpu::MS_OPS_ISA {

// Some columns of some tokens. The tile's rows are those of x, and streams have the same pitch.
struct Mix {
  const char *x, *residual;
  const float *post, *comb;
  char* y;
  int64_t streams;
  Tile tile;
  bool streaming;
};

// Cuts a row into stripes, each a Pair wide or more, so the last may overlap the one before. A stripe starts
// at column `line`, where y reaches a cache line, so that the later ones write whole lines.
template <typename Visit>
MS_OPS_INLINE void ForEachStripe(int64_t width, int64_t line, Visit visit) {
  for (int64_t begin = 0, end; begin < width; begin = end) {
    end = Smaller<int64_t>(begin < line ? line : begin + kStripeWidth, width);
    visit(Smaller(begin, width - kPair), Larger<int64_t>(kPair, end - begin));
  }
}

// A row narrower than a Pair is read and written as a whole Pair. The rows after it overwrite the excess.
template <DType kType, void (*kMixStripe)(const Stripe&)>
void MixTokens(const Mix& arguments) {
  const Mix mix = arguments;  // A copy, which no store can change, stays in registers.
  const int64_t n = mix.streams;
  const int64_t pitch_bytes = BytesOf(kType, mix.tile.pitch), width_bytes = BytesOf(kType, mix.tile.width);
  const bool streaming = mix.streaming && ShouldStreamRows(kType, mix.y, width_bytes, pitch_bytes);
  const int64_t line = streaming ? -reinterpret_cast<uintptr_t>(mix.y) % kCacheLine / BytesOf(kType, 1) : 0;
  // While one token is mixed, the token `later` bytes on is prefetched in address order, stream after stream.
  // Memory serves that faster than the same columns of every stream by turns.
  const int64_t later = ((2 * kLookAhead - 1) / (n * width_bytes) + 1) * n * pitch_bytes;
  const int64_t gap = pitch_bytes - width_bytes;

  for (int64_t token = 0; token < mix.tile.rows; ++token) {
    const auto mix_stripe = [&](int64_t column, int64_t width) MS_OPS_INLINE_LAMBDA {
      const int64_t byte = BytesOf(kType, column), first = token * n * pitch_bytes + byte;
      const int64_t requested = n * byte + (gap == 0 ? 0 : n * byte / width_bytes * gap);
      const char* const x = mix.x + token * pitch_bytes + byte;
      for (int64_t i = 0; i < width; i += kBlock) Fetch::Ahead(x, kType).Skip(i).Request<kType>();
      kMixStripe({x, mix.residual + first, mix.post + token * n, mix.comb + token * n * n, mix.y + first, n,
                  width, pitch_bytes, streaming, mix.streaming && !streaming, later + requested - byte});
    };
    ForEachStripe(Larger<int64_t>(kPair, mix.tile.width), line, mix_stripe);
  }
}

// For narrow rows whose excess would leave the buffers, or this thread's range: mixes copies that have room
// for it.
inline void MixThroughCopies(void (*mix_tokens)(const Mix&), DType type, const Mix& mix) {
  constexpr int kRoom = 2 * sizeof(Pair);  // For less than a pair of x, and the spare one.
  char x[kRoom] = {}, residual[kMaxStreams * kRoom] = {}, y[sizeof residual];
  const int64_t bytes = BytesOf(type, mix.tile.rows * mix.tile.width);
  std::memcpy(x, mix.x, bytes);
  std::memcpy(residual, mix.residual, mix.streams * bytes);
  mix_tokens({x, residual, mix.post, mix.comb, y, mix.streams, mix.tile, false});
  std::memcpy(mix.y, y, mix.streams * bytes);
}

template <DType kType>
auto MixTokensOf(int64_t streams) {
  static constexpr void (*kByStreams[])(const Mix&) = {
      MixTokens<kType, MixFew<kType, 1>>, MixTokens<kType, MixFew<kType, 2>>,
      MixTokens<kType, MixFew<kType, 3>>, MixTokens<kType, MixFew<kType, 4>>};
  return streams <= kFewStreams ? kByStreams[streams - 1] : MixTokens<kType, MixMany<kType>>;
}

inline void HcPost(const Schedule& schedule, const HcPostProblem& p, const void* x, const void* residual,
                   const void* post, const void* comb, void* y) {
  if (p.tokens == 0 || p.columns == 0) return;
  const DType type = p.value_type;
  const int64_t n = p.streams;
  const ColumnLayout layout{p.tokens, p.columns};
  const auto mix_tokens = WithFloatType(type, [&](auto known) { return MixTokensOf<known>(n); });
  constexpr int64_t kGates =
      kMaxStreams * kMaxStreams;  // Widened at once. A longer batch would stall on memory.
  const int64_t overrunning =
      (kPair - 1) / p.columns;  // The last tokens of a range, whose pairs would pass its end.

  const Work work{layout.Tiles() * p.tokens, BytesOf(type, p.tokens * (2 * n + 1) * p.columns)};
  ParallelFor(schedule, work, [&](int64_t begin, int64_t end) {
    float posts[kGates], combs[kGates];
    layout.ForEachTile(begin, end, [&](int64_t token, int64_t column, Tile tile) MS_OPS_INLINE_LAMBDA {
      const bool is_safe = tile.rows > overrunning;
      tile.rows = Smaller(kGates / (n * n), is_safe ? tile.rows - overrunning : tile.rows);
      Widen(p.gate_type, post, token * n, tile.rows * n, posts);
      Widen(p.gate_type, comb, token * n * n, tile.rows * n * n, combs);
      const char* const x_at = Advance(x, type, token * p.columns + column);
      const int64_t first = token * n * p.columns + column;
      const Mix mix{x_at,
                    Advance(residual, type, first),
                    posts,
                    combs,
                    Advance(y, type, first),
                    n,
                    tile,
                    schedule.streaming};
      is_safe ? mix_tokens(mix) : MixThroughCopies(mix_tokens, type, mix);
      return tile.rows;
    });
  });
}

}  // namespace ms_ops::cpu::MS_OPS_ISA
