// When a loop writes with streaming stores, which bypass the caches. They save reading the output's cache
// lines first, but take more instructions than plain stores.
#pragma once

#include "op_cpu/simd/formats.h"

namespace ms_ops::cpu::MS_OPS_ISA {

// What a loop spends time on besides converting its values.
enum class Burden { kNone, kSplitStores, kDivisions };

// Streaming pays only where memory limits a loop. Where its arithmetic does, the extra instructions slow it.
MS_OPS_INLINE constexpr bool HasTimeToStream(DType type, Burden burden = Burden::kNone) {
  if (burden == Burden::kDivisions) return type == DType::kFloat32;
  if (burden == Burden::kSplitStores && type == DType::kBFloat16) return false;
  return !IsFloat8(type) && type != DType::kInt4;
}

// Whether to stream `bytes` to `y`, given that the whole output is too large for the caches.
MS_OPS_INLINE bool ShouldStream(DType type, const void* y, int64_t bytes, Burden burden = Burden::kNone) {
  return HasTimeToStream(type, burden) && (reinterpret_cast<uintptr_t>(y) | bytes) % 16 == 0;
}

// The same for several rows that are written by turns. Each leaves a cache line half written at either end,
// which in a short row costs more than streaming saves.
MS_OPS_INLINE bool ShouldStreamRows(DType type, const void* y, int64_t row_bytes, int64_t pitch_bytes) {
  constexpr int64_t kLeastRowBytes = 2048;
  return ShouldStream(type, y, row_bytes) && pitch_bytes % kCacheLine == 0 && row_bytes >= kLeastRowBytes;
}

// Where the second block starts, so that it and the later ones are streamed in whole registers.
template <DType kType>
MS_OPS_INLINE int64_t SecondBlock(const void* y) {
  constexpr size_t kRegister = sizeof(Pack<kType>({})[0]);
  const int64_t head_bytes = -reinterpret_cast<uintptr_t>(y) % Smaller(kRegister, kWidestStreamingStore);
  return head_bytes == 0 ? kBlock : head_bytes * 8 / BitsOf(kType);
}

}  // namespace ms_ops::cpu::MS_OPS_ISA
