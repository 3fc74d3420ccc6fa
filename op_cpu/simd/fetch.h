// Prefetching. The processor's own prefetcher stops at each page, and idles while a loop works on cached
// data.
#pragma once

#include "op_cpu/simd/formats.h"

namespace ms_ops::cpu::MS_OPS_ISA {

// In bytes: a page. On Zen 2 the kernels are up to 10% slower at a quarter of it.
constexpr int64_t kLookAhead = 4096;

// The memory that a loop requests as it goes, so that it is in the cache when needed.
struct Fetch {
  uintptr_t address;  // An integer, since it may lie outside any buffer.
  int64_t bytes_per_block;

  // For a loop that reads from memory: its own input, a little later.
  static MS_OPS_INLINE Fetch Ahead(const void* data, DType type, int64_t bytes = kLookAhead) {
    return {reinterpret_cast<uintptr_t>(data) + bytes, BytesOf(type, kBlock)};
  }
  // For several loops over the same `count` values, which share the prefetching of the next `count`: this one
  // takes `eighths` of it, from `first_eighth` on.
  static MS_OPS_INLINE Fetch Share(const void* data, DType type, int64_t count, int first_eighth,
                                   int eighths) {
    const int64_t bytes = BytesOf(type, count);
    return {reinterpret_cast<uintptr_t>(data) + bytes + bytes * first_eighth / 8,
            BytesOf(type, kBlock) * eighths / 8};
  }

  MS_OPS_INLINE Fetch Skip(uint64_t values) const {
    return {address + values * bytes_per_block / kBlock, bytes_per_block};
  }
  MS_OPS_INLINE void RequestLine(int offset = 0) const {
    constexpr int kForReading = 0, kToSecondLevel = 2;  // A batch of rows would crowd the first.
    __builtin_prefetch(reinterpret_cast<const void*>(address + offset), kForReading, kToSecondLevel);
  }
  // For data that is read once, and would push the framework's own out of the last cache. AMD's processors
  // hold such a line in the second cache. Others may drop it from the first before it is used.
  MS_OPS_INLINE void RequestLineOnce() const {
    constexpr int kForReading = 0, kNotToBeKept = 0;
    __builtin_prefetch(reinterpret_cast<const void*>(address), kForReading, kNotToBeKept);
  }
  static MS_OPS_INLINE bool CanSpareLastCache() {
#if defined(__x86_64__)
    return __builtin_cpu_is("amd");
#else
    return false;
#endif
  }

  template <DType kType, int kValues = kBlock>
  MS_OPS_INLINE void Request() const {
    constexpr int kBytes = BytesOf(kType, kValues);
    MS_OPS_UNROLL
    for (int offset = 0; offset < kBytes; offset += kCacheLine) RequestLine(offset);
  }
};

}  // namespace ms_ops::cpu::MS_OPS_ISA
