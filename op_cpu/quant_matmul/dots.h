// Integer dot products. Each 32-bit lane of a vector holds a few terms, and sums their products.
#pragma once

#include "op_cpu/simd/formats.h"

namespace ms_ops::cpu::MS_OPS_ISA {

using UnsignedShorts = uint16_t __attribute__((vector_size(kVectorBytes)));

// Sums wrap. A partial one may pass int32 where the whole does not.
MS_OPS_INLINE Ints WrappingAdd(Ints a, Ints b) {
  return BitCast<Ints>(BitCast<Words>(a) + BitCast<Words>(b));
}

#if defined(__AVX2__) && MS_OPS_VECTOR_BYTES > 16

#if MS_OPS_VECTOR_BYTES == 64
#define MS_OPS_X86(name, ...) BitCast<Ints>(_mm512_##name(__VA_ARGS__))
#define MS_OPS_VNNI(name, ...) MS_OPS_X86(name##_epi32, __VA_ARGS__)
constexpr int kRegisters = 32;
MS_OPS_INLINE Shorts LoadBytesAsShorts(const char* from) {
  return BitCast<Shorts>(_mm512_cvtepi8_epi16(LoadAs<__m256i>(from)));
}
constexpr int kPickable = 16;  // How many values Pick() chooses among, for each lane.
MS_OPS_INLINE Floats Pick(const float* values, Ints lanes) {
  return BitCast<Floats>(_mm512_permutexvar_ps(Raw(lanes), LoadAs<__m512>(values)));
}
#else
#define MS_OPS_X86(name, ...) BitCast<Ints>(_mm256_##name(__VA_ARGS__))
#define MS_OPS_VNNI(name, ...) MS_OPS_X86(name##_avx_epi32, __VA_ARGS__)
constexpr int kRegisters = 16;
MS_OPS_INLINE Shorts LoadBytesAsShorts(const char* from) {
  return BitCast<Shorts>(_mm256_cvtepi8_epi16(LoadAs<__m128i>(from)));
}
constexpr int kPickable = 4;  // A shuffle across the halves is slow on AMD's processors.
MS_OPS_INLINE Floats Pick(const float* values, Ints lanes) {
  return _mm256_permutevar_ps(_mm256_broadcast_ps(reinterpret_cast<const __m128*>(values)), Raw(lanes));
}
#endif

// Adds in the sum's own register. Left to itself, GCC regroups a tile's sums, spills them, and copies each at
// every step.
template <typename Lanes>
MS_OPS_INLINE Ints AddInPlace(Ints sum, Ints addend) {
  if (__builtin_constant_p(sum[0]) && sum[0] == 0) return addend;  // A sum starts as zeros.
#if MS_OPS_VECTOR_BYTES == 32 || defined(__AVX512F__)              // Not where the tests emulate AVX-512.
  if constexpr (std::is_same_v<Lanes, Shorts>) asm("vpaddw %1, %0, %0" : "+v"(sum) : "v"(addend));
  if constexpr (std::is_same_v<Lanes, Words>) asm("vpaddd %1, %0, %0" : "+v"(sum) : "v"(addend));
  return sum;
#else
  return BitCast<Ints>(BitCast<Lanes>(sum) + BitCast<Lanes>(addend));
#endif
}

#ifdef MS_OPS_BYTE_DOTS
constexpr bool kByteDotsAreUnsigned = true;
MS_OPS_INLINE Ints DotShorts(Ints sum, Ints w, Ints x) {
  return MS_OPS_VNNI(dpwssd, Raw(sum), Raw(w), Raw(x));
}
MS_OPS_INLINE Ints DotBytes(Ints sum, Ints w, Ints x) {
  return MS_OPS_VNNI(dpbusd, Raw(sum), Raw(w), Raw(x));
}
#else
#define MS_OPS_NIBBLE_DOTS
MS_OPS_INLINE Ints DotShorts(Ints sum, Ints w, Ints x) {
  return AddInPlace<Words>(sum, MS_OPS_X86(madd_epi16, Raw(w), Raw(x)));
}
// Unsigned bytes times signed ones, summed in 16 bits. It saturates on whole bytes, so it is for int4 alone.
MS_OPS_INLINE Ints DotNibbles(Ints sums, Ints w, Ints x) {
  return AddInPlace<Shorts>(sums, MS_OPS_X86(maddubs_epi16, Raw(w), Raw(x)));
}
#endif

MS_OPS_INLINE Floats AddProduct(Floats sum, Floats a, Floats b) { return MultiplyAdd(a, b, sum); }

#else  // NEON, or portable.

MS_OPS_INLINE Shorts LoadBytesAsShorts(const char* from) {
  typedef int8_t Half __attribute__((vector_size(kVectorBytes / 2)));
  return __builtin_convertvector(LoadAs<Half>(from), Shorts);
}
constexpr int kPickable = 4;
MS_OPS_INLINE Floats Pick(const float* from, Ints lanes) {
  const Floats values = LoadAs<Floats>(from);
  return Floats{values[lanes[0]], values[lanes[1]], values[lanes[2]], values[lanes[3]]};
}
// Not fused, which is slow where the processor lacks it.
MS_OPS_INLINE Floats AddProduct(Floats sum, Floats a, Floats b) { return sum + a * b; }

#ifdef MS_OPS_NEON
constexpr int kRegisters = 32;
MS_OPS_INLINE Ints DotShorts(Ints sum, Ints w, Ints x) {
  const int16x8_t a = BitCast<int16x8_t>(w), b = BitCast<int16x8_t>(x);
  return WrappingAdd(sum, vpaddq_s32(vmull_s16(vget_low_s16(a), vget_low_s16(b)), vmull_high_s16(a, b)));
}
#ifdef MS_OPS_BYTE_DOTS
constexpr bool kByteDotsAreUnsigned = false;
MS_OPS_INLINE Ints DotBytes(Ints sum, Ints w, Ints x) {
  return vdotq_s32(sum, BitCast<int8x16_t>(w), BitCast<int8x16_t>(x));
}
#endif
#else
constexpr int kRegisters = 16;
MS_OPS_INLINE Ints DotShorts(Ints sum, Ints w, Ints x) {
  const auto low = [](Ints pairs) { return BitCast<Ints>(BitCast<Words>(pairs) << 16) >> 16; };
  return WrappingAdd(sum, low(w) * low(x) + (w >> 16) * (x >> 16));
}
#endif

#endif

// A way to multiply codes by x:
//   Term        what x and the weights are held as
//   kBias       what is added to each code, to make it unsigned
//   kMostSteps  how often Add() may be repeated before a sum could overflow
//   kWraps      whether sums wrap as int32 does, so that an exact product may go past kMostSteps
//   Add()       adds each lane's products to a sum, and Total() makes int32 of that
//   Merge()     adds two such sums
//   Split()     turns a vector of stored codes into kParts of terms: term j of part p is value j * kParts + p
//   Load()      reads a vector of terms in their own order

// x in 16 bits, which is how floats are multiplied.
template <DType kCode>
struct ShortDots {
  using Term = int16_t;
  static constexpr int kBias = 0, kMostSteps = 128, kBits = BitsOf(kCode), kParts = 16 / kBits;
  static constexpr bool kWraps = true;
  static constexpr DType kCodeType = kCode;

  static MS_OPS_INLINE Ints Add(Ints sum, Ints w, Ints x) { return DotShorts(sum, w, x); }
  static MS_OPS_INLINE Ints Merge(Ints a, Ints b) { return WrappingAdd(a, b); }
  static MS_OPS_INLINE Ints Total(Ints sum) { return sum; }
  static MS_OPS_INLINE Ints Split(Ints codes, int part) {
    const Shorts on_top = BitCast<Shorts>(BitCast<UnsignedShorts>(codes) << (16 - kBits * (part + 1)));
    return BitCast<Ints>(on_top >> (16 - kBits));
  }
  static MS_OPS_INLINE Ints Load(const char* from) {
    if constexpr (kCode == DType::kInt8) return BitCast<Ints>(LoadBytesAsShorts(from));
    const Words pairs = BitCast<Words>(LoadUInt8(from));
    return BitCast<Ints>(BitCast<Shorts>(pairs << 12 | pairs << 24) >> 12);
  }
};

template <DType kCode, bool kIsUnsigned>
struct ByteTerms {
  using Term = int8_t;
  static constexpr bool kInt4 = kCode == DType::kInt4;
  static constexpr int kBias = kInt4 ? 8 : kIsUnsigned ? 128 : 0, kParts = kInt4 ? 2 : 1;
  static constexpr DType kCodeType = kCode;

  static MS_OPS_INLINE Ints Split(Ints codes, int part) {
    const Words bits = BitCast<Words>(codes);
    return BitCast<Ints>(kInt4 ? (bits ^ 0x88888888u) >> 4 * part & 0x0F0F0F0Fu : bits ^ kBias * 0x01010101u);
  }
  static MS_OPS_INLINE Ints Load(const char* from) {
    if constexpr (!kInt4) return Split(LoadAs<Ints>(from), 0);
    const UnsignedShorts pairs = BitCast<UnsignedShorts>(LoadBytesAsShorts(from));
    return BitCast<Ints>(((pairs & 0x000F) | (pairs << 4 & 0x0F00)) ^ 0x0808);
  }
};

// Int8Dots is the fastest way to multiply int8 x on this instruction set.
#if defined(MS_OPS_BYTE_DOTS)
template <DType kCode>
struct Int8Dots : ByteTerms<kCode, kByteDotsAreUnsigned> {
  static constexpr int kMostSteps = 128;
  static constexpr bool kWraps = true;
  static MS_OPS_INLINE Ints Add(Ints sum, Ints w, Ints x) { return DotBytes(sum, w, x); }
  static MS_OPS_INLINE Ints Merge(Ints a, Ints b) { return WrappingAdd(a, b); }
  static MS_OPS_INLINE Ints Total(Ints sum) { return sum; }
};
#elif defined(MS_OPS_NIBBLE_DOTS)
struct NibbleDots : ByteTerms<DType::kInt4, true> {
  static constexpr int kMostSteps = INT16_MAX / (2 * 15 * 128);
  static constexpr bool kWraps = false;
  static MS_OPS_INLINE Ints Add(Ints sums, Ints w, Ints x) { return DotNibbles(sums, w, x); }
  static MS_OPS_INLINE Ints Merge(Ints a, Ints b) { return AddInPlace<Shorts>(a, b); }
  static MS_OPS_INLINE Ints Total(Ints sums) {
    return MS_OPS_X86(madd_epi16, Raw(sums), Raw(Ints{} + 0x10001));
  }
};
template <DType kCode>
using Int8Dots = std::conditional_t<kCode == DType::kInt4, NibbleDots, ShortDots<kCode> >;
#else
template <DType kCode>
using Int8Dots = ShortDots<kCode>;
#endif

// The values of x or of the weights in one lane.
template <typename Dots>
constexpr int kTermsPerLane = 4 / sizeof(typename Dots::Term);

template <typename Dots>
MS_OPS_INLINE constexpr int64_t MostSteps(bool is_exact) {
  return is_exact && Dots::kWraps ? INT32_MAX : Dots::kMostSteps;
}

// Deals kParts vectors of terms out, to match how Split() divides a vector of codes.
template <int kParts, typename Term>
MS_OPS_INLINE void Deal(const Term* in_order, Ints* parts) {
  Term dealt[kParts][kVectorBytes / sizeof(Term)];
  for (size_t j = 0; j < kVectorBytes / sizeof(Term); ++j) {
    MS_OPS_UNROLL
    for (int part = 0; part < kParts; ++part) dealt[part][j] = in_order[j * kParts + part];
  }
  std::memcpy(parts, dealt, sizeof dealt);
}

template <typename Dots>
MS_OPS_INLINE Ints Ones() {
  return Ints{} + (kTermsPerLane<Dots> == 2 ? 0x00010001 : 0x01010101);
}

// Each lane's sum of its terms.
template <typename Dots>
MS_OPS_INLINE Ints SumTerms(Ints terms) {
  return Dots::Total(Dots::Add(Ints{}, Ones<Dots>(), terms));
}

}  // namespace ms_ops::cpu::MS_OPS_ISA
