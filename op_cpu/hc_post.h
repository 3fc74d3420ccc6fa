// y[j] = post[j] * x + sum over i of comb[i, j] * residual[i], summed in that order on every processor.
#ifndef MS_OPS_OP_CPU_HC_POST_H_
#define MS_OPS_OP_CPU_HC_POST_H_

#include "op_cpu/affine_layouts.h"
#include "op_host/hc_post_shapes.h"

namespace ms_ops::cpu::MS_OPS_ISA {

// In production. With the count known the sum unrolls, which that case needs to keep up with memory.
constexpr int kUsualStreams = 4;

// Some columns of one token.
struct Mix {
  const char *x, *residual;
  const float *post, *comb;
  char* y;
  int64_t streams, width, pitch;  // Streams are `pitch` values apart.
  bool streaming;
};

// Computes y[first] to y[first + kOutputs - 1], at least a block wide. kStreams is 0 unless it is known.
template <DType kType, int kOutputs, int kStreams = 0>
void MixOutputs(const Mix& arguments, int64_t first) {
  const Mix mix = arguments;  // A copy, which no store can change, stays in registers.
  const int64_t streams = kStreams > 0 ? kStreams : mix.streams, pitch_bytes = BytesOf(kType, mix.pitch);
  Floats post[kOutputs], comb[kMaxStreams][kOutputs];
  for (int j = 0; j < kOutputs; ++j) {
    post[j] = Splat(mix.post[first + j]);
    for (int64_t i = 0; i < streams; ++i) comb[i][j] = Splat(mix.comb[i * streams + first + j]);
  }

  // Each output's own stream is requested ahead, which from the end of a row is in a later token. A token
  // that takes several calls is needed whole by the first, so then they request the next token.
  const int64_t ahead = streams == kOutputs ? kLookAhead : Larger(kLookAhead, pitch_bytes);
  const int64_t token_gap = (streams - 1) * pitch_bytes, wrap = pitch_bytes - ahead % pitch_bytes;
  const int64_t residual_ahead = ahead + ahead / pitch_bytes * token_gap + first * pitch_bytes;
  const bool streaming = mix.streaming && CanStream(mix.y, BytesOf(kType, mix.width) | pitch_bytes);

  // After the first block, blocks start at cache lines: a core can stream to only a few unfinished ones.
  const int64_t skew = streaming ? reinterpret_cast<uintptr_t>(mix.y) % kCacheLine / BytesOf(kType, 1) : 0;
  const int64_t last = mix.width - kBlock;

  for (int64_t column = 0, next = kBlock - skew;; column = Smaller(next, last), next += kBlock) {
    const char *const x = Advance(mix.x, kType, column), *const residual =
                                                             Advance(mix.residual, kType, column);
    const int64_t own_ahead = residual_ahead + (BytesOf(kType, column) < wrap ? 0 : token_gap);
    Fetch::Ahead(x, kType, ahead).RequestBlock<kType>();
    Block sums[kOutputs];
    MS_OPS_UNROLL
    for (int j = 0; j < kOutputs; ++j)
      Fetch::Ahead(residual, kType, own_ahead + j * pitch_bytes).RequestBlock<kType>();

    for (int k = 0; k < kBlockVectors; ++k) {
      Floats sum[kOutputs], values = Load<kType>(Advance(x, kType, k * kLanes));
      MS_OPS_UNROLL
      for (int j = 0; j < kOutputs; ++j) sum[j] = post[j] * values;
      _Pragma("GCC unroll 4") for (int64_t i = 0; i < streams; ++i) {
        values = Load<kType>(Advance(residual + i * pitch_bytes, kType, k * kLanes));
        MS_OPS_UNROLL
        for (int j = 0; j < kOutputs; ++j) sum[j] += comb[i][j] * values;
      }
      MS_OPS_UNROLL
      for (int j = 0; j < kOutputs; ++j) sums[j][k] = sum[j];
    }

    for (int j = 0; j < kOutputs; ++j)
      Store<kType>(Advance(mix.y + (first + j) * pitch_bytes, kType, column), sums[j], streaming);
    if (column == last) break;
  }
}

template <DType kType>
void MixToken(const Mix& mix) {
  if (mix.streams == kUsualStreams) return MixOutputs<kType, kUsualStreams, kUsualStreams>(mix, 0);
  constexpr void (*kByOutputs[])(const Mix&, int64_t) = {
      MixOutputs<kType, 1>, MixOutputs<kType, 2>, MixOutputs<kType, 3>, MixOutputs<kType, 4>,
      MixOutputs<kType, 5>, MixOutputs<kType, 6>, MixOutputs<kType, 7>, MixOutputs<kType, 8>};
  // More sums at once would not fit 16 registers.
  const int64_t half = mix.streams > 8 ? mix.streams / 2 : 0;
  if (half > 0) kByOutputs[half - 1](mix, 0);
  kByOutputs[mix.streams - half - 1](mix, half);
}

// Goes through copies that are a block wide.
template <DType kType>
void MixNarrowToken(const Mix& mix) {
  char x[BytesOf(kType, kBlock)] = {}, residual[kMaxStreams * sizeof x], y[sizeof residual];
  const int64_t bytes = BytesOf(kType, mix.width);
  std::memcpy(x, mix.x, bytes);
  std::memset(residual, 0, mix.streams * sizeof x);
  for (int64_t i = 0; i < mix.streams; ++i)
    std::memcpy(residual + i * sizeof x, mix.residual + i * bytes, bytes);
  MixToken<kType>({x, residual, mix.post, mix.comb, y, mix.streams, kBlock, kBlock, false});
  for (int64_t j = 0; j < mix.streams; ++j) std::memcpy(mix.y + j * bytes, y + j * sizeof x, bytes);
}

inline void HcPost(const Schedule& schedule, const HcPostProblem& p, const void* x, const void* residual,
                   const void* post, const void* comb, void* y) {
  if (p.tokens == 0 || p.columns == 0) return;
  const DType type = p.value_type;
  const auto mix = WithFloatType(
      type, [&](auto known) { return p.columns < kBlock ? MixNarrowToken<known> : MixToken<known>; });
  const int64_t n = p.streams, tile_width = TileWidth(p.columns), tiles = (p.columns - 1) / tile_width + 1;
  const Work work{p.tokens * tiles, BytesOf(type, p.tokens * (2 * n + 1) * p.columns)};
  ParallelFor(schedule, work, [&](int64_t begin, int64_t end) {
    constexpr int64_t kTokens =
        16;  // Whose gates are widened together: a single token's make no whole block.
    float posts[kTokens * kMaxStreams], combs[kTokens * kMaxStreams * kMaxStreams];
    const int64_t first_token = begin / tiles, end_token = (end - 1) / tiles + 1;
    for (int64_t token = first_token, item = begin; token < end_token; ++token) {
      const int64_t slot = (token - first_token) % kTokens;
      if (slot == 0) {
        Widen(p.gate_type, post, token * n, Smaller(kTokens, end_token - token) * n, posts);
        Widen(p.gate_type, comb, token * n * n, Smaller(kTokens, end_token - token) * n * n, combs);
      }
      for (; item < Smaller(end, (token + 1) * tiles); ++item) {
        const int64_t column = (item - token * tiles) * tile_width, first = token * n * p.columns + column;
        mix({Advance(x, type, token * p.columns + column), Advance(residual, type, first), posts + slot * n,
             combs + slot * n * n, Advance(y, type, first), n, Smaller(tile_width, p.columns - column),
             p.columns, schedule.streaming});
      }
    }
  });
}

}  // namespace ms_ops::cpu::MS_OPS_ISA

#endif  // MS_OPS_OP_CPU_HC_POST_H_
