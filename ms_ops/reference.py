"""The operators in plain NumPy: the definition that every back end is tested against.

Arguments and errors are those of the operators. Arithmetic is float32, in the order written. bfloat16 and
the 8-bit floats are ml_dtypes arrays. hifloat8 has no NumPy dtype: it is float32 values, as `ms_ops.to_numpy`
gives them, and is passed back in with `src_dtype="hifloat8"` (as those values, or as uint8 codes).
"""

from ms_ops._ops.anti_quant.reference import anti_quant, dynamic_dequant
from ms_ops._ops.dequantize.reference import dequantize
from ms_ops._ops.dynamic_quant.reference import dynamic_quant
from ms_ops._ops.hc_post.reference import hc_post
from ms_ops._ops.int4.reference import pack_int4, unpack_int4
from ms_ops._ops.masked_scale.reference import masked_scale
from ms_ops._ops.quant_matmul.reference import quant_matmul

__all__ = [
    "anti_quant",
    "dequantize",
    "dynamic_dequant",
    "dynamic_quant",
    "hc_post",
    "masked_scale",
    "pack_int4",
    "quant_matmul",
    "unpack_int4",
]
