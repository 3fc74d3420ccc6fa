// The words that kernel-facing headers, the runtime and the timing model share.
#pragma once

#include <cstdint>

namespace sim {

// The values are those of __NPU_ARCH__. 910_93 has the cores of 910B.
enum class Arch : uint16_t { k310P = 2002, k910B = 2201, k950 = 3510 };

// The pipes of one core, which run concurrently. The scalar pipe issues the others' instructions.
// The last three belong to the cube unit.
enum class Pipe : uint8_t { kScalar, kVector, kMte2, kMte3, kMte1, kMatrix, kFix, kAll };
constexpr int kPipeCount = 7;

// A core's memories. Their addresses share one range, in which each memory has 16 MiB.
enum class Space : uint8_t { kUb, kL1, kL0A, kL0B, kL0C, kBiasTable };
constexpr int kSpaceCount = 6;
constexpr uint32_t StartOf(Space space) { return static_cast<uint32_t>(space) << 24; }
constexpr Space SpaceAt(uint32_t address) { return static_cast<Space>(address >> 24); }

constexpr uint32_t kBlockBytes = 32;
constexpr uint32_t kBlocksPerRepeat = 8;
constexpr uint32_t kRepeatBytes = kBlockBytes * kBlocksPerRepeat;

constexpr uint32_t WholeBlocks(uint32_t bytes) {
  return (bytes + kBlockBytes - 1) / kBlockBytes * kBlockBytes;
}

// The element types: enumerator, name in AscendC, and bits. Integers come before floats.
// clang-format off
#define SIM_TYPES_OF_EVERY_CHIP(X) \
  X(kBool, bool, 8) X(kInt4, int4b_t, 4) X(kInt8, int8_t, 8) X(kUint8, uint8_t, 8) \
  X(kInt16, int16_t, 16) X(kUint16, uint16_t, 16) X(kInt32, int32_t, 32) X(kUint32, uint32_t, 32) \
  X(kInt64, int64_t, 64) X(kUint64, uint64_t, 64) \
  X(kHalf, half, 16) X(kBfloat16, bfloat16_t, 16) X(kFloat, float, 32)
#define SIM_TYPES_OF_950(X) \
  X(kFloat8E4M3, fp8_e4m3fn_t, 8) X(kFloat8E5M2, fp8_e5m2_t, 8) X(kHifloat8, hifloat8_t, 8)
#define SIM_TYPES(X) X(kNone, void, 0) SIM_TYPES_OF_EVERY_CHIP(X) SIM_TYPES_OF_950(X)
// clang-format on

#define SIM_TYPE_ENUMERATOR(enumerator, name, bits) enumerator,
#define SIM_TYPE_NAME(enumerator, name, bits) #name,
#define SIM_TYPE_BITS(enumerator, name, bits) bits,
enum class Type : uint8_t { SIM_TYPES(SIM_TYPE_ENUMERATOR) };
constexpr const char* kTypeNames[] = {SIM_TYPES(SIM_TYPE_NAME)};
constexpr uint8_t kTypeBits[] = {SIM_TYPES(SIM_TYPE_BITS)};

constexpr const char* NameOf(Type type) { return kTypeNames[static_cast<int>(type)]; }
constexpr uint32_t BitsOf(Type type) { return kTypeBits[static_cast<int>(type)]; }

// In the order of AscendC's RoundMode. kNone rounds as kNearestEven does.
enum class Round : uint8_t { kNone, kNearestEven, kFloor, kCeil, kNearestAway, kTruncate, kOdd, kHybrid };

// clang-format off
#define SIM_OPS(X) \
  /* Scalar pipe. */ \
  X(UbLoad) X(UbStore) X(GmLoad) X(GmStore) X(CacheClean) \
  /* Synchronisation. */ \
  X(SetFlag) X(WaitFlag) X(PipeBarrier) X(SyncAll) \
  /* MTE2 and MTE3. */ \
  X(CopyIn) X(CopyOut) \
  /* Vector pipe. */ \
  X(Add) X(Sub) X(Mul) X(Div) X(Max) X(Min) X(And) X(Or) X(MulAddDst) X(FusedMulAdd) \
  X(Adds) X(Muls) X(Maxs) X(Mins) X(Axpy) X(ShiftLeft) X(ShiftRight) X(LeakyRelu) \
  X(Abs) X(Exp) X(Ln) X(Sqrt) X(Rsqrt) X(Reciprocal) X(Relu) X(Not) \
  X(Cast) X(Duplicate) X(Copy) X(CopyUb) X(Brcb) X(CreateVecIndex) \
  X(Compare) X(CompareScalar) X(Select) X(Gather) X(Gatherb) X(GatherMask) X(Transpose) X(TransDataTo5HD) \
  X(WholeReduceMax) X(WholeReduceMin) X(WholeReduceSum) X(BlockReduceMax) X(BlockReduceMin) X(BlockReduceSum) \
  X(PairReduceSum) X(VectorFunction) \
  /* A call of library/runtime.h. The timing model knows only that it passes over its data. */ \
  X(Library) \
  /* Between cores. */ \
  X(CrossCoreSetFlag) X(CrossCoreWaitFlag) \
  /* The cube unit. A Move is any copy or fill among its memories. */ \
  X(Move) X(Mmad) X(Fixpipe)
// clang-format on

enum class Op : uint8_t {
#define SIM_OP(name) k##name,
  SIM_OPS(SIM_OP)
#undef SIM_OP
};

const char* NameOf(Op op);
const char* NameOf(Pipe pipe);
const char* NameOf(Space space);

// A place in a kernel's source. SIM_SITE, as a last parameter, is the caller's.
#define SIM_SITE ::sim::Site site = ::sim::Site()
struct Site {
  constexpr explicit Site(const char* file = __builtin_FILE(), uint32_t line = __builtin_LINE())
      : file(file), line(line) {}
  const char* file;
  uint32_t line;
};

// 950's AR register, to which each Squeeze can add the bytes that it kept.
struct Squeezed {
  uint32_t total = 0, last = 0;
};

// One of an entry's parameters. The letters are NumPy's kinds.
struct Parameter {
  enum Kind : char { kPointer = 'P', kSigned = 'i', kUnsigned = 'u', kFloat = 'f', kBytes = 'V' } kind;
  uint32_t bytes;
};

// A compiled kernel, as SIM_KERNEL makes it.
struct Kernel {
  void (*run)(uint8_t* const* arguments);
  uint32_t argument_count;
  Arch arch;
  const Parameter* parameters = nullptr;
};

}  // namespace sim
