// From tensors and scalars to the operands of runtime.h.
#pragma once

#include "../vector.h"
#include "runtime.h"

namespace sim {

template <typename T, typename U>
LibraryCall CallOf(const char* name, Site site, const AscendC::LocalTensor<T>& dst,
                   const AscendC::LocalTensor<U>& src, Scratch scratch = {}) {
  return {name, site, Strided(dst), Strided(src), scratch};
}

template <typename T>
constexpr bool kIsTensor = false;
template <typename T>
inline constexpr bool kIsTensor<AscendC::LocalTensor<T>> = true;

// A tensor as it is, and anything else as a scalar of type T.
template <typename T, typename Given>
Term TermOf(const Given& given, [[maybe_unused]] Term::Kind kind = Term::kTensor) {
  if constexpr (kIsTensor<Given>) {
    static_assert(std::is_same_v<typename Given::PrimType, T>, "the operands have one type");
    return {given, kind};
  } else {
    Term term({{}, kTypeOf<T>}, Term::kScalar);
    term.bits = ToBits(static_cast<T>(given));
    return term;
  }
}

struct Terms {
  Term first, second;
};

// 950 takes the scalar on either side. Of two tensors, the one at `scalar_index` gives only its first
// element.
template <typename A, typename B>
Terms WithOneScalar(const A& a, const B& b, int scalar_index) {
  static_assert(kIsTensor<A> || kIsTensor<B>, "one operand must be a tensor");
  using T = typename std::conditional_t<kIsTensor<A>, A, B>::PrimType;
  const auto kind = [=](int index) {
    return kIsTensor<A> && kIsTensor<B> && index == scalar_index ? Term::kFirstElement : Term::kTensor;
  };
  return {TermOf<T>(a, kind(0)), TermOf<T>(b, kind(1))};
}

}  // namespace sim
