// Runs a kernel on the configured threads, in IEEE arithmetic whatever the caller's float mode.
#pragma once

#include "op_cpu/runtime/processor.h"
#include "op_cpu/runtime/settings.h"

namespace ms_ops::cpu {

// About 10 us of work, which is what waking a thread takes.
constexpr int64_t kChunkBytes = 128 << 10;
// A smaller output may still be in the last-level cache when the next operator reads it.
constexpr int64_t kStreamingBytes = 8 << 20;

template <typename Kernel, typename... Arguments>
void Launch(Kernel kernel, int64_t output_bytes, const Arguments&... arguments) {
  const IeeeFloatScope ieee;
  kernel({ThreadCount(), kChunkBytes, output_bytes >= kStreamingBytes}, arguments...);
}

}  // namespace ms_ops::cpu
