// What surrounds a kernel's body: tiling, the block's place in the launch and the core's modes.
#pragma once

#include "constants.h"
#include "entry.h"
#include "qualifiers.h"

// The values of ORIG_DTYPE_<NAME>.
#define DT_FLOAT 0
#define DT_FLOAT16 1
#define DT_INT8 2
#define DT_INT32 3
#define DT_UINT8 4
#define DT_INT16 6
#define DT_UINT16 7
#define DT_UINT32 8
#define DT_INT64 9
#define DT_UINT64 10
#define DT_DOUBLE 11
#define DT_BOOL 12
#define DT_BF16 27
#define DT_INT4 29
#define DT_HIFLOAT8 34
#define DT_FLOAT8_E5M2 35
#define DT_FLOAT8_E4M3FN 36

#define SIM_STRING(text) #text
// CANN finds a kernel's keys by searching its preprocessed text for digits.
#define TILING_KEY_IS(key) ::sim::TilingKeyIs<::sim::IsNumber(SIM_STRING(key))>(key)
#define TILING_KEY_VAR ::sim::runtime::TilingKey()

#define REGISTER_TILING_DEFAULT(Struct) using SimDefaultTiling [[maybe_unused]] = Struct
#define GET_TILING_DATA(name, tiling) GET_TILING_DATA_WITH_STRUCT(SimDefaultTiling, name, tiling)
#define GET_TILING_DATA_WITH_STRUCT(Struct, name, tiling) Struct name = ::sim::ReadTiling<Struct>(tiling)
#define GET_TILING_DATA_MEMBER(Struct, member, name, tiling) \
  auto name = ::sim::ReadTiling<Struct>(tiling).member
#define GET_TILING_DATA_PTR_WITH_STRUCT(Struct, name, tiling) \
  const Struct* name = (::sim::ReadTiling<Struct>(tiling), reinterpret_cast<const Struct*>(tiling))
#define __tiling_data_ptr__ const
// These tell CANN's build how much tiling data a key has. Here the launch says so.
#define REGISTER_TILING_FOR_TILINGKEY(expression, Struct) static_assert(sizeof(Struct) > 0)
#define REGISTER_NONE_TILING static_assert(true)

// As in CANN's build, a type that belongs to another family of chips changes nothing.
constexpr sim::KernelType KERNEL_TYPE_AICORE = sim::KernelType::kDefault;
constexpr sim::KernelType KERNEL_TYPE_MIX_VECTOR_CORE = sim::KernelType::kDefault;
constexpr sim::KernelType KERNEL_TYPE_AIV_ONLY = sim::KernelType::kVectorOnly;
constexpr sim::KernelType KERNEL_TYPE_MIX_AIV_1_0 = sim::KernelType::kMixedVectorOnly;
constexpr sim::KernelType KERNEL_TYPE_AIC_ONLY = sim::KernelType::kCubeOnly;
constexpr sim::KernelType KERNEL_TYPE_MIX_AIC_1_0 = sim::KernelType::kMixedCubeOnly;
constexpr sim::KernelType KERNEL_TYPE_MIX_AIC_1_1 = sim::KernelType::kOneToOne;
constexpr sim::KernelType KERNEL_TYPE_MIX_AIC_1_2 = sim::KernelType::kOneToTwo;
#define KERNEL_TASK_TYPE_DEFAULT(type) \
  ::sim::runtime::SetDefaultKernelType(::sim::Declared<type>(), ::sim::Site())
#define KERNEL_TASK_TYPE(key, type) ::sim::runtime::SetKernelType(key, ::sim::Declared<type>(), ::sim::Site())

namespace sim {

template <KernelType type>
KernelType Declared() {
  if constexpr (HasCubeCores(type) && __NPU_ARCH__ != 2002) runtime::UseCubeCores();
  return type;
}

// What the build turns __cube__ and __mix__ into, as the entry's first statement.
template <int cube_cores, int vector_cores, bool mixed = true>
void DeclareCores(SIM_SITE) {
  static_assert(cube_cores ? cube_cores == 1 && vector_cores <= 2 : vector_cores == 1,
                "no such mix of cores");
  constexpr KernelType kWithCube[] = {KERNEL_TYPE_MIX_AIC_1_0, KERNEL_TYPE_MIX_AIC_1_1,
                                      KERNEL_TYPE_MIX_AIC_1_2};
  constexpr KernelType kMixed = cube_cores ? kWithCube[vector_cores] : KERNEL_TYPE_MIX_AIV_1_0;
  runtime::SetDefaultKernelType(Declared<mixed ? kMixed : KERNEL_TYPE_AIC_ONLY>(), site);
}

constexpr bool IsNumber(const char* text) {
  if (*text < '0' || *text > '9') return false;
  while (*text >= '0' && *text <= '9') ++text;
  while (*text == 'u' || *text == 'U' || *text == 'l' || *text == 'L') ++text;
  return *text == '\0';
}

template <bool is_number>
bool TilingKeyIs(uint64_t key) {
  static_assert(is_number, "TILING_KEY_IS takes a decimal number or a macro for one: CANN reads it as text");
  return runtime::TilingKeyIs(key);
}

template <typename Struct>
Struct ReadTiling(const void* tiling, Site site = Site()) {
  Struct data;
  runtime::ReadTiling(&data, tiling, sizeof data, site);
  return data;
}

template <int first, int last>
constexpr uint64_t BitRange() {
  static_assert(0 <= first && first <= last && last < 64, "CTRL has bits 0 to 63");
  return (~uint64_t{0} >> (63 - last + first)) << first;
}

template <int first, int last>
void SetControlBits(uint64_t value, Site site) {
  constexpr uint64_t kField = BitRange<first, last>();
  runtime::SetControl((runtime::Control(site) & ~kField) | (value << first & kField), site);
}

}  // namespace sim

// The compiler's own intrinsics, which CANN before 8.5 needs for the saturation mode.
inline int64_t get_ctrl(SIM_SITE) { return sim::runtime::Control(site); }
inline void set_ctrl(uint64_t bits, SIM_SITE) { sim::runtime::SetControl(bits, site); }
inline uint64_t sbitset0(uint64_t bits, int64_t index) { return bits & ~(uint64_t{1} << index); }
inline uint64_t sbitset1(uint64_t bits, int64_t index) { return bits | uint64_t{1} << index; }

namespace AscendC {

inline int64_t GetBlockNum() { return sim::runtime::BlockCount(); }
inline int64_t GetSubBlockIdx() { return sim::runtime::RunningSeat().sub_block; }
inline int64_t GetSubBlockNum() { return sim::runtime::RunningSeat().sub_blocks; }
inline int64_t GetTaskRatio() { return GetSubBlockNum(); }
inline int64_t GetBlockIdx() { return sim::runtime::RunningSeat().block * GetTaskRatio() + GetSubBlockIdx(); }
inline int64_t GetTaskRation() { return GetTaskRatio(); }  // Its spelling before CANN 8.5.
constexpr int16_t GetDataBlockSizeInBytes() { return ONE_BLK_SIZE; }
#if __NPU_ARCH__ == 3510
constexpr uint32_t GetUBSizeInBytes() { return TOTAL_UB_SIZE; }
inline uint32_t GetRuntimeUBSize() { return GetUBSizeInBytes(); }
#endif

inline void InitSocState(SIM_SITE) { sim::runtime::ResetModes(site); }
// Tells CANN's build that the kernel orders its atomic writes.
#define ENABLE_DETERMINISTIC()
// A hint, which changes no result. The timing model has no instruction cache.
inline void ICachePreLoad(int64_t) {}
inline void Trap(SIM_SITE) { sim::runtime::Trap(site); }

// On a device too, both ignore their argument: CANN's generated entry has recorded the workspace.
inline GM_ADDR GetUserWorkspace(GM_ADDR) { return sim::runtime::UserWorkspace(); }
inline void SetSysWorkspace(GM_ADDR) {}
inline void SetSysWorkspaceForce(GM_ADDR) {}

template <int8_t startBit, int8_t endBit>
int64_t GetCtrlSpr(SIM_SITE) {
  return (sim::runtime::Control(site) & sim::BitRange<startBit, endBit>()) >> startBit;
}

template <int8_t startBit, int8_t endBit>
void SetCtrlSpr(int64_t value, SIM_SITE) {
  sim::runtime::Require(__NPU_ARCH__ == 3510 || (startBit == 48 && endBit == 48), "SetCtrlSpr of these bits",
                        site);
  sim::SetControlBits<startBit, endBit>(value, site);
}

template <int8_t startBit, int8_t endBit>
void ResetCtrlSpr(SIM_SITE) {
  sim::runtime::Require(__NPU_ARCH__ == 3510, "ResetCtrlSpr", site);
  // Of the bits that a kernel may change, only bit 60 starts set.
  sim::SetControlBits<startBit, endBit>(uint64_t{1} << 60 >> startBit, site);
}

enum class SaturationMode : uint8_t { FLOAT = 48, CAST = 59 };

template <SaturationMode mode>
void SetSaturationFlag(bool enableSat, SIM_SITE) {
  sim::runtime::Require(__NPU_ARCH__ == 2201, "SetSaturationFlag", site);
  sim::SetControlBits<static_cast<int>(mode), static_cast<int>(mode)>(!enableSat, site);
}

template <SaturationMode mode>
bool GetSaturationFlag(SIM_SITE) {
  sim::runtime::Require(__NPU_ARCH__ == 2201, "GetSaturationFlag", site);
  return (sim::runtime::Control(site) >> static_cast<int>(mode) & 1) == 0;
}

}  // namespace AscendC
