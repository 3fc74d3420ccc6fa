// The loads and stores. memory.h includes this twice: SIM_NAME picks each call's name, then its former one.

template <typename T = DefaultType, LoadDist dist = LoadDist::DIST_NORM, typename U>
void SIM_NAME(LoadAlign, DataCopy)(U& dst, T* address, SIM_SITE) {
  static_assert(dist < LoadDist::DIST_DINTLV_B8, "this distribution fills two registers");
  sim::reg::Load(SIM_FORM(LoadAlign, T, U, MaskMergeMode::ZEROING, dist), dst, nullptr, address, site);
}

template <typename T = DefaultType, PostLiteral post, LoadDist dist = LoadDist::DIST_NORM, typename U>
void SIM_NAME(LoadAlign, DataCopy)(U& dst, T*& address, int32_t stride, SIM_SITE) {
  LoadAlign<T, dist>(dst, address, site);
  sim::reg::Advance<post>(address, stride);
}

template <typename T = DefaultType, LoadDist dist = LoadDist::DIST_NORM, typename U>
void SIM_NAME(LoadAlign, DataCopy)(U& dst, T* address, AddrReg offset, SIM_SITE) {
  LoadAlign<T, dist>(dst, sim::reg::Offset(address, offset.sim_bytes), site);
}

template <typename T = DefaultType, LoadDist dist, typename U>
void SIM_NAME(LoadAlign, DataCopy)(U& even, U& odd, T* address, SIM_SITE) {
  static_assert(dist >= LoadDist::DIST_DINTLV_B8, "this distribution fills one register");
  sim::reg::Load(SIM_FORM(LoadAlign, T, U, MaskMergeMode::ZEROING, dist), even, &odd, address, site);
}

template <typename T = DefaultType, PostLiteral post, LoadDist dist, typename U>
void SIM_NAME(LoadAlign, DataCopy)(U& even, U& odd, T*& address, int32_t stride, SIM_SITE) {
  LoadAlign<T, dist>(even, odd, address, site);
  sim::reg::Advance<post>(address, stride);
}

template <typename T = DefaultType, LoadDist dist, typename U>
void SIM_NAME(LoadAlign, DataCopy)(U& even, U& odd, T* address, AddrReg offset, SIM_SITE) {
  LoadAlign<T, dist>(even, odd, sim::reg::Offset(address, offset.sim_bytes), site);
}

template <typename T = DefaultType, DataCopyMode, typename U>
void SIM_NAME(LoadAlign, DataCopy)(U& dst, T* address, uint32_t block_stride, MaskReg& mask, SIM_SITE) {
  sim::reg::LoadBlocks(SIM_FORM(LoadAlign, T, U), dst, address, block_stride, mask, site);
}

template <typename T = DefaultType, DataCopyMode mode, PostLiteral post, typename U>
void SIM_NAME(LoadAlign, DataCopy)(U& dst, T*& address, uint32_t block_stride, uint32_t repeat_stride,
                                   MaskReg& mask, SIM_SITE) {
  LoadAlign<T, mode>(dst, sim::reg::StartOfBlocks<post>(address, repeat_stride), block_stride, mask, site);
}

template <typename T = DefaultType, StoreDist dist = StoreDist::DIST_NORM, typename U>
void SIM_NAME(StoreAlign, DataCopy)(T* address, U& src, MaskReg& mask, SIM_SITE) {
  static_assert(dist < StoreDist::DIST_INTLV_B8, "this distribution takes two registers");
  sim::reg::Store(SIM_FORM(StoreAlign, T, U, MaskMergeMode::ZEROING, dist), address, src, nullptr, mask,
                  site);
}

template <typename T = DefaultType, PostLiteral post, StoreDist dist = StoreDist::DIST_NORM, typename U>
void SIM_NAME(StoreAlign, DataCopy)(T*& address, U& src, int32_t stride, MaskReg& mask, SIM_SITE) {
  StoreAlign<T, dist>(address, src, mask, site);
  sim::reg::Advance<post>(address, stride);
}

template <typename T = DefaultType, StoreDist dist = StoreDist::DIST_NORM, typename U>
void SIM_NAME(StoreAlign, DataCopy)(T* address, U& src, AddrReg offset, MaskReg& mask, SIM_SITE) {
  StoreAlign<T, dist>(sim::reg::Offset(address, offset.sim_bytes), src, mask, site);
}

template <typename T = DefaultType, StoreDist dist, typename U>
void SIM_NAME(StoreAlign, DataCopy)(T* address, U& even, U& odd, MaskReg& mask, SIM_SITE) {
  static_assert(dist >= StoreDist::DIST_INTLV_B8, "this distribution takes one register");
  sim::reg::Store(SIM_FORM(StoreAlign, T, U, MaskMergeMode::ZEROING, dist), address, even, &odd, mask, site);
}

template <typename T = DefaultType, StoreDist dist, typename U>
void SIM_NAME(StoreAlign, DataCopy)(T* address, U& even, U& odd, AddrReg offset, MaskReg& mask, SIM_SITE) {
  StoreAlign<T, dist>(sim::reg::Offset(address, offset.sim_bytes), even, odd, mask, site);
}

template <typename T = DefaultType, DataCopyMode, typename U>
void SIM_NAME(StoreAlign, DataCopy)(T* address, U& src, uint32_t block_stride, MaskReg& mask, SIM_SITE) {
  sim::reg::StoreBlocks(SIM_FORM(StoreAlign, T, U), address, src, block_stride, mask, site);
}

template <typename T = DefaultType, DataCopyMode mode, PostLiteral post, typename U>
void SIM_NAME(StoreAlign, DataCopy)(T*& address, U& src, uint32_t block_stride, uint32_t repeat_stride,
                                    MaskReg& mask, SIM_SITE) {
  StoreAlign<T, mode>(sim::reg::StartOfBlocks<post>(address, repeat_stride), src, block_stride, mask, site);
}

template <typename T>
void SIM_NAME(LoadUnAlignPre, DataCopyUnAlignPre)(UnalignRegForLoad& stream, T* address, SIM_SITE) {
  sim::reg::StartLoads(SIM_FORM(LoadUnAlignPre, T, RegTensor<T>), stream, address, site);
}

template <typename T = DefaultType, PostLiteral post = PostLiteral::POST_MODE_UPDATE, typename U>
void SIM_NAME(LoadUnAlign, DataCopyUnAlign)(U& dst, UnalignRegForLoad& stream, T*& address, uint32_t stride,
                                            SIM_SITE) {
  sim::reg::LoadNext(SIM_FORM(LoadUnAlign, T, U), dst, stream, address, stride * sizeof(T), site);
  sim::reg::Advance<post>(address, stride);
}

template <typename T = DefaultType, typename U>
void SIM_NAME(LoadUnAlign, DataCopyUnAlign)(U& dst, UnalignRegForLoad& stream, T* address, SIM_SITE) {
  LoadUnAlign<T>(dst, stream, address, VECTOR_REG_WIDTH / sizeof(T), site);
}

template <typename T = DefaultType, PostLiteral post = PostLiteral::POST_MODE_UPDATE, typename U>
void SIM_NAME(StoreUnAlign, DataCopyUnAlign)(T*& address, U& src, UnalignRegForStore& stream, uint32_t count,
                                             SIM_SITE) {
  sim::reg::StoreNext(SIM_FORM(StoreUnAlign, T, U), address, src, stream, count * sizeof(T), site);
  sim::reg::Advance<post>(address, count);
}

template <typename T, PostLiteral post = PostLiteral::POST_MODE_UPDATE>
void SIM_NAME(StoreUnAlignPost, DataCopyUnAlignPost)(T*& address, UnalignRegForStore& stream, int32_t stride,
                                                     SIM_SITE) {
  sim::reg::FinishStores(SIM_FORM(StoreUnAlignPost, T, RegTensor<T>), stream, address, site);
  sim::reg::Advance<post>(address, stride);
}

// These two store what the last Squeeze kept, after what the earlier ones did.
template <typename T = DefaultType, PostLiteral post = PostLiteral::POST_MODE_UPDATE, typename U>
void SIM_NAME(StoreUnAlign, DataCopyUnAlign)(T* address, U& src, UnalignRegForStore& stream, SIM_SITE) {
  const sim::Squeezed squeezed = sim::reg::SqueezedBytes();
  address = sim::reg::Offset(address, squeezed.total - squeezed.last);
  StoreUnAlign<T, post>(address, src, stream, squeezed.last / sizeof(T), site);
}

template <typename T>
void SIM_NAME(StoreUnAlignPost, DataCopyUnAlignPost)(T* address, UnalignRegForStore& stream, SIM_SITE) {
  address = sim::reg::Offset(address, sim::reg::SqueezedBytes().total);
  StoreUnAlignPost(address, stream, 0, site);
}

template <typename T, MaskDist dist = MaskDist::DIST_NORM>
void SIM_NAME(LoadAlign, DataCopy)(MaskReg& mask, T* address, SIM_SITE) {
  static_assert(dist != MaskDist::DIST_PACK, "this distribution is a store's");
  sim::reg::LoadMask(sim::reg::MaskForm(SIM_CALL(LoadAlign), dist), mask, address, site);
}

template <typename T, MaskDist dist = MaskDist::DIST_NORM>
void SIM_NAME(LoadAlign, DataCopy)(MaskReg& mask, T* address, AddrReg offset, SIM_SITE) {
  LoadAlign<T, dist>(mask, sim::reg::Offset(address, offset.sim_bytes), site);
}

// A mask's stride is in bytes.
template <typename T, PostLiteral post, MaskDist dist = MaskDist::DIST_NORM>
void SIM_NAME(LoadAlign, DataCopy)(MaskReg& mask, T*& address, int32_t stride, SIM_SITE) {
  LoadAlign<T, dist>(mask, address, site);
  sim::reg::Advance<post>(address, stride / int32_t{sizeof(T)});
}

template <typename T, MaskDist dist = MaskDist::DIST_NORM>
void SIM_NAME(StoreAlign, DataCopy)(T* address, MaskReg& mask, SIM_SITE) {
  static_assert(dist == MaskDist::DIST_NORM || dist == MaskDist::DIST_PACK, "this distribution is a load's");
  sim::reg::StoreMask(sim::reg::MaskForm(SIM_CALL(StoreAlign), dist), address, mask, site);
}

template <typename T, MaskDist dist = MaskDist::DIST_NORM>
void SIM_NAME(StoreAlign, DataCopy)(T* address, MaskReg& mask, AddrReg offset, SIM_SITE) {
  StoreAlign<T, dist>(sim::reg::Offset(address, offset.sim_bytes), mask, site);
}

template <typename T, PostLiteral post, MaskDist dist = MaskDist::DIST_NORM>
void SIM_NAME(StoreAlign, DataCopy)(T*& address, MaskReg& mask, int32_t stride, SIM_SITE) {
  StoreAlign<T, dist>(address, mask, site);
  sim::reg::Advance<post>(address, stride / int32_t{sizeof(T)});
}
