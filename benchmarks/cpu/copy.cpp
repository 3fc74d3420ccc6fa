// Plain copies on the kernels' own threads: the limit that the kernels are measured against.
#include <cstring>

#include "op_cpu/runtime/schedule.h"

#if defined(__x86_64__)
#include <emmintrin.h>
#endif

using ms_ops::cpu::ParallelFor;

constexpr int64_t kChunkBytes = 128 << 10;

// One call per thread, so that a large copy is large enough for the C library to bypass the caches.
extern "C" void CopyWithMemcpy(const char* from, char* to, int64_t bytes, int threads) {
  ParallelFor({threads, kChunkBytes, false}, {threads, 2 * bytes}, [=](int64_t begin, int64_t end) {
    const int64_t first = bytes * begin / threads;
    std::memcpy(to + first, from + first, bytes * end / threads - first);
  });
}

// The kernels' loop without their arithmetic. `to` is a multiple of 16; a last part of a line is left out.
extern "C" void CopyStreaming(const char* from, char* to, int64_t bytes, int threads) {
  ParallelFor({threads, kChunkBytes, true}, {bytes / 64, 2 * bytes}, [=](int64_t begin, int64_t end) {
    for (int64_t i = begin * 64; i < end * 64; i += 64) {
      __builtin_prefetch(from + i + 4096, 0, 2);
#if defined(__x86_64__)
#pragma GCC unroll 4
      for (int k = 0; k < 4; ++k) {
        _mm_stream_si128(reinterpret_cast<__m128i*>(to + i) + k,
                         _mm_loadu_si128(reinterpret_cast<const __m128i*>(from + i) + k));
      }
#else
      std::memcpy(to + i, from + i, 64);
#endif
    }
  });
}
