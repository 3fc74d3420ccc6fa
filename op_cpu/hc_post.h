// y[j] = post[j] * x + sum over i of comb[i, j] * residual[i], summed in that order on every processor.
#ifndef MS_OPS_OP_CPU_HC_POST_H_
#define MS_OPS_OP_CPU_HC_POST_H_

#include "op_cpu/affine_layouts.h"
#include "op_host/hc_post_shapes.h"

namespace ms_ops::cpu::MS_OPS_ISA {

// Columns that are widened at once: 17 such rows fit the first-level cache.
constexpr int kMixWidth = 256;

// `gates` is [1 + streams, streams]: post, then comb. The streams of residual and y are `pitch` values apart.
template <DType kType>
void MixStreams(const void* x, const void* residual, const float* gates, int64_t streams, int64_t width,
                int64_t pitch, bool streaming, void* y) {
  alignas(kCacheLine) float sources[1 + kMaxStreams][kMixWidth];
  for (int64_t done = 0; done < width; done += kMixWidth) {
    const int64_t size = Smaller<int64_t>(kMixWidth, width - done);
    for (int64_t i = 0; i <= streams; ++i) {
      const char* const from =
          i == 0 ? Advance(x, kType, done) : Advance(residual, kType, (i - 1) * pitch + done);
      if (size < kBlock) Repeat(0, kBlock, sources[i]);
      Map<DType::kFloat32>(
          sources[i], size, false, [](Floats values) { return values; }, Input<kType>{from, 1024});
    }
    for (int64_t j = 0; j < streams; ++j) {
      Fill<kType>(
          Advance(y, kType, j * pitch + done), size, streaming, [&](int64_t column) MS_OPS_INLINE_LAMBDA {
            Block sum =
                Evaluate(column, [&](Floats values) { return gates[j] * values; }, Staged{sources[0]});
            for (int64_t i = 1; i <= streams; ++i) {
              MS_OPS_UNROLL
              for (int k = 0; k < kBlockVectors; ++k)
                sum[k] += gates[i * streams + j] * Staged{sources[i]}.At(column, k * kLanes);
            }
            return sum;
          });
    }
  }
}

inline void HcPost(const Schedule& schedule, const HcPostProblem& p, const void* x, const void* residual,
                   const void* post, const void* comb, void* y) {
  if (p.tokens == 0 || p.columns == 0) return;
  const auto mix = WithFloatType(p.value_type, [](auto type) { return &MixStreams<type>; });
  const int64_t n = p.streams, tile_width = TileWidth(p.columns, kColumnTile),
                tiles = (p.columns - 1) / tile_width + 1;
  const Work work{p.tokens * tiles, BytesOf(p.value_type, p.tokens * (2 * n + 1) * p.columns)};
  ParallelFor(schedule, work, [&](int64_t begin, int64_t end) {
    float gates[(1 + kMaxStreams) * kMaxStreams];
    for (int64_t item = begin; item < end; ++item) {
      const int64_t token = item / tiles, column = item % tiles * tile_width,
                    first = token * n * p.columns + column;
      Widen(p.gate_type, post, token * n, n, gates);
      Widen(p.gate_type, comb, token * n * n, n * n, gates + n);
      mix(Advance(x, p.value_type, token * p.columns + column), Advance(residual, p.value_type, first), gates,
          n, Smaller(tile_width, p.columns - column), p.columns, schedule.streaming,
          Advance(y, p.value_type, first));
    }
  });
}

}  // namespace ms_ops::cpu::MS_OPS_ISA

#endif  // MS_OPS_OP_CPU_HC_POST_H_
