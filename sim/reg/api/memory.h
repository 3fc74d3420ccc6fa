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

template <typename T = DefaultType, LoadDist dist = LoadDist::DIST_NORM, typename U>
void LoadAlign(U& dst, T* address, SIM_SITE) {
  static_assert(dist < LoadDist::DIST_DINTLV_B8, "this distribution fills two registers");
  sim::reg::Load(SIM_FORM(LoadAlign, T, U, MaskMergeMode::ZEROING, dist), dst, nullptr, address, site);
}

template <typename T = DefaultType, PostLiteral post, LoadDist dist = LoadDist::DIST_NORM, typename U>
void LoadAlign(U& dst, T*& address, int32_t stride, SIM_SITE) {
  LoadAlign<T, dist>(dst, address, site);
  sim::reg::Advance<post>(address, stride);
}

template <typename T = DefaultType, LoadDist dist = LoadDist::DIST_NORM, typename U>
void LoadAlign(U& dst, T* address, AddrReg offset, SIM_SITE) {
  LoadAlign<T, dist>(dst, sim::reg::Offset(address, offset.sim_bytes), site);
}

template <typename T = DefaultType, LoadDist dist, typename U>
void LoadAlign(U& even, U& odd, T* address, SIM_SITE) {
  static_assert(dist >= LoadDist::DIST_DINTLV_B8, "this distribution fills one register");
  sim::reg::Load(SIM_FORM(LoadAlign, T, U, MaskMergeMode::ZEROING, dist), even, &odd, address, site);
}

template <typename T = DefaultType, PostLiteral post, LoadDist dist, typename U>
void LoadAlign(U& even, U& odd, T*& address, int32_t stride, SIM_SITE) {
  LoadAlign<T, dist>(even, odd, address, site);
  sim::reg::Advance<post>(address, stride);
}

template <typename T = DefaultType, LoadDist dist, typename U>
void LoadAlign(U& even, U& odd, T* address, AddrReg offset, SIM_SITE) {
  LoadAlign<T, dist>(even, odd, sim::reg::Offset(address, offset.sim_bytes), site);
}

template <typename T = DefaultType, DataCopyMode, typename U>
void LoadAlign(U& dst, T* address, uint32_t block_stride, MaskReg& mask, SIM_SITE) {
  sim::reg::LoadBlocks(SIM_FORM(LoadAlign, T, U), dst, address, block_stride, mask, site);
}

template <typename T = DefaultType, DataCopyMode mode, PostLiteral post, typename U>
void LoadAlign(U& dst, T*& address, uint32_t block_stride, uint32_t repeat_stride, MaskReg& mask, SIM_SITE) {
  LoadAlign<T, mode>(dst, sim::reg::StartOfBlocks<post>(address, repeat_stride), block_stride, mask, site);
}

template <typename T = DefaultType, StoreDist dist = StoreDist::DIST_NORM, typename U>
void StoreAlign(T* address, U& src, MaskReg& mask, SIM_SITE) {
  static_assert(dist < StoreDist::DIST_INTLV_B8, "this distribution takes two registers");
  sim::reg::Store(SIM_FORM(StoreAlign, T, U, MaskMergeMode::ZEROING, dist), address, src, nullptr, mask,
                  site);
}

template <typename T = DefaultType, PostLiteral post, StoreDist dist = StoreDist::DIST_NORM, typename U>
void StoreAlign(T*& address, U& src, int32_t stride, MaskReg& mask, SIM_SITE) {
  StoreAlign<T, dist>(address, src, mask, site);
  sim::reg::Advance<post>(address, stride);
}

template <typename T = DefaultType, StoreDist dist = StoreDist::DIST_NORM, typename U>
void StoreAlign(T* address, U& src, AddrReg offset, MaskReg& mask, SIM_SITE) {
  StoreAlign<T, dist>(sim::reg::Offset(address, offset.sim_bytes), src, mask, site);
}

template <typename T = DefaultType, StoreDist dist, typename U>
void StoreAlign(T* address, U& even, U& odd, MaskReg& mask, SIM_SITE) {
  static_assert(dist >= StoreDist::DIST_INTLV_B8, "this distribution takes one register");
  sim::reg::Store(SIM_FORM(StoreAlign, T, U, MaskMergeMode::ZEROING, dist), address, even, &odd, mask, site);
}

template <typename T = DefaultType, StoreDist dist, typename U>
void StoreAlign(T* address, U& even, U& odd, AddrReg offset, MaskReg& mask, SIM_SITE) {
  StoreAlign<T, dist>(sim::reg::Offset(address, offset.sim_bytes), even, odd, mask, site);
}

template <typename T = DefaultType, DataCopyMode, typename U>
void StoreAlign(T* address, U& src, uint32_t block_stride, MaskReg& mask, SIM_SITE) {
  sim::reg::StoreBlocks(SIM_FORM(StoreAlign, T, U), address, src, block_stride, mask, site);
}

template <typename T = DefaultType, DataCopyMode mode, PostLiteral post, typename U>
void StoreAlign(T*& address, U& src, uint32_t block_stride, uint32_t repeat_stride, MaskReg& mask, SIM_SITE) {
  StoreAlign<T, mode>(sim::reg::StartOfBlocks<post>(address, repeat_stride), src, block_stride, mask, site);
}

template <typename T>
void LoadUnAlignPre(UnalignRegForLoad& stream, T* address, SIM_SITE) {
  sim::reg::StartLoads(SIM_FORM(LoadUnAlignPre, T, RegTensor<T>), stream, address, site);
}

template <typename T = DefaultType, PostLiteral post = PostLiteral::POST_MODE_UPDATE, typename U>
void LoadUnAlign(U& dst, UnalignRegForLoad& stream, T*& address, uint32_t stride, SIM_SITE) {
  sim::reg::LoadNext(SIM_FORM(LoadUnAlign, T, U), dst, stream, address, stride * sizeof(T), site);
  sim::reg::Advance<post>(address, stride);
}

template <typename T = DefaultType, typename U>
void LoadUnAlign(U& dst, UnalignRegForLoad& stream, T* address, SIM_SITE) {
  LoadUnAlign<T>(dst, stream, address, VECTOR_REG_WIDTH / sizeof(T), site);
}

template <typename T = DefaultType, typename U>
void Load(U& dst, T* address, SIM_SITE) {
  UnalignRegForLoad stream;
  LoadUnAlignPre(stream, address, site);
  LoadUnAlign<T>(dst, stream, address, site);
}

template <typename T = DefaultType, PostLiteral post = PostLiteral::POST_MODE_UPDATE, typename U>
void StoreUnAlign(T*& address, U& src, UnalignRegForStore& stream, uint32_t count, SIM_SITE) {
  sim::reg::StoreNext(SIM_FORM(StoreUnAlign, T, U), address, src, stream, count * sizeof(T), site);
  sim::reg::Advance<post>(address, count);
}

template <typename T, PostLiteral post = PostLiteral::POST_MODE_UPDATE>
void StoreUnAlignPost(T*& address, UnalignRegForStore& stream, int32_t stride, SIM_SITE) {
  sim::reg::FinishStores(SIM_FORM(StoreUnAlignPost, T, RegTensor<T>), stream, address, site);
  sim::reg::Advance<post>(address, stride);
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
