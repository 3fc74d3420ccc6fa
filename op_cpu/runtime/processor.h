// The little that the runtime asks of the processor itself.
#pragma once

#include <cfenv>
#include <cstdint>

#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

namespace ms_ops::cpu {

// A float mode holds the rounding direction, the traps, and whether subnormals are flushed to zero.
#if defined(__x86_64__)
using FloatMode = uint32_t;
inline FloatMode GetFloatMode() { return _mm_getcsr(); }
inline void SetFloatMode(FloatMode mode) { _mm_setcsr(mode); }
inline void SetIeeeFloatMode() { SetFloatMode(_MM_MASK_MASK); }
inline void RelaxWhileSpinning() { _mm_pause(); }
inline void FinishStreamingStores() { _mm_sfence(); }
#elif defined(__aarch64__)
using FloatMode = uint64_t;
inline FloatMode GetFloatMode() {
  FloatMode mode;
  asm volatile("mrs %0, fpcr" : "=r"(mode));
  return mode;
}
inline void SetFloatMode(FloatMode mode) { asm volatile("msr fpcr, %0" : : "r"(mode) : "memory"); }
inline void SetIeeeFloatMode() { SetFloatMode(0); }
inline void RelaxWhileSpinning() { asm volatile("yield"); }
inline void FinishStreamingStores() {}
#else
using FloatMode = std::fenv_t;
inline FloatMode GetFloatMode() {
  FloatMode mode;
  std::fegetenv(&mode);
  return mode;
}
inline void SetFloatMode(const FloatMode& mode) { std::fesetenv(&mode); }
inline void SetIeeeFloatMode() { std::fesetenv(FE_DFL_ENV); }
inline void RelaxWhileSpinning() {}
inline void FinishStreamingStores() {}
#endif

// Frameworks turn flush-to-zero on for their threads; the contract keeps subnormals.
class IeeeFloatScope {
 public:
  IeeeFloatScope() : saved_(GetFloatMode()) { SetIeeeFloatMode(); }
  ~IeeeFloatScope() { SetFloatMode(saved_); }
  IeeeFloatScope(const IeeeFloatScope&) = delete;
  IeeeFloatScope& operator=(const IeeeFloatScope&) = delete;

 private:
  FloatMode saved_;
};

}  // namespace ms_ops::cpu
