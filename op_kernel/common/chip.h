// Which chip a kernel is being compiled for.
#pragma once

#include "kernel_operator.h"

#if __CCE_AICORE__ == 200
#define MS_OPS_IS_310P 1
#define MS_OPS_VECTOR_KERNEL() KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AICORE)
#define MS_OPS_MIXED_KERNEL() KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AICORE)
#else
#define MS_OPS_IS_310P 0
#define MS_OPS_VECTOR_KERNEL() KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY)
#define MS_OPS_MIXED_KERNEL() KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIC_1_2)
#endif

#if __CCE_AICORE__ == 310
#define MS_OPS_HAS_REGISTERS 1
#else
#define MS_OPS_HAS_REGISTERS 0
#endif

// 950 cannot multiply int4, and CANN 8.1 has no such call for 310P.
#define MS_OPS_HAS_INT4_MMAD (!MS_OPS_IS_310P && !MS_OPS_HAS_REGISTERS)

namespace ms_ops {

using AscendC::GlobalTensor;
using AscendC::HardEvent;
using AscendC::LocalTensor;
using AscendC::RoundMode;
using AscendC::TBuf;
using AscendC::TPipe;
using AscendC::TPosition;
using AscendC::TQue;

constexpr uint32_t kVectorCores = MS_OPS_IS_310P ? 1 : 2;  // In a block of a mixed kernel.

template <typename A, typename B>
constexpr bool kIs = AscendC::IsSameType<A, B>::value;

}  // namespace ms_ops
