"""The operators in plain NumPy: the definition that every back end is tested against.

Arguments and errors are those of the operators. Arithmetic is float32, in the order written. bfloat16 and
the 8-bit floats are ml_dtypes arrays. hifloat8 has no NumPy dtype: it is float32 values, as `ms_ops.to_numpy`
gives them, and is passed back in with `src_dtype="hifloat8"` (as those values, or as uint8 codes).
"""

from ms_ops._ops.anti_quant.reference import anti_quant, dynamic_dequant
from ms_ops._ops.cache_attention.reference import cache_attention
from ms_ops._ops.dequantize.reference import dequantize
from ms_ops._ops.dynamic_quant.reference import dynamic_quant
from ms_ops._ops.hc_post.reference import hc_post
from ms_ops._ops.hc_pre.reference import hc_pre
from ms_ops._ops.int4.reference import pack_int4, unpack_int4
from ms_ops._ops.masked_scale.reference import masked_scale
from ms_ops._ops.quant_matmul.reference import quant_matmul
from ms_ops._ops.rms_norm.reference import rms_norm
from ms_ops._ops.rms_norm_quant.reference import rms_norm_quant
from ms_ops._ops.swiglu.reference import swiglu
from ms_ops._ops.swiglu_quant.reference import swiglu_quant

__all__ = [
    "anti_quant",
    "cache_attention",
    "dequantize",
    "dynamic_dequant",
    "dynamic_quant",
    "hc_post",
    "hc_pre",
    "masked_scale",
    "pack_int4",
    "quant_matmul",
    "rms_norm",
    "rms_norm_quant",
    "swiglu",
    "swiglu_quant",
    "unpack_int4",
]
