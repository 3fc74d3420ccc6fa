// The type-erased calls through which a vector function reaches the runtime.
#pragma once

#include "../include/ascendc/machine.h"

namespace sim::reg {

constexpr uint32_t kBytes = 256;

// Which of a vector function's UB accesses a register's value has to wait for. See hazards.h.
struct Ancestry {
  uint64_t recent_loads;  // Bit i: the access numbered newest_load - i.
  uint32_t newest_load;
  uint32_t finished_stores;  // Every store up to this number had ended before the value was loaded.
};

// A register. In a mask, each byte stands for one bit, and is 0 or 1.
struct alignas(32) Vector {
  Vector() {}  // Leaves the arrays alone: loops declare registers.

  uint8_t bytes[kBytes];
  uint8_t undefined[kBytes];  // Each byte's sim::Cause, which is 0 if it is defined.
  Ancestry ancestry;
  uint64_t function = 0;  // The run of a vector function that wrote it. It means nothing in another.
};

// The position of a stream of unaligned loads or stores.
struct Stream {
  uint64_t function = 0;  // 0 before LoadUnAlignPre, and after StoreUnAlignPost.
  uintptr_t next = 0;
};

// AscendC's names for the calls, which the timing model also goes by.
// clang-format off
#define SIM_REGISTER_CALLS(X) \
  X(Add) X(Sub) X(Mul) X(Div) X(Max) X(Min) X(MulAddDst) X(MulDstAdd) X(And) X(Or) X(Xor) \
  X(Adds) X(Muls) X(Maxs) X(Mins) X(Axpy) X(ShiftLeft) X(ShiftRight) X(ShiftLefts) X(ShiftRights) \
  X(Abs) X(Neg) X(Exp) X(Relu) X(Not) X(Truncate) X(Move) X(Duplicate) X(Arange) \
  X(Compare) X(Compares) X(Select) \
  X(Cast) X(Reduce) X(ReduceDataBlock) X(PairReduceElem) X(Pack) X(UnPack) X(Interleave) X(DeInterleave) \
  X(CreateMask) X(UpdateMask) X(LoadAlign) X(LoadUnAlignPre) X(LoadUnAlign) X(Gather) \
  X(StoreAlign) X(StoreUnAlign) X(StoreUnAlignPost) X(Scatter) X(LocalMemBar) \
  X(Sqrt) X(Ln) X(Log2) X(Log10) X(LeakyRelu) X(Prelu) X(AbsSub) X(ExpSub) \
  X(Squeeze) X(Unsqueeze) X(Histograms) X(MaskGenWithRegTensor)
// clang-format on

enum class Opcode : uint8_t {
#define SIM_REGISTER_CALL(name) k##name,
  SIM_REGISTER_CALLS(SIM_REGISTER_CALL)
#undef SIM_REGISTER_CALL
};

// AscendC's enums are aliases of these, hence their spelling.
enum class Merge : uint8_t { UNKNOWN, MERGING, ZEROING };
enum class Layout : int8_t { UNKNOWN = -1, ZERO, ONE, TWO, THREE };
enum class Saturation : int8_t { UNKNOWN = -1, NO_SAT, SAT };
enum class Half : uint8_t { LOWEST, HIGHEST };
enum class Reduction : uint8_t { SUM, MAX, MIN };
enum class Pattern : uint8_t {
  ALL,
  VL1,
  VL2,
  VL3,
  VL4,
  VL8,
  VL16,
  VL32,
  VL64,
  VL128,
  M3,
  M4,
  H,
  Q,
  ALLF = 15
};
enum class Memory : uint8_t { VEC_STORE, VEC_LOAD, SCALAR_STORE, SCALAR_LOAD, VEC_ALL, SCALAR_ALL };

// clang-format off
enum class LoadDist : uint8_t {
  DIST_NORM, DIST_BRC_B8, DIST_BRC_B16, DIST_BRC_B32, DIST_US_B8, DIST_US_B16, DIST_DS_B8, DIST_DS_B16,
  DIST_UNPACK_B8, DIST_UNPACK_B16, DIST_UNPACK_B32, DIST_UNPACK4_B8, DIST_BLK, DIST_E2B_B16, DIST_E2B_B32,
  DIST_DINTLV_B8, DIST_DINTLV_B16, DIST_DINTLV_B32,
};
enum class StoreDist : uint8_t {
  DIST_NORM_B8, DIST_NORM_B16, DIST_NORM_B32, DIST_FIRST_ELEMENT_B8, DIST_FIRST_ELEMENT_B16,
  DIST_FIRST_ELEMENT_B32, DIST_PACK_B16, DIST_PACK_B32, DIST_PACK_B64, DIST_PACK4_B32, DIST_NORM,
  DIST_INTLV_B8, DIST_INTLV_B16, DIST_INTLV_B32,
};
// clang-format on

enum class MaskDist : uint8_t { DIST_NORM, DIST_US, DIST_DS, DIST_PACK };

// Histograms' mode.
enum HistogramFlags : uint8_t { kUpperBins = 1, kCumulative = 2 };

// Div's mode.
enum DivideFlags : uint8_t { kRoundsCorrectly = 1, kKeepsSubnormals = 2 };

// All that a call fixes at compile time. A mask register's type is kBool.
struct Form {
  Opcode opcode;
  Type type, source_type;
  Merge merge = Merge::ZEROING;
  uint8_t mode = 0;  // The value of the call's own enum.
  Layout layout = Layout::UNKNOWN;
  Saturation saturation = Saturation::UNKNOWN;
  uint8_t unused = 0;  // Fills the form up to a word, so that it compares as one.
};

void BeginFunction(Site site);
void EndFunction();

// `mask` may be null where the call has none.
void Compute(Form form, Vector& dst, const Vector& a, const Vector& b, const Vector* mask, Site site);
void Compute(Form form, Vector& dst, const Vector& a, uint64_t scalar, const Vector* mask, Site site);
void Cast(Form form, Vector& dst, const Vector& source, const Vector& mask, Site site);
void Reduce(Form form, Vector& dst, const Vector& source, const Vector& mask, Site site);

void MakeMask(Form form, Vector& dst, uint32_t count, Site site);
void Select(Form form, Vector& dst, const Vector& a, const Vector& b, const Vector& mask, Site site);
void BroadcastLowest(Form form, Vector& dst, const Vector& source, const Vector& mask, Site site);
void Pack(Form form, Vector& dst, const Vector& source, Site site);
void Interleave(Form form, Vector& dst0, Vector& dst1, const Vector& a, const Vector& b, Site site);
void Gather(Form form, Vector& dst, const Vector& source, const Vector& indices, Site site);

// Returns how many bytes it kept.
uint32_t Squeeze(Form form, Vector& dst, const Vector& source, const Vector& mask, Site site);
Squeezed& SqueezedBytes();
void Unsqueeze(Form form, Vector& dst, const Vector& mask, Site site);
void Histograms(Form form, Vector& dst, const Vector& source, const Vector& mask, Site site);
void MaskFromBits(Form form, Vector& dst, const Vector& source, Site site);

void LoadMask(Form form, Vector& dst, const void* address, Site site);
void StoreMask(Form form, void* address, const Vector& mask, Site site);
// `second` is null unless the distribution has two registers.
void Load(Form form, Vector& dst, Vector* second, const void* address, Site site);
void Store(Form form, void* address, const Vector& source, const Vector* second, const Vector& mask,
           Site site);
void LoadBlocks(Form form, Vector& dst, const void* address, uint32_t stride, const Vector& mask, Site site);
void StoreBlocks(Form form, void* address, const Vector& source, uint32_t stride, const Vector& mask,
                 Site site);
void StartLoads(Form form, Stream& stream, const void* address, Site site);
void LoadNext(Form form, Vector& dst, Stream& stream, const void* address, uint64_t advance, Site site);
void StoreNext(Form form, void* address, const Vector& source, Stream& stream, uint64_t bytes, Site site);
void FinishStores(Form form, Stream& stream, const void* address, Site site);
void Gather(Form form, Vector& dst, const void* base, const Vector& indices, const Vector& mask, Site site);
void Scatter(Form form, void* base, const Vector& source, const Vector& indices, const Vector& mask,
             Site site);
void Barrier(Memory earlier, Memory later, Site site);

}  // namespace sim::reg
