// The products of a batch of tokens with each row of the weight, and with themselves.
#pragma once

#include "op_cpu/simd/map.h"
#include "op_cpu/simd/tiles.h"
#include "op_host/hc_pre/shapes.h"

namespace ms_ops::cpu::MS_OPS_ISA {

constexpr int kGateBatch = 16;  // Tokens that share each read of the weight. They fill the widest vector.
constexpr int kMostGates = HcPreCall::kMaxStreams * (HcPreCall::kMaxStreams + 2);

// A row for each gate and one for the squares, with a column for each token.
using Projections = float[kMostGates + 1][kGateBatch];

class Projector {
 public:
  Projector(const HcPreProblem& p, const float* weight)
      : p_(p), weight_(weight), depth_(p.streams * p.columns) {}

  void Project(const char* residual, int64_t tokens, Projections& sums) {
    std::memset(sums, 0, (p_.gates + 1) * sizeof sums[0]);
    for (int64_t at = 0; at < depth_; at += kDepth) {
      const int64_t count = Smaller(kDepth, depth_ - at);
      for (int64_t token = 0; token < tokens; token += kTokens) {
        Stage(Advance(residual, p_.value_type, token * depth_ + at), tokens - token, count,
              &sums[p_.gates][token]);
        for (int64_t gate = 0; gate < p_.gates; gate += kGates) Multiply(gate, at, count, token, sums);
      }
    }
  }

 private:
  // Twelve sums and their operands fill 16 registers. The staged tokens fill half the first-level cache.
  static constexpr int kTokens = 4, kGates = 3;
  static constexpr int64_t kDepth = 1024;

  static MS_OPS_INLINE void AddTo(float* sums, const Floats (&tile)[kTokens]) {
    StoreAs(sums, LoadAs<FourFloats>(sums) + SumLanes<FourFloats>(tile));
  }

  // Widens up to kTokens tokens, padded with zeros, and adds up their squares.
  void Stage(const char* from, int64_t tokens, int64_t count, float* squares) {
    for (int token = 0; token < kTokens; ++token) {
      if (token < tokens) Widen(p_.value_type, from, token * depth_, count, stage_[token]);
      const int64_t filled = token < tokens ? count : 0;
      Repeat(0, count - filled + kLanes, stage_[token] + filled);
    }
    Floats tile[kTokens] = {};
    for (int64_t k = 0; k < count; k += kLanes) {
      MS_OPS_UNROLL
      for (int token = 0; token < kTokens; ++token) {
        const Floats values = LoadAs<Floats>(stage_[token] + k);
        tile[token] = MultiplyAdd(values, values, tile[token]);
      }
    }
    AddTo(squares, tile);
  }

  MS_OPS_INLINE void Accumulate(Floats (&tile)[kGates][kTokens], const Floats (&weights)[kGates],
                                int64_t k) const {
    MS_OPS_UNROLL
    for (int token = 0; token < kTokens; ++token) {
      const Floats values = LoadAs<Floats>(stage_[token] + k);
      MS_OPS_UNROLL
      for (int i = 0; i < kGates; ++i) tile[i][token] = MultiplyAdd(weights[i], values, tile[i][token]);
    }
  }

  void Multiply(int64_t gate, int64_t at, int64_t count, int64_t token, Projections& sums) const {
    const float* rows[kGates];
    Floats tile[kGates][kTokens], weights[kGates];
    for (int i = 0; i < kGates; ++i) rows[i] = weight_ + Smaller(gate + i, p_.gates - 1) * depth_ + at;
    Clear(tile);
    int64_t k = count / kLanes * kLanes;
    if (k < count) {
      float tails[kGates][kLanes] = {};
      MS_OPS_UNROLL
      for (int i = 0; i < kGates; ++i) std::memcpy(tails[i], rows[i] + k, (count - k) * sizeof(float));
      Accumulate(tile, {LoadAs<Floats>(tails[0]), LoadAs<Floats>(tails[1]), LoadAs<Floats>(tails[2])}, k);
    }
    const int64_t whole = k;
    for (k = 0; k < whole; k += kLanes) {
      MS_OPS_UNROLL
      for (int i = 0; i < kGates; ++i) weights[i] = LoadAs<Floats>(rows[i] + k);
      Accumulate(tile, weights, k);
    }
    MS_OPS_UNROLL
    for (int i = 0; i < kGates; ++i) {
      if (gate + i < p_.gates) AddTo(&sums[gate + i][token], tile[i]);
    }
  }

  const HcPreProblem& p_;
  const float* weight_;
  int64_t depth_;
  alignas(kCacheLine) float stage_[kTokens][kDepth + kBlock];
};

}  // namespace ms_ops::cpu::MS_OPS_ISA
