"""Quantization and hyper-connection operators for MindSpore, on Ascend and CPU."""

from ms_ops._runtime import requirements  # noqa: F401  It must run before anything else uses MindSpore.

# isort: split
from ms_ops import nn, reference, sim
from ms_ops._convert import ckpt_scales, mindir
from ms_ops._convert.checkpoint import load, save
from ms_ops._convert.pretrained.load import load_pretrained
from ms_ops._convert.quantize import quantize
from ms_ops._convert.report import report
from ms_ops._ops.anti_quant import anti_quant, dynamic_dequant
from ms_ops._ops.cache_attention import cache_attention
from ms_ops._ops.dequantize import dequantize
from ms_ops._ops.dynamic_quant import dynamic_quant
from ms_ops._ops.hc_post import hc_post
from ms_ops._ops.hc_pre import hc_pre
from ms_ops._ops.int4 import pack_int4, unpack_int4
from ms_ops._ops.masked_scale import masked_scale
from ms_ops._ops.quant_matmul import quant_matmul
from ms_ops._ops.rms_norm import rms_norm
from ms_ops._ops.rms_norm_quant import rms_norm_quant
from ms_ops._ops.swiglu import swiglu
from ms_ops._ops.swiglu_quant import swiglu_quant
from ms_ops._runtime import npu, views
from ms_ops._runtime.tensors import to_numpy
from ms_ops.nn._registered import register_layer
from ms_ops.sim import simulate

__all__ = [
    "anti_quant",
    "cache_attention",
    "dequantize",
    "dynamic_dequant",
    "dynamic_quant",
    "hc_post",
    "hc_pre",
    "load",
    "load_pretrained",
    "masked_scale",
    "nn",
    "pack_int4",
    "quant_matmul",
    "quantize",
    "reference",
    "register_layer",
    "report",
    "rms_norm",
    "rms_norm_quant",
    "save",
    "sim",
    "simulate",
    "swiglu",
    "swiglu_quant",
    "to_numpy",
    "unpack_int4",
]

ckpt_scales.register()
mindir.register()
npu.register()
views.register()
