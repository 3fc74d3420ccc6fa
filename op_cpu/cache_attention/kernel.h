// Writes the new keys and values, and then shares the queries out over the threads.
//
// A call with few queries also cuts the positions into segments of a fixed length, and merges what each has
// gathered. So the threads share one long sequence, and their number changes no bit.
#pragma once

#include "op_cpu/cache_attention/attention.h"
#include "op_cpu/runtime/schedule.h"
#include "op_cpu/runtime/scratch.h"

namespace ms_ops::cpu::MS_OPS_ISA {

struct AttentionOperands {
  const void *query, *key, *value, *positions;
  Cache keys, values;
  const float* rotary;
  void* y;
};

class CacheAttender {
 public:
  CacheAttender(const CacheAttentionProblem& p, const AttentionOperands& operands)
      : p_(p),
        on_(operands),
        pitch_((p.head_dim + kLanes - 1) / kLanes * kLanes),
        blocks_((p.Rows() + kBlockRows - 1) / kBlockRows) {}

  void Write(const Schedule& schedule) const {
    const DType code = p_.is_int4 ? DType::kInt4 : DType::kInt8;
    const Quantizer quantizer(DType::kFloat32, code, quant::CodingOf(code, false, LargestCode(code)));
    const int64_t heads = p_.batch * p_.heads;
    ParallelFor(schedule, {heads, heads * p_.tokens * kBytesPerRow}, [&](int64_t begin, int64_t end) {
      Head floats;
      for (int64_t at = begin * p_.tokens; at < end * p_.tokens; ++at) {
        const int64_t token = at % p_.tokens, head = at / p_.tokens % p_.heads,
                      sequence = at / p_.tokens / p_.heads;
        const int64_t position = PositionOf(sequence, token),
                      place = at / p_.tokens * p_.max_length + position;
        ReadHead(p_.key_type, on_.key, p_.key.At(sequence, head, token), p_.head_dim, RotaryAt(position),
                 floats);
        WriteHead(p_, quantizer, floats, on_.keys.From(p_, place));
        ReadHead(p_.value_type, on_.value, p_.value.At(sequence, head, token), p_.head_dim, nullptr, floats);
        WriteHead(p_, quantizer, floats, on_.values.From(p_, place));
      }
    });
  }

  void Attend(const Schedule& schedule) const {
    int64_t longest = 0, read = 0;
    for (int64_t at = 0; at < p_.batch * p_.tokens; ++at) {
      const int64_t length = PositionOf(at / p_.tokens, at % p_.tokens) + 1;
      longest = Larger(longest, length), read += length;
    }
    const int64_t jobs = p_.batch * p_.heads * blocks_;
    const int64_t bytes =
        p_.heads * p_.ratio * (read * 2 * p_.head_dim + p_.batch * p_.tokens * kBytesPerRow);
    const int64_t segments = p_.tokens <= kMostSegmentedTokens ? (longest + kSegment - 1) / kSegment : 1;
    if (segments > 1) return AttendInSegments(schedule, jobs, segments, bytes);
    ParallelFor(schedule, {jobs, bytes}, [&](int64_t begin, int64_t end) {
      Attention attention(p_, pitch_);
      alignas(kCacheLine) float mixed[kBlockRows * kMostHeadDim];
      Gathered gathered[kBlockRows];
      for (int64_t job = begin; job < end; ++job) {
        Gather(attention, job, 0, longest, gathered, mixed);
        Finish(job, gathered);
      }
    });
  }

 private:
  static constexpr int kBlockRows = Attention::kMostQueries;
  static constexpr int64_t kSegment = 1024, kMostSegmentedTokens = 8;
  static constexpr int64_t kBytesPerRow = 2048;  // Of memory, which take as long as the steps around a row.

  // One of the rows of a job, which asks one head of the cache.
  struct Row {
    int64_t sequence, head, token;
  };

  int64_t RowsOf(int64_t job) const {
    return Smaller<int64_t>(kBlockRows, p_.Rows() - job % blocks_ * kBlockRows);
  }
  Row RowOf(int64_t job, int64_t index) const {
    const int64_t head = job / blocks_, row = job % blocks_ * kBlockRows + index;
    return {head / p_.heads, head % p_.heads * p_.ratio + row % p_.ratio, row / p_.ratio};
  }
  int64_t PositionOf(int64_t sequence, int64_t token) const {
    return IntegerAt(on_.positions, p_.position_type, sequence * p_.position_step + token);
  }
  const float* RotaryAt(int64_t position) const {
    return p_.has_rotary ? on_.rotary + position * 2 * p_.head_dim : nullptr;
  }

  // Over the positions from `begin` to `end` that each row may see. The rows go together as far as all may.
  void Gather(Attention& attention, int64_t job, int64_t begin, int64_t end, Gathered* gathered,
              float* mixed) const {
    const int64_t rows = RowsOf(job), first = job / blocks_ * p_.max_length;
    alignas(kCacheLine) float values[kBlockRows][kMostHeadDim + kBlock];
    Query queries[kBlockRows];
    int64_t ends[kBlockRows], common = end;
    for (int64_t i = 0; i < rows; ++i) {
      const Row row = RowOf(job, i);
      const int64_t position = PositionOf(row.sequence, row.token);
      ends[i] = Smaller(end, position + 1), common = Smaller(common, ends[i]);
      gathered[i] = {-__FLT_MAX__, 0, 0, mixed + i * pitch_};
      Repeat(0, pitch_, gathered[i].mixed);
      ReadHead(p_.query_type, on_.query, p_.query.At(row.sequence, row.head, row.token), p_.head_dim,
               RotaryAt(position), values[i]);
      Floats sums[4] = {};
      for (int64_t k = 0; k < pitch_; k += kLanes) {
        const Floats scaled = LoadAs<Floats>(values[i] + k) * p_.scale;
        StoreAs(values[i] + k, scaled);
        sums[0] += scaled;
      }
      queries[i] = {values[i], SumLanes<FourFloats>(sums)[0], gathered + i};
    }
    const Cache keys = on_.keys.From(p_, first), held = on_.values.From(p_, first);
    attention.Run(queries, rows, keys, held, begin, common);
    for (int64_t i = 0; i < rows; ++i)
      attention.Run(queries + i, 1, keys, held, Larger(begin, common), ends[i]);
  }

  void Finish(int64_t job, const Gathered* gathered) const {
    for (int64_t i = 0; i < RowsOf(job); ++i) {
      const Row row = RowOf(job, i);
      const auto result = [shift = gathered[i].shift, inverse = 1 / gathered[i].total](Floats mixed) {
        return (mixed + shift) * inverse;
      };
      WithFloatType(p_.query_type, [&](auto type) {
        Map<type>(Advance(on_.y, type, p_.y.At(row.sequence, row.head, row.token)), p_.head_dim, false,
                  result, Staged(gathered[i].mixed));
      });
    }
  }

  void AttendInSegments(const Schedule& schedule, int64_t jobs, int64_t segments, int64_t bytes) const {
    Scratch scratch;
    Gathered* gathered;
    float* mixed;
    const int64_t parts = jobs * segments;
    scratch.Carve(Take(&gathered, parts * kBlockRows), Take(&mixed, parts * kBlockRows * pitch_));
    // The jobs of one head follow each other on a segment, which they then find in the cache.
    const auto part_of = [&](int64_t job, int64_t segment) {
      return (job / blocks_ * segments + segment) * blocks_ + job % blocks_;
    };
    ParallelFor(schedule, {parts, bytes}, [&](int64_t begin, int64_t end) {
      Attention attention(p_, pitch_);
      for (int64_t part = begin; part < end; ++part) {
        const int64_t job = part / blocks_ / segments * blocks_ + part % blocks_,
                      first = part / blocks_ % segments * kSegment;
        Gather(attention, job, first, first + kSegment, gathered + part * kBlockRows,
               mixed + part * kBlockRows * pitch_);
      }
    });
    for (int64_t job = 0; job < jobs; ++job) {
      Gathered* const whole = gathered + part_of(job, 0) * kBlockRows;
      for (int64_t segment = 1; segment < segments; ++segment) {
        for (int64_t i = 0; i < RowsOf(job); ++i)
          whole[i].Absorb(gathered[part_of(job, segment) * kBlockRows + i], pitch_);
      }
      Finish(job, whole);
    }
  }

  const CacheAttentionProblem& p_;
  AttentionOperands on_;
  int64_t pitch_, blocks_;
};

inline void CacheAttention(const Schedule& schedule, const CacheAttentionProblem& p, const void* query,
                           const void* key, const void* value, const void* positions, void* key_codes,
                           float* key_scale, float* key_offset, void* value_codes, float* value_scale,
                           float* value_offset, const float* rotary, void* y) {
  const Cache keys = {static_cast<char*>(key_codes), key_scale, key_offset},
              values = {static_cast<char*>(value_codes), value_scale, value_offset};
  const CacheAttender attender(
      p, {query, p.is_joined ? query : key, p.is_joined ? query : value, positions, keys, values, rotary, y});
  attender.Write(schedule);
  attender.Attend(schedule);
}

}  // namespace ms_ops::cpu::MS_OPS_ISA
