// The words that CANN's compiler adds to C++. Nearly all mean nothing on a host.
#pragma once

#define __global__
#define __aicore__
#define __vector__
#define __gm__
#define __ubuf__
#define __cbuf__
#define __forceinline__ inline
#define __sync_alias__
#define __schedmode__(mode)
#define __in_pipe__(...)
#define __out_pipe__(...)
#define __inout_pipe__(...)

// The build moves these into the function's body, as a call of sim::DeclareCores.
#define __mix__(cube_cores, vector_cores) __attribute__((sim_cores(cube_cores, vector_cores)))
#define __cube__ __attribute__((sim_cores(1, 0, false)))

#define GM_ADDR uint8_t*
#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)

// Where cube and vector cores are separate, a source is compiled once for each.
#ifndef SIM_ON_CUBE_CORES
#define SIM_ON_CUBE_CORES 0
#endif

#define ASCEND_IS_AIV constexpr(!SIM_ON_CUBE_CORES)
#define ASCEND_IS_AIC constexpr(SIM_ON_CUBE_CORES)
#define ASCEND_IS_NOT_AIV ASCEND_IS_AIC
#define ASCEND_IS_NOT_AIC ASCEND_IS_AIV

#if __NPU_ARCH__ != 2002 && SIM_ON_CUBE_CORES
#define __DAV_CUBE__ 1
#elif __NPU_ARCH__ != 2002
#define __DAV_VEC__ 1
#endif
#if __NPU_ARCH__ == 2201 && SIM_ON_CUBE_CORES
#define __DAV_C220_CUBE__ 1
#elif __NPU_ARCH__ == 2201
#define __DAV_C220_VEC__ 1
#elif __NPU_ARCH__ == 3510 && SIM_ON_CUBE_CORES
#define __DAV_C310_CUBE__ 1
#elif __NPU_ARCH__ == 3510
#define __DAV_C310_VEC__ 1
#endif
