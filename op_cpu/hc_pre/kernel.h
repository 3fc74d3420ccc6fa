// Turns each batch of tokens' projections into gates, a token to a lane, and mixes the streams by them.
#pragma once

#include "op_cpu/hc_pre/projection.h"
#include "op_cpu/runtime/schedule.h"
#include "op_cpu/simd/functions.h"

namespace ms_ops::cpu::MS_OPS_ISA {

// Divides each line of an n by n matrix by its sum plus epsilon. The steps are between lines, and along one.
inline void Balance(Floats* matrix, int64_t n, int64_t line_step, int64_t step, float epsilon) {
  for (int64_t line = 0; line < n; ++line, matrix += line_step) {
    Floats sum = Splat(epsilon);
    for (int64_t i = 0; i < n; ++i) sum += matrix[i * step];
    const Floats inverse = 1 / sum;
    for (int64_t i = 0; i < n; ++i) matrix[i * step] *= inverse;
  }
}

inline void Sinkhorn(const HcPreProblem& p, Floats* comb) {
  const int64_t n = p.streams;
  for (Floats* row = comb; row < comb + n * n; row += n) {
    Floats largest = row[0];
    for (int64_t j = 1; j < n; ++j) largest = Larger(largest, row[j]);
    for (int64_t j = 0; j < n; ++j) row[j] = Exp(row[j] - largest);
  }
  Balance(comb, n, n, 1, 0);
  for (int64_t i = 0; i < n * n; ++i) comb[i] += p.floor;
  for (int64_t round = 0; round < p.iterations; ++round) {
    if (round > 0) Balance(comb, n, n, 1, p.epsilon);
    Balance(comb, n, 1, n, p.epsilon);
  }
}

// Of the tokens in one vector, from `first` on: n of pre, n of post, and n * n of comb.
inline void MakeGates(const HcPreProblem& p, const Projections& sums, int64_t first, const float* gain,
                      const float* bias, Floats* gates) {
  const int64_t n = p.streams;
  Floats inverse_rms = {};
  for (int lane = 0; lane < kLanes; ++lane) {
    inverse_rms[lane] = InverseRms(sums[p.gates][first + lane], n * p.columns, p.epsilon);
  }
  for (int64_t i = 0; i < p.gates; ++i) {
    const Floats mix = LoadAs<Floats>(sums[i] + first) * inverse_rms;
    gates[i] = mix * LoadAs<float>(gain + (i >= n) + (i >= 2 * n)) + LoadAs<float>(bias + i);
  }
  for (int64_t i = 0; i < n; ++i) {
    gates[i] = KeepingNan(gates[i], Sigmoid(gates[i])) + p.floor;
    gates[n + i] = KeepingNan(gates[n + i], 2 * Sigmoid(gates[n + i]));
  }
  Sinkhorn(p, gates + 2 * n);
}

// One token's x.
template <DType kType>
void MixStreams(const HcPreProblem& p, const char* residual, const float* pre, char* x, bool streaming) {
  const int64_t n = p.streams;
  int64_t pitch = BytesOf(kType, p.columns);
  char padded[HcPreCall::kMaxStreams][BytesOf(kType, kBlock)];
  if (p.columns < kBlock) {
    std::memset(padded, 0, n * sizeof padded[0]);
    for (int64_t i = 0; i < n; ++i) std::memcpy(padded[i], residual + i * pitch, pitch);
    residual = reinterpret_cast<const char*>(padded), pitch = sizeof padded[0];
  }
  Fill<kType>(x, p.columns, streaming, [&](int64_t column, int64_t) MS_OPS_INLINE_LAMBDA {
    Block sums = {};
    for (int64_t i = 0; i < n; ++i) {
      const Input<kType, false> stream(residual + i * pitch);
      MS_OPS_UNROLL
      for (int k = 0; k < kBlockVectors; ++k)
        sums[k] = MultiplyAdd(Splat(pre[i]), stream.At(column, k * kLanes), sums[k]);
    }
    return sums;
  });
}

inline void HcPre(const Schedule& schedule, const HcPreProblem& p, const void* residual, const float* weight,
                  const float* gain, const float* bias, void* x, float* post, float* comb) {
  const int64_t n = p.streams, depth = n * p.columns;
  const auto mix = WithFloatType(p.value_type, [](auto type) { return &MixStreams<type>; });
  // Sixteen products take about as long as a byte of memory.
  const Work work = {p.tokens, p.tokens * (BytesOf(p.value_type, depth) + depth * p.gates / 16), 4};
  ParallelFor(schedule, work, [&](int64_t begin, int64_t end) {
    Projector projector(p, weight);
    Projections sums;
    Floats gates[kMostGates];
    float own[kMostGates];
    for (int64_t token = begin; token < end; ++token) {
      const char* const streams = Advance(residual, p.value_type, token * depth);
      const int64_t place = (token - begin) % kGateBatch;
      if (place == 0) projector.Project(streams, Smaller<int64_t>(kGateBatch, end - token), sums);
      if (place % kLanes == 0) MakeGates(p, sums, place, gain, bias, gates);
      for (int64_t i = 0; i < p.gates; ++i) own[i] = gates[i][place % kLanes];
      std::memcpy(post + token * n, own + n, n * sizeof(float));
      std::memcpy(comb + token * n * n, own + 2 * n, n * n * sizeof(float));
      if (depth > 0) mix(p, streams, own, Advance(x, p.value_type, token * p.columns), schedule.streaming);
    }
  });
}

}  // namespace ms_ops::cpu::MS_OPS_ISA
