// How one call is spread over threads, and how it stores. No result depends on it.
#pragma once

#include <cstdint>

namespace ms_ops::cpu {

struct Schedule {
  int threads;
  int64_t chunk_bytes;  // The least memory traffic that is worth handing to a thread.
  bool streaming;       // Whether the output is too large for the caches. simd/streaming.h does the rest.
};

// What a network keeps for a call, and the call reads once from start to end, item by item.
struct Weights {
  struct {
    uintptr_t address;
    int64_t bytes;
  } arrays[3];
};

// Items 0 to count - 1, to be handed out in ranges that start at multiples of `multiple`.
struct Work {
  int64_t count;
  int64_t bytes;  // The memory traffic of them all.
  int64_t multiple = 1;
  Weights weights = {};
};

using RangeFunction = void (*)(const void* context, int64_t begin, int64_t end);

void RunInParallel(const Schedule& schedule, const Work& work, RangeFunction function, const void* context);

// Calls body(begin, end) on disjoint ranges that cover the work, none of them empty. It must not throw.
template <typename Body>
void ParallelFor(const Schedule& schedule, const Work& work, const Body& body) {
  const RangeFunction call = [](const void* context, int64_t begin, int64_t end) {
    (*static_cast<const Body*>(context))(begin, end);
  };
  RunInParallel(schedule, work, call, &body);
}

}  // namespace ms_ops::cpu
