// The register calls that load from UB and store to it.
#pragma once

#include "types.h"

namespace sim::reg {

template <typename T>
T* Offset(T* address, int64_t bytes) {
  return reinterpret_cast<T*>(reinterpret_cast<uintptr_t>(address) + bytes);
}

template <AscendC::Reg::PostLiteral post, typename T>
void Advance(T*& address, int64_t count) {
  static_assert(post == AscendC::Reg::PostLiteral::POST_MODE_UPDATE, "950 has only POST_MODE_UPDATE here");
  address += count;
}

// Where a strided copy starts. It moves `address` on, or else starts that far past it.
template <AscendC::Reg::PostLiteral post, typename T>
T* StartOfBlocks(T*& address, uint32_t repeat_stride) {
  T* const given = address;
  T* const moved = Offset(given, int64_t{repeat_stride} * kBlockBytes);
  if (post == AscendC::Reg::PostLiteral::POST_MODE_NORMAL) return moved;
  address = moved;
  return given;
}

}  // namespace sim::reg

namespace AscendC::Reg {

template <typename T>
AddrReg CreateAddrReg(uint16_t index0, uint32_t stride0, uint16_t index1 = 0, uint32_t stride1 = 0,
                      uint16_t index2 = 0, uint32_t stride2 = 0, uint16_t index3 = 0, uint32_t stride3 = 0) {
  return {(index0 * stride0 + index1 * stride1 + index2 * stride2 + index3 * stride3) * uint32_t{sizeof(T)}};
}

#define SIM_NAME(name, former) name
#include "transfers.inc"
#undef SIM_NAME
#define SIM_NAME(name, former) former
#include "transfers.inc"
#undef SIM_NAME

template <typename T = DefaultType, typename U>
void Load(U& dst, T* address, SIM_SITE) {
  UnalignRegForLoad stream;
  LoadUnAlignPre(stream, address, site);
  LoadUnAlign<T>(dst, stream, address, site);
}

template <typename T = DefaultType, typename U>
void Store(T* address, U& src, uint32_t count = VECTOR_REG_WIDTH / sizeof(T), SIM_SITE) {
  UnalignRegForStore stream;
  StoreUnAlign<T>(address, src, stream, count, site);
  StoreUnAlignPost(address, stream, 0, site);
}

// In the forms of Gather and Scatter, `type` is that of the values in UB and `source_type` that of an index.
template <typename T0 = DefaultType, typename T1, typename T2 = DefaultType, typename T3, typename T4>
void Gather(T3& dst, T1* base, T4& indices, MaskReg& mask, SIM_SITE) {
  static_assert(sim::BitsOf(sim::reg::LaneOf<T0, T3>()) == sim::BitsOf(sim::reg::LaneOf<T2, T4>()),
                "an index is as wide as a lane");
  constexpr sim::reg::Form kForm{SIM_CALL(Gather), sim::kTypeOf<T1>, sim::reg::LaneOf<T2, T4>()};
  sim::reg::Gather(kForm, dst, base, indices, mask, site);
}

template <typename T = DefaultType, typename U = DefaultType, typename S, typename V>
void Scatter(T* base, S& src, V& indices, MaskReg& mask, SIM_SITE) {
  constexpr sim::reg::Form kForm{SIM_CALL(Scatter), sim::reg::LaneOf<T, S>(), sim::reg::LaneOf<U, V>()};
  sim::reg::Scatter(kForm, base, src, indices, mask, site);
}

template <MemType earlier, MemType later>
void LocalMemBar(SIM_SITE) {
  sim::reg::Barrier(earlier, later, site);
}

}  // namespace AscendC::Reg
