// A few queries' attention over a run of positions, tile by tile, with a running softmax.
//
// Where a head has one scale and is whole vectors, the loops read the codes themselves, and the scale and the
// offset enter once for each position. Any other tile is first expanded to floats.
#pragma once

#include "op_cpu/cache_attention/cache.h"
#include "op_cpu/simd/functions.h"
#include "op_cpu/simd/tiles.h"

namespace ms_ops::cpu::MS_OPS_ISA {

// What one query has gathered so far. Its result is (mixed + shift) / total.
struct Gathered {
  float peak, total, shift;
  float* mixed;

  // Makes `score` the peak if it is above it.
  void Raise(float score, int64_t pitch) {
    if (!(score > peak)) return;
    const float decay = Exp(Splat(peak - score))[0];
    for (int64_t i = 0; i < pitch; i += kLanes) StoreAs(mixed + i, LoadAs<Floats>(mixed + i) * decay);
    peak = score, total *= decay, shift *= decay;
  }

  void Absorb(const Gathered& other, int64_t pitch) {
    Raise(other.peak, pitch);
    const float decay = Exp(Splat(other.peak - peak))[0];
    for (int64_t i = 0; i < pitch; i += kLanes)
      StoreAs(mixed + i, LoadAs<Floats>(mixed + i) + LoadAs<Floats>(other.mixed + i) * decay);
    total += other.total * decay, shift += other.shift * decay;
  }
};

struct Query {
  const float* values;  // Times the scale of the scores.
  float sum;            // Of those.
  Gathered* gathered;
};

class Attention {
 public:
  static constexpr int kMostQueries =
      3;  // With four positions or vectors each, their sums fill 12 registers.

  Attention(const CacheAttentionProblem& p, int64_t pitch) : p_(p), pitch_(pitch) {}

  void Run(const Query* queries, int64_t count, const Cache& keys, const Cache& values, int64_t begin,
           int64_t end) {
    const bool reads_codes = p_.groups == 1 && pitch_ == p_.head_dim;
    const DType type = !reads_codes ? DType::kFloat32 : p_.is_int4 ? DType::kInt4 : DType::kInt8;
    const auto tile = WithConstant<DType::kInt8, DType::kInt4, DType::kFloat32>(type, [&](auto known) {
      return WithConstant<1, 2, 3>(count,
                                   [](auto rows) { return &Attention::Tile<decltype(known)::value, rows>; });
    });
    const int64_t most = reads_codes ? kPositions : Smaller(kPositions, kStageSize / pitch_);
    for (int64_t at = begin; at < end; at += most) {
      (this->*tile)(queries, keys.From(p_, at), values.From(p_, at), Smaller(most, end - at));
    }
  }

 private:
  static constexpr int64_t kPositions = 128, kStageSize = 4096;

  template <DType kType, int kQueries>
  void Tile(const Query* queries, const Cache& keys, const Cache& values, int64_t count) {
    Score<kType, kQueries>(queries, RowsOf<kType>(keys, count), count, values.codes);
    for (int i = 0; i < kQueries; ++i)
      Weigh<kType != DType::kFloat32>(queries[i], weights_[i], keys, values, count);
    const char* const rows = RowsOf<kType>(values, count);
    int64_t column = 0;
    for (; column + 4 * kLanes <= pitch_; column += 4 * kLanes)
      Mix<kType, kQueries, 4>(queries, rows, count, column, keys.From(p_, count).codes);
    for (; column < pitch_; column += kLanes)
      Mix<kType, kQueries, 1>(queries, rows, count, column, keys.From(p_, count).codes);
  }

  template <DType kType>
  const char* RowsOf(const Cache& cache, int64_t count) {
    if constexpr (kType != DType::kFloat32) return cache.codes;
    (p_.is_int4 ? Expand<DType::kInt4> : Expand<DType::kInt8>)(p_, cache, count, pitch_, stage_);
    return reinterpret_cast<const char*>(stage_);
  }

  // The queries' products with each row. Meanwhile it requests as many rows of codes from `next`.
  template <DType kType, int kQueries>
  MS_OPS_INLINE void Score(const Query* queries, const char* rows, int64_t count, const char* next) {
    const int64_t pitch = pitch_, code_bytes = 4 * p_.CodeBytes();
    for (int64_t position = 0; position < count; position += 4, next += code_bytes) {
      for (int64_t byte = 0; byte < code_bytes; byte += kCacheLine) __builtin_prefetch(next + byte);
      const char* four[4];
      MS_OPS_UNROLL
      for (int k = 0; k < 4; ++k) four[k] = Advance(rows, kType, Smaller(position + k, count - 1) * pitch);
      Floats sums[kQueries][4];
      Clear(sums);
      for (int64_t column = 0; column < pitch; column += kLanes) {
        MS_OPS_UNROLL
        for (int k = 0; k < 4; ++k) {
          const Floats key = Load<kType>(Advance(four[k], kType, column));
          MS_OPS_UNROLL
          for (int i = 0; i < kQueries; ++i)
            sums[i][k] = MultiplyAdd(LoadAs<Floats>(queries[i].values + column), key, sums[i][k]);
        }
      }
      MS_OPS_UNROLL
      for (int i = 0; i < kQueries; ++i) StoreAs(weights_[i] + position, SumLanes<FourFloats>(sums[i]));
    }
  }

  // Turns a query's products into the weights of the rows of values.
  template <bool kAreCodes>
  void Weigh(const Query& query, float* weights, const Cache& keys, const Cache& values,
             int64_t count) const {
    Gathered& gathered = *query.gathered;
    const auto is_filled = [count](int64_t i) {
      return LeadingLanes{Smaller<int64_t>(count - i, kLanes)}.At(0);
    };
    const auto load = [count](const float* from, int64_t i) MS_OPS_INLINE_LAMBDA {
      if (i + kLanes <= count) return LoadAs<Floats>(from + i);
      Floats some = {};
      for (int lane = 0; i + lane < count; ++lane) some[lane] = LoadAs<float>(from + i + lane);
      return some;
    };
    Floats peaks = Splat(gathered.peak);
    for (int64_t i = 0; i < count; i += kLanes) {
      Floats scores = LoadAs<Floats>(weights + i);
      if constexpr (kAreCodes) scores = (scores + load(keys.offset, i) * query.sum) * load(keys.scale, i);
      scores = Select(is_filled(i), scores, Splat(-__builtin_inff()));
      peaks = Larger(scores, peaks);
      StoreAs(weights + i, scores);
    }
    const Ints keys_of_peaks = KeysOf(peaks);
    gathered.Raise(ValuesOf(Ints{} + LargestLanes(keys_of_peaks, keys_of_peaks)[0])[0], pitch_);

    Floats sums[4] = {};
    for (int64_t i = 0; i < count; i += kLanes) {
      Floats weight = Exp(LoadAs<Floats>(weights + i) - gathered.peak);
      sums[0] += weight;
      if constexpr (kAreCodes) {
        weight *= load(values.scale, i);
        sums[1] = MultiplyAdd(weight, load(values.offset, i), sums[1]);
      }
      StoreAs(weights + i, weight);
    }
    const FourFloats summed = SumLanes<FourFloats>(sums);
    gathered.total += summed[0], gathered.shift += summed[1];
  }

  // Adds the weighted rows to kVectors of each query's columns. Meanwhile it requests those columns of
  // `next`.
  template <DType kType, int kQueries, int kVectors>
  MS_OPS_INLINE void Mix(const Query* queries, const char* rows, int64_t count, int64_t column,
                         const char* next) const {
    const int64_t row_bytes = BytesOf(kType, pitch_), code_bytes = p_.CodeBytes();
    Floats sums[kQueries][kVectors];
    Clear(sums);
    rows = Advance(rows, kType, column), next += p_.is_int4 ? column / 2 : column;
    for (int64_t position = 0; position < count; ++position, rows += row_bytes, next += code_bytes) {
      __builtin_prefetch(next);
      MS_OPS_UNROLL
      for (int k = 0; k < kVectors; ++k) {
        const Floats value = Load<kType>(Advance(rows, kType, k * kLanes));
        MS_OPS_UNROLL
        for (int i = 0; i < kQueries; ++i)
          sums[i][k] = MultiplyAdd(Splat(weights_[i][position]), value, sums[i][k]);
      }
    }
    MS_OPS_UNROLL
    for (int i = 0; i < kQueries; ++i) {
      float* const mixed = queries[i].gathered->mixed + column;
      MS_OPS_UNROLL
      for (int k = 0; k < kVectors; ++k)
        StoreAs(mixed + k * kLanes, LoadAs<Floats>(mixed + k * kLanes) + sums[i][k]);
    }
  }

  const CacheAttentionProblem& p_;
  int64_t pitch_;
  alignas(kCacheLine) float weights_[kMostQueries][kPositions] = {}, stage_[kStageSize];
};

}  // namespace ms_ops::cpu::MS_OPS_ISA
