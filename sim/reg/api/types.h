// Vector functions, registers, masks and the options of register calls.
#pragma once

#include "../../include/ascendc/arithmetic.h"
#include "../../include/ascendc/select.h"
#include "../runtime.h"

#define __simd_vf__
#define __simd_callee__
#define __local_mem__
#define __no_simd_vf_fusion__
#define __VEC_SCOPE__ if (const ::sim::reg::Scope sim_vector_scope{}; true)

#define SIM_CALL(name) ::sim::reg::Opcode::k##name
#define SIM_FORM(name, ...) ::sim::reg::kForm<SIM_CALL(name), __VA_ARGS__>

namespace sim::reg {

struct Scope {
  explicit Scope(Site site = Site()) { BeginFunction(site); }
  ~Scope() noexcept(false) { EndFunction(); }
};

}  // namespace sim::reg

template <auto function, typename... Arguments>
void asc_vf_call(Arguments&&... arguments) {
  // A parameter pack cannot be followed by the caller's site, so the first register call lends its own.
  const sim::reg::Scope scope(sim::Site(nullptr, 0));
  function(arguments...);
}

namespace AscendC {

constexpr uint32_t VECTOR_REG_WIDTH = sim::reg::kBytes;
constexpr uint32_t GetVecLen() { return VECTOR_REG_WIDTH; }

template <auto function, typename... Arguments>
void VF_CALL(Arguments&&... arguments) {
  asc_vf_call<function>(arguments...);
}

enum class SpecialPurposeReg { AR };

template <SpecialPurposeReg>
void ClearSpr() {
  sim::reg::SqueezedBytes() = {};
}

template <SpecialPurposeReg>
int64_t GetSpr() {
  return sim::reg::SqueezedBytes().total;
}

namespace Reg {

using AscendC::ClearSpr;
using MaskMergeMode = sim::reg::Merge;
using RegLayout = sim::reg::Layout;
using SatMode = sim::reg::Saturation;
using HighLowPart = sim::reg::Half;
using MaskPattern = sim::reg::Pattern;
using MemType = sim::reg::Memory;
using LoadDist = sim::reg::LoadDist;
using StoreDist = sim::reg::StoreDist;
using MaskDist = sim::reg::MaskDist;
using ReduceType = AscendC::ReduceType;
enum class IndexOrder { INCREASE_ORDER, DECREASE_ORDER };
enum class PostLiteral { POST_MODE_NORMAL, POST_MODE_UPDATE };
enum class DataCopyMode { DATA_BLOCK_COPY };
enum class PairReduce { SUM };
enum class GatherMaskMode { NO_STORE_REG, STORE_REG };
enum class HistogramsBinType { BIN0, BIN1 };
enum class HistogramsType { FREQUENCY, ACCUMULATE };

struct DefaultType {};

struct CastTrait {
  RegLayout layoutMode = RegLayout::UNKNOWN;
  SatMode satMode = SatMode::UNKNOWN;
  MaskMergeMode mrgMode = MaskMergeMode::UNKNOWN;
  RoundMode roundMode = RoundMode::UNKNOWN;
};

struct DivSpecificMode {
  MaskMergeMode mrgMode = MaskMergeMode::ZEROING;
  bool precisionMode = false;
  DivAlgo algo = DivAlgo::INTRINSIC;
};

struct RegTrait {
  int REG_NUM = 1;
};
inline constexpr RegTrait RegTraitNumOne = {1};

// Every RegTensor has the same layout, since kernels reinterpret a register by casting a reference to it.
template <typename T, const RegTrait& = RegTraitNumOne>
struct RegTensor : sim::reg::Vector {
  RegTensor() {}
  using ActualT = T;
};

struct MaskReg : sim::reg::Vector {};

struct UnalignReg : sim::reg::Stream {};
using UnalignRegForLoad = UnalignReg;
using UnalignRegForStore = UnalignReg;

struct AddrReg {
  uint32_t sim_bytes;
};

}  // namespace Reg

namespace MicroAPI = Reg;

// CANN's own traits for widening and for narrowing, which its examples borrow.
inline constexpr Reg::CastTrait layoutZMrgZ{Reg::RegLayout::ZERO, Reg::SatMode::UNKNOWN,
                                            Reg::MaskMergeMode::ZEROING};
inline constexpr Reg::CastTrait LayoutZMrgZRndRSatNS{Reg::RegLayout::ZERO, Reg::SatMode::NO_SAT,
                                                     Reg::MaskMergeMode::ZEROING, RoundMode::CAST_RINT};

}  // namespace AscendC

namespace sim::reg {

// The lane type of `Register`, which an explicit template argument must agree with.
template <typename Given, typename Register>
constexpr Type LaneOf() {
  using Lane = typename Register::ActualT;
  static_assert(AscendC::SupportType<Given, AscendC::Reg::DefaultType, Lane>(),
                "T is not the register's type");
  return AscendC::SupportType<Lane, int4x2_t>() ? Type::kInt4 : kTypeOf<Lane>;
}

template <Opcode opcode, typename Given, typename Register, Merge merge = Merge::ZEROING, auto mode = 0>
constexpr Form kForm = {opcode, LaneOf<Given, Register>(), LaneOf<Given, Register>(), merge,
                        static_cast<uint8_t>(mode)};

template <typename Mode = int>
constexpr Form MaskForm(Opcode opcode, Mode mode = 0) {
  return {opcode, Type::kBool, Type::kBool, Merge::ZEROING, static_cast<uint8_t>(mode)};
}

template <typename Register, typename Scalar>
uint64_t LaneBits(Scalar value) {
  return ToBits(static_cast<typename Register::ActualT>(value));
}

}  // namespace sim::reg
