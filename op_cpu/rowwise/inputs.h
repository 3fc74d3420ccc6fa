// What the loops over a row read besides the row itself: vectors such as gamma, and the next row.
#pragma once

#include "op_cpu/simd/map.h"
#include "op_host/rowwise/problem.h"

namespace ms_ops::cpu::MS_OPS_ISA {

// The most values of a row that are staged at a time. A longer row is computed twice to be quantized.
constexpr int64_t kRowSpan = 16384;

// A float for each column, as an input of Map.
struct Columns {
  const float* data;
  int64_t
      mask;  // 0 makes every block read the first one. That costs less than a loop for each absent vector.

  MS_OPS_INLINE Floats At(int64_t block, int lane) const {
    return LoadAs<Floats>(data + (block & mask) + lane);
  }
  MS_OPS_INLINE void PrefetchFor(int64_t) const {}
  MS_OPS_INLINE void Pad(int64_t count, Block* copy) {
    std::memset(copy, 0, sizeof *copy);
    data = static_cast<const float*>(std::memcpy(copy, data, count * sizeof(float)));
  }
};

// Reads a vector of any float type, and keeps the last span that it widened.
class ColumnReader {
 public:
  ColumnReader(const OptionalInput& input, const void* data, float if_absent) : input_(input), data_(data) {
    if (!input.is_given) Repeat(if_absent, kBlock, floats_);
  }

  Columns Read(int64_t first, int64_t count) {
    if (!input_.is_given) return {floats_, 0};
    if (input_.type == DType::kFloat32) return {static_cast<const float*>(data_) + first, -1};
    if (first != first_) Widen(input_.type, data_, first, count, floats_);
    first_ = first;
    return {floats_, -1};
  }

  // The same, times the same span of `factors`.
  Columns ReadTimes(ColumnReader& factors, int64_t first, int64_t count) {
    if (!input_.is_given || !factors.input_.is_given) return Read(first, count);
    if (first != first_) {
      WithFloatType(input_.type, [&](auto type) {
        Map<DType::kFloat32>(
            floats_, count, false, [](Floats value, Floats factor) { return value * factor; },
            Input<type, false>(Advance(data_, type, first)), factors.Read(first, count));
      });
    }
    first_ = first;
    return {floats_, -1};
  }

 private:
  OptionalInput input_;
  const void* data_;
  int64_t first_ = -1;
  alignas(kCacheLine) float floats_[kRowSpan];
};

// The two arrays of `count` values that follow `first` and `second`. A row takes several loops, of which only
// one reads memory. Each requests some eighths of the next row, so that memory is busy throughout.
template <DType kType>
struct Upcoming {
  const void *first, *second;
  int64_t count;

  struct Part {
    Fetch first, second;

    // Called once for each block.
    MS_OPS_INLINE void Request() {
      first.Request<kType>();
      second.Request<kType>();
      first.address += first.bytes_per_block;
      second.address += first.bytes_per_block;
    }
  };

  Part Eighths(int begin, int end) const {
    const auto share = [&](const void* data) {
      Fetch fetch = Fetch::Share(data, kType, count, begin, end - begin);
      fetch.address += Larger<int64_t>(0, kLookAhead - BytesOf(kType, count));  // A short row is too near.
      return fetch;
    };
    return {share(first), share(second)};
  }
};

// Map, while it requests `ahead`.
template <DType kType, typename Part, typename Formula, typename... Inputs>
MS_OPS_INLINE void MapSpan(void* y, int64_t count, bool streaming, Part& ahead, Formula formula,
                           Inputs... inputs) {
  Block copies[sizeof...(inputs)];
  PadIfShort(count, copies, inputs...);
  Fill<kType>(y, count, streaming, [&](int64_t i, int64_t) MS_OPS_INLINE_LAMBDA {
    ahead.Request();
    return Evaluate(i, formula, inputs...);
  });
}

}  // namespace ms_ops::cpu::MS_OPS_ISA
