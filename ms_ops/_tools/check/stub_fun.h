// Takes the place of the toolkit's stub_fun.h, which the source releases of CANN's headers lack.
// It declares the types that those headers are written in. The intrinsics themselves stay undeclared.
#pragma once

#include <cstdint>

// clang-format off
enum pipe_t { PIPE_S, PIPE_V, PIPE_M, PIPE_MTE1, PIPE_MTE2, PIPE_MTE3, PIPE_ALL, PIPE_FIX = 10 };
enum event_t { EVENT_ID0, EVENT_ID1, EVENT_ID2, EVENT_ID3, EVENT_ID4, EVENT_ID5, EVENT_ID6, EVENT_ID7 };
enum QuantMode_t {
  NoQuant, DEQF16, VDEQF16, REQ8, VREQ8, F322F16, F322BF16, QS322BF16_PRE, VQS322BF16_PRE,
  QF322B8_PRE, QF322BF16_PRE, QF322F16_PRE, QF322F32_PRE, QF322FP8_PRE, QF322HIF8_PRE, QF322HIF8_PRE_HYBRID,
  VQF322B8_PRE, VQF322BF16_PRE, VQF322F16_PRE, VQF322F32_PRE, VQF322FP8_PRE, VQF322HIF8_PRE,
  VQF322HIF8_PRE_HYBRID
};
enum class ROUND {
  R, A, F, C, Z, O, H,
  CAST_RINT = R, CAST_ROUND, CAST_FLOOR, CAST_CEIL, CAST_TRUNC, CAST_ODD, CAST_HYBRID
};
// clang-format on
enum class QuantMode_post { NoConv };
enum class RoundingSaturation { RS_DISABLE_VALUE, RS_ENABLE_VALUE };
enum Literal { MODE_ZEROING, MODE_MERGING, POST_MODE_NORMAL, POST_MODE_UPDATE };
enum cache_line_t { SINGLE_CACHE_LINE, ENTIRE_DATA_CACHE };
enum dcci_dst_t { CACHELINE_ALL, CACHELINE_UB, CACHELINE_OUT, CACHELINE_ATOMIC };
enum pad_t { PAD_NONE };
enum atomic_type_t : int;
enum atomic_op_t : int;
enum mem_dsb_t : int;
enum class CpuMode;
enum class Spr;
enum class Pos;
enum class Post;
enum class Pat;
enum class Part;
enum class Part_T;
enum class HiloPart;
enum class Dist;
enum class DistVST;
enum class Order;
enum class Bin;
enum class Mode;
enum class StoreMode;

struct dim3 {
  constexpr dim3(uint32_t x = 1, uint32_t y = 1, uint32_t z = 1) : x(x), y(y), z(z) {}
  uint32_t x, y, z;
};
