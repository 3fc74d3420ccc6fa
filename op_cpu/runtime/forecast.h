// Between a network's nodes the workers are idle, and so is memory. A network reads its weights in the same
// order for every token, so the workers use that time to request the weights that came next the last time.
// A request never faults and changes no result, so a wrong or stale guess costs only itself.
#pragma once

#include <algorithm>

#include "op_cpu/runtime/schedule.h"

namespace ms_ops::cpu {

class Forecast {
 public:
  // Notes that these are being read. Returns those that followed them the last time, if any did.
  Weights After(const Weights& weights) {
    const uintptr_t key = weights.arrays[0].address;
    if (key == 0) return {};
    EntryOf(last_) = {last_, weights};
    last_ = key;
    return EntryOf(key).key == key ? EntryOf(key).next : Weights{};
  }

 private:
  struct Entry {
    uintptr_t key;
    Weights next;
  };

  static constexpr int kIndexBits = 12;
  Entry& EntryOf(uintptr_t key) { return entries_[uint64_t{key} * 0x9E3779B97F4A7C15 >> (64 - kIndexBits)]; }

  uintptr_t last_ = 0;
  Entry entries_[1 << kIndexBits] = {};
};

// Requests the start of one share of the weights, until `should_stop`.
template <typename Condition>
void RequestShare(const Weights& weights, int share, int shares, Condition should_stop) {
  constexpr int64_t kLine = 64, kStepBytes = 2048;
  constexpr int64_t kMostBytes = 384 << 10;  // They must stay in the second cache.
  int64_t bytes = 0;
  for (const auto& array : weights.arrays) bytes += array.bytes / shares;
  const int64_t steps = bytes / kStepBytes;
  for (int64_t step = 0; step < std::min(steps, kMostBytes / kStepBytes) && !should_stop(); ++step) {
    for (const auto& array : weights.arrays) {
      const int64_t own = array.bytes / shares, end = own * share + own * (step + 1) / steps;
      for (int64_t at = own * share + own * step / steps; at < end; at += kLine) {
        __builtin_prefetch(reinterpret_cast<const void*>(array.address + at), 0, 2);
      }
    }
  }
}

}  // namespace ms_ops::cpu
