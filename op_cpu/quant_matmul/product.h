// One weight's product: its operands, how a row of x becomes integers, and how sums become y.
#pragma once

#include "op_cpu/quant/group_index.h"
#include "op_cpu/quant_matmul/dots.h"
#include "op_cpu/runtime/schedule.h"
#include "op_cpu/runtime/scratch.h"
#include "op_cpu/simd/map.h"
#include "op_cpu/simd/tiles.h"
#include "op_host/quant_matmul/shapes.h"

namespace ms_ops::cpu::MS_OPS_ISA {

MS_OPS_INLINE constexpr int64_t DivideUp(int64_t count, int64_t size) { return (count + size - 1) / size; }

// Some rows of x and y, and the one expert that they belong to.
struct Product {
  const QuantMatmulProblem& p;
  bool is_exact;
  int64_t rows;
  const char *x, *codes, *scale, *offset, *bias;
  const float *token_scale, *smooth_scales;
  char* y;

  // The most channels that Write() takes.
  static constexpr int kMostChannels = 64;

  MS_OPS_INLINE Product Rows(int64_t first, int64_t count) const {
    Product part = *this;
    part.rows = count;
    part.x = Advance(x, p.x_type, first * p.depth);
    part.y = Advance(y, p.out_type, first * p.channels);
    if (p.has_token_scale) part.token_scale += first;
    return part;
  }

  MS_OPS_INLINE Product Expert(int64_t expert) const {
    Product part = *this;
    part.codes = Codes(expert * p.channels);
    part.scale = Advance(scale, p.scale_type, expert * p.channels * p.groups);
    if (p.has_offset) part.offset = Advance(offset, p.scale_type, expert * p.channels * p.groups);
    if (p.has_smooth) part.smooth_scales += expert * p.depth;
    if (p.has_bias) part.bias = Advance(bias, p.bias_type, expert * p.channels);
    return part;
  }

  MS_OPS_INLINE const char* Codes(int64_t channel) const {
    return Advance(codes, p.code_type, channel * p.depth);
  }
  MS_OPS_INLINE Weights AsWeights() const {
    const auto address = [](const char* data) { return reinterpret_cast<uintptr_t>(data); };
    const int64_t scale_bytes = BytesOf(p.scale_type, p.channels * p.groups);
    return {{{address(codes), BytesOf(p.code_type, p.channels * p.depth)},
             {address(scale), scale_bytes},
             {address(offset), p.has_offset ? scale_bytes : 0}}};
  }
  MS_OPS_INLINE float TokenScale(int64_t row) const {
    return p.has_token_scale ? LoadAs<float>(token_scale + row) : 1;
  }

  // Writes a row of x as integers, and returns what one of them is worth. A float row is scaled by a power of
  // two until its largest value fills 16 bits, so each value is off by at most 2^-15 of that one.
  template <typename Term>
  double ToTerms(int64_t row, Term* terms) const {
    const char* from = Advance(x, p.x_type, row * p.depth);
    if constexpr (sizeof(Term) == 2) {
      if (!p.HasInt8Rows())
        return WithFloatType(p.x_type, [&](auto type) { return RoundToInt16<type>(from, terms); });
    }
    // 16-bit terms are widened from the second half of their own room.
    char* const codes = reinterpret_cast<char*>(terms) + (sizeof(Term) - 1) * p.depth;
    float worth = TokenScale(row);
    if (p.has_smooth) {
      worth = WithFloatType(p.x_type, [&](auto type) { return RoundToInt8<type>(from, codes); });
      from = codes;
    }
    if constexpr (sizeof(Term) == 1) {
      if (from != codes) std::memcpy(terms, from, p.depth);
    } else {
      int64_t k = 0;
      for (; k + 2 * kLanes <= p.depth; k += 2 * kLanes) StoreAs(terms + k, LoadBytesAsShorts(from + k));
      for (; k < p.depth; ++k) terms[k] = static_cast<int8_t>(from[k]);
    }
    return worth;
  }

  // What Write() will read for these channels.
  MS_OPS_INLINE void RequestChannels(int64_t first, int64_t count) const {
    const auto request = [&](const char* from, DType type) MS_OPS_INLINE_LAMBDA {
      const Fetch fetch = Fetch::Ahead(from, type, BytesOf(type, first));
      for (int byte = 0; byte < BytesOf(type, count) + kCacheLine; byte += kCacheLine)
        fetch.RequestLine(byte);
    };
    if (p.groups == 1) request(scale, p.scale_type);
    if (p.has_bias) request(bias, p.bias_type);
  }

  // Writes `count` channels of each row. An exact product's sums are those of the integers. Any other's hold
  // the weight's scales and the row's worth already.
  using Sums = float[kMostChannels];
  void Write(const Sums* sums, const double* worth, int64_t first, int64_t count) const {
    float scales[kMostChannels], biases[kMostChannels];
    is_exact ? Widen(p.scale_type, scale, first, count, scales) : Repeat(1, count, scales);
    p.has_bias ? Widen(p.bias_type, bias, first, count, biases) : Repeat(0, count, biases);
    WithFloatType(p.out_type, [&](auto type) {
      for (int64_t row = 0; row < rows; ++row) {
        const float token_scale = is_exact ? worth[row] : 1;
        const auto formula = [token_scale](Floats sum, Floats scale, Floats bias) {
          return sum * scale * token_scale + bias;
        };
        Map<type>(Advance(y, type, row * p.channels + first), count, false, formula, Staged(sums[row]),
                  Staged(scales), Staged(biases));
      }
    });
  }

 private:
  // The largest magnitude in a row, times smooth_scales if there are any. A NaN is the largest.
  template <DType kType>
  float Peak(const char* from) const {
    const auto magnitudes = [&](const char* values, const float* factors) MS_OPS_INLINE_LAMBDA {
      return MagnitudeBits(p.has_smooth ? Load<kType>(values) * LoadAs<Floats>(factors)
                                        : Load<kType>(values));
    };
    const int64_t whole = p.depth / kLanes * kLanes;
    char tail[kVectorBytes] = {};
    float tail_factors[kLanes] = {};
    std::memcpy(tail, from + BytesOf(kType, whole), BytesOf(kType, p.depth - whole));
    if (p.has_smooth) std::memcpy(tail_factors, smooth_scales + whole, (p.depth - whole) * sizeof(float));
    Ints largest = magnitudes(tail, tail_factors);
    for (int64_t k = 0; k < whole; k += kLanes) {
      largest =
          Larger(largest, magnitudes(from + BytesOf(kType, k), p.has_smooth ? smooth_scales + k : nullptr));
    }
    return BitCast<float>(LargestLanes(largest, largest)[0]);
  }

  // Gives the codes and the scale of a symmetric dynamic_quant.
  template <DType kType>
  float RoundToInt8(const char* from, char* codes) const {
    const float worth = LargerOrNan(Splat(Peak<kType>(from) / INT8_MAX), Splat(__FLT_MIN__))[0];
    const auto encode = [step = 1 / worth](Floats values, Floats factors) { return values * factors * step; };
    Map<DType::kInt8>(codes, p.depth, false, encode, Input<kType, false>(from), Staged(smooth_scales));
    return worth;
  }

  // It may write up to a vector of terms too many.
  template <DType kType>
  double RoundToInt16(const char* from, int16_t* terms) const {
    const float peak = Peak<kType>(from);
    if (!__builtin_isfinite(peak)) {
      std::memset(terms, 0, p.depth * sizeof *terms);
      return __builtin_nan("");
    }

    // In two factors, since a subnormal row needs more than a float holds.
    const int shift = peak == 0 ? 0 : 14 - __builtin_ilogbf(peak);
    const float first = __builtin_ldexpf(1, shift / 2), second = __builtin_ldexpf(1, shift - shift / 2);
    const auto round = [&](const char* values, int16_t* to) MS_OPS_INLINE_LAMBDA {
      constexpr float kAnchor = 0x1.8p23f;  // Adding it leaves the nearest integer in the lowest bits.
      typedef int16_t Half __attribute__((vector_size(kVectorBytes / 2)));
      const Floats anchored = AtMost(Load<kType>(values) * first * second, INT16_MAX) + kAnchor;
      StoreAs(to, __builtin_convertvector(BitCast<Ints>(anchored), Half));
    };
    const int64_t whole = p.depth / kLanes * kLanes;
    char tail[kVectorBytes] = {};
    std::memcpy(tail, from + BytesOf(kType, whole), BytesOf(kType, p.depth - whole));
    for (int64_t k = 0; k < whole; k += kLanes) round(from + BytesOf(kType, k), terms + k);
    round(tail, terms + whole);
    return __builtin_ldexp(1, -shift);
  }
};

// Calls body(product) for each expert that has rows. Without experts, that is the whole.
template <typename Body>
void ForEachExpert(const Product& whole, const void* group_index, const Body& body) {
  const QuantMatmulProblem& p = whole.p;
  const GroupIndex groups = {p.has_group ? group_index : nullptr, p.group_type, p.experts, p.rows};
  for (int64_t expert = 0, first = 0; expert < p.experts && p.channels > 0; ++expert) {
    const int64_t end = groups.EndOf(expert);
    if (end > first) body(whole.Expert(expert).Rows(first, end - first));
    first = end;
  }
}

inline Product WholeProduct(const QuantMatmulProblem& p, const void* x, const void* weight, const void* scale,
                            const void* offset, const void* bias, const float* token_scale,
                            const float* smooth_scales, void* y) {
  const auto bytes = [](const void* data) { return static_cast<const char*>(data); };
  // Whether the result is defined bit for bit, from the sum of the codes' products.
  const bool is_exact = p.HasInt8Rows() && p.groups == 1 && !p.has_offset;
  return {p,
          is_exact,
          p.rows,
          bytes(x),
          bytes(weight),
          bytes(scale),
          bytes(offset),
          bytes(bias),
          token_scale,
          smooth_scales,
          static_cast<char*>(y)};
}

}  // namespace ms_ops::cpu::MS_OPS_ISA
