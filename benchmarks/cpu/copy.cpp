// Plain copies, reads and multiplies on the kernels' own threads: the limits that the kernels are measured
// against.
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

// A last part of a line is left out.
extern "C" void Read(const char* from, int64_t bytes, int threads) {
  ParallelFor({threads, kChunkBytes, false}, {bytes / 64, bytes}, [=](int64_t begin, int64_t end) {
    typedef int32_t Line __attribute__((vector_size(64)));
    Line seen = {}, line;
    for (int64_t i = begin * 64; i < end * 64; i += 64) {
      __builtin_prefetch(from + i + 4096, 0, 2);
      std::memcpy(&line, from + i, 64);
      seen |= line;
    }
    line = seen;
    asm volatile("" : : "m"(line));
  });
}

// Runs nothing but AVX2's 16-bit multiply-adds on each thread. Returns how many, or 0 without AVX2.
extern "C" int64_t MultiplyShorts(int64_t steps, int threads) {
#if defined(__x86_64__)
  if (!__builtin_cpu_supports("avx2")) return 0;
  ParallelFor({threads, 1, false}, {threads, 2 * threads}, [=](int64_t begin, int64_t end) {
    for (int64_t i = begin * steps; i < end * steps; ++i) {
      asm volatile(".rept 16\n vpmaddwd %%ymm0, %%ymm0, %%ymm1\n .endr" : : : "xmm1");
    }
    asm volatile("vzeroupper");
  });
  return threads * steps * 16 * 16;
#else
  return 0;
#endif
}
