// The simulator's AscendC headers, with 950's vector functions marked so that they show in clang's AST.
#include "kernel_operator.h"

constexpr bool kInVectorScope = true;

#undef __VEC_SCOPE__
#undef __simd_vf__
#undef __simd_callee__
#define __VEC_SCOPE__ if constexpr (kInVectorScope)
#define __simd_vf__ __attribute__((annotate("vector function")))
#define __simd_callee__ __simd_vf__
