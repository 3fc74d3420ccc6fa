// The words that CANN's compiler adds to C++. Nearly all mean nothing on a host.
#pragma once

#define __global__
#define __aicore__
#define __vector__
#define __gm__
#define __ubuf__
#define __forceinline__ inline
#define __sync_alias__
#define __schedmode__(mode)
#define __in_pipe__(...)
#define __out_pipe__(...)
#define __inout_pipe__(...)

#define __mix__(cube_cores, vector_cores) SIM_WITH_CUBE_CORES_##cube_cores
#define __cube__ SIM_WITH_CUBE_CORES_1
#define SIM_WITH_CUBE_CORES_0
#define SIM_WITH_CUBE_CORES_1 _Pragma("GCC error \"the simulator has no cube cores\"")

#define GM_ADDR uint8_t*
#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)

#define ASCEND_IS_AIV constexpr(true)
#define ASCEND_IS_AIC constexpr(false)
#define ASCEND_IS_NOT_AIV constexpr(false)
#define ASCEND_IS_NOT_AIC constexpr(true)

// Where cube and vector cores are separate, a source is compiled once for each. This is the vector's turn.
#if __NPU_ARCH__ == 2201 && !defined(__DAV_C220_VEC__)
#define __DAV_C220_VEC__ 1
#elif __NPU_ARCH__ == 3510 && !defined(__DAV_C310_VEC__)
#define __DAV_C310_VEC__ 1
#endif
#if __NPU_ARCH__ != 2002 && !defined(__DAV_VEC__)
#define __DAV_VEC__ 1
#endif
