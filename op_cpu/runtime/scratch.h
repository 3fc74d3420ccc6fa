// Memory that lasts for one call, in one allocation.
#pragma once

#include <cstddef>
#include <cstdint>
#include <new>

// No copy of these may be shared between instruction sets: see kernel_table.cpp.
namespace ms_ops::cpu::MS_OPS_ISA {

constexpr size_t kScratchAlignment = 64;

template <typename T>
struct Share {
  T** array;
  size_t bytes;
};

// Asks for `count` uninitialised elements.
template <typename T>
Share<T> Take(T** array, int64_t count) {
  return {array, (count * sizeof(T) + kScratchAlignment - 1) / kScratchAlignment * kScratchAlignment};
}

class Scratch {
 public:
  Scratch() = default;
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() { operator delete(memory_); }

  // Points each array at its share. Call it once.
  template <typename... T>
  void Carve(Share<T>... shares) {
    memory_ = operator new((shares.bytes + ... + kScratchAlignment));
    char* next = static_cast<char*>(memory_) + -reinterpret_cast<uintptr_t>(memory_) % kScratchAlignment;
    ((*shares.array = reinterpret_cast<T*>(next), next += shares.bytes), ...);
  }

 private:
  void* memory_ = nullptr;
};

}  // namespace ms_ops::cpu::MS_OPS_ISA
