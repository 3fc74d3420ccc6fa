// Generated from ms_ops/_ops/<op>/declaration.py by `python -m ms_ops._tools.generate`.
// clang-format off
#pragma once

#include "op_host/anti_quant/shapes.h"
#include "op_host/cache_attention/shapes.h"
#include "op_host/dequantize/shapes.h"
#include "op_host/dynamic_quant/shapes.h"
#include "op_host/hc_post/shapes.h"
#include "op_host/hc_pre/shapes.h"
#include "op_host/masked_scale/shapes.h"
#include "op_host/quant_matmul/shapes.h"
#include "op_host/rms_norm/shapes.h"
#include "op_host/rms_norm_quant/shapes.h"
#include "op_host/swiglu/shapes.h"
#include "op_host/swiglu_quant/shapes.h"
#ifdef MS_OPS_ISA  // While the kernels of an instruction set are compiled.
#include "op_cpu/anti_quant/kernel.h"
#include "op_cpu/cache_attention/kernel.h"
#include "op_cpu/dequantize/kernel.h"
#include "op_cpu/dynamic_quant/kernel.h"
#include "op_cpu/hc_post/kernel.h"
#include "op_cpu/hc_pre/kernel.h"
#include "op_cpu/masked_scale/kernel.h"
#include "op_cpu/quant_matmul/kernel.h"
#include "op_cpu/rms_norm/kernel.h"
#include "op_cpu/rms_norm_quant/kernel.h"
#include "op_cpu/swiglu/kernel.h"
#include "op_cpu/swiglu_quant/kernel.h"
#endif

// Each operator's names, and the buffers that its kernel takes after a schedule and a problem.
#define MS_OPS_OPERATORS(ROW) \
  ROW(AntiQuant, anti_quant, const void* x, const void* scale, const void* offset, void* y) \
  ROW(CacheAttention, cache_attention, const void* query, const void* key, const void* value, const void* positions, void* key_codes, float* key_scale, float* key_offset, void* value_codes, float* value_scale, float* value_offset, const float* rotary, void* y) \
  ROW(Dequantize, dequantize, const void* x, const float* min_range, const float* max_range, void* y) \
  ROW(DynamicQuant, dynamic_quant, const void* x, const void* smooth_scales, const void* group_index, void* y, float* scale, float* offset) \
  ROW(HcPost, hc_post, const void* x, const void* residual, const void* post, const void* comb, void* y) \
  ROW(HcPre, hc_pre, const void* residual, const float* weight, const float* gain, const float* bias, void* x, float* post, float* comb) \
  ROW(MaskedScale, masked_scale, const void* x, const void* mask, void* y) \
  ROW(QuantMatmul, quant_matmul, const void* x, const void* weight, const void* scale, const void* offset, const void* bias, const float* token_scale, const void* group_index, const float* smooth_scales, void* y) \
  ROW(RmsNorm, rms_norm, const void* x, const void* gamma, const void* residual, const void* beta, void* y, void* total) \
  ROW(RmsNormQuant, rms_norm_quant, const void* x, const void* gamma, const void* residual, const void* beta, const void* smooth_scales, void* y, float* scale, void* total) \
  ROW(Swiglu, swiglu, const void* x, void* y) \
  ROW(SwigluQuant, swiglu_quant, const void* x, const void* smooth_scales, const void* group_index, void* y, float* scale)
