// A register seen as lanes of one width.
#pragma once

#include <cstring>

#include "function.h"
#include "hazards.h"

namespace sim::reg {

// A lane of kInt4 is a byte that holds two values.
constexpr uint32_t WidthOf(Type type) { return (BitsOf(type) + 7) / 8; }

// Calls `body` with a zero of the unsigned type that is `width` bytes wide.
template <typename Body>
void WithWidth(uint32_t width, Body body) {
  if (width == 1) return body(uint8_t{});
  if (width == 2) return body(uint16_t{});
  body(uint32_t{});
}

// The runtime is built without strict aliasing.
template <typename Lane>
Lane* Lanes(uint8_t* bytes) {
  return reinterpret_cast<Lane*>(bytes);
}
template <typename Lane>
const Lane* Lanes(const uint8_t* bytes) {
  return reinterpret_cast<const Lane*>(bytes);
}

// For a lane of `undefined`: any cause that one of its bytes has, in all of them.
template <typename Lane>
Lane Spread(Lane causes) {
  for (uint32_t bits = 4 * sizeof(Lane); bits >= 8; bits /= 2) {
    const Lane low = causes & ((Lane{1} << bits) - 1);
    causes = low ? low : causes >> bits;
  }
  return causes * static_cast<Lane>(0x01010101);
}

inline bool Any(const uint8_t* flags, uint32_t count) {
  uint8_t any = 0;
  for (uint32_t i = 0; i < count; ++i) any |= flags[i];
  return any;
}

inline Vector Zeros(Ancestry ancestry = {}) {
  Vector zeros;
  std::memset(zeros.bytes, 0, kBytes);
  std::memset(zeros.undefined, 0, kBytes);
  zeros.ancestry = ancestry;
  return zeros;
}

// Two registers' worth of bytes, side by side.
struct Span {
  alignas(32) uint8_t bytes[2 * kBytes];
  alignas(32) uint8_t undefined[2 * kBytes];

  void Put(uint32_t at, const Vector& source) {
    std::memcpy(bytes + at, source.bytes, kBytes);
    std::memcpy(undefined + at, source.undefined, kBytes);
  }
};

constexpr uint32_t kZeroLane = UINT32_MAX;

// Fills the first `byte_count` bytes of `dst`: lane i from lane pick(i) of `source`, or with zero for
// kZeroLane.
template <typename Dst, typename Source, typename Pick>
void Shuffle(uint32_t width, Dst& __restrict dst, const Source& __restrict source, Pick pick,
             uint32_t byte_count = kBytes) {
  WithWidth(width, [&](auto zero) {
    using Lane = decltype(zero);
    for (uint32_t i = 0; i < byte_count / sizeof(Lane); ++i) {
      const uint32_t from = pick(i);
      Lanes<Lane>(dst.bytes)[i] = from == kZeroLane ? zero : Lanes<Lane>(source.bytes)[from];
      Lanes<Lane>(dst.undefined)[i] = from == kZeroLane ? zero : Lanes<Lane>(source.undefined)[from];
    }
  });
}

// The mask whose bit i is bit pick(i) of `bytes`.
template <typename Pick>
Vector SpreadBits(const uint8_t* bytes, const uint8_t* undefined, Pick pick) {
  Vector mask;
  for (uint32_t i = 0; i < kBytes; ++i) {
    mask.bytes[i] = bytes[pick(i) / 8] >> pick(i) % 8 & 1;
    mask.undefined[i] = undefined[pick(i) / 8];
  }
  return mask;
}

// Lanes whose lowest mask bit is set come from `a`, the others from `b`. An undefined bit spoils its lane.
inline Vector Blend(uint32_t width, const Vector& a, const Vector& b, const Vector& mask) {
  Vector result;
  WithWidth(width, [&](auto zero) {
    using Lane = decltype(zero);
    for (uint32_t i = 0; i < kBytes / sizeof(Lane); ++i) {
      const Lane on = -(Lanes<Lane>(mask.bytes)[i] & 1);
      const Lane unsure = (Lanes<Lane>(mask.undefined)[i] & 0xFF) * static_cast<Lane>(0x01010101);
      Lanes<Lane>(result.bytes)[i] = (Lanes<Lane>(a.bytes)[i] & on) | (Lanes<Lane>(b.bytes)[i] & ~on);
      const Lane chosen = (Lanes<Lane>(a.undefined)[i] & on) | (Lanes<Lane>(b.undefined)[i] & ~on);
      Lanes<Lane>(result.undefined)[i] = unsure ? unsure : chosen;
    }
  });
  result.ancestry = a.ancestry | b.ancestry | mask.ancestry;
  return result;
}

// Writes `value` to the lanes that the mask selects, and zeroes or keeps the others.
inline void AssignMasked(Form form, Vector& dst, const Vector& value, const Vector* mask) {
  static const Vector zeros = Zeros();
  if (!mask) return Assign(dst, value);
  Assign(dst, Blend(WidthOf(form.type), value, form.merge == Merge::MERGING ? ValueOf(dst) : zeros,
                    ValueOf(*mask)));
}

}  // namespace sim::reg
