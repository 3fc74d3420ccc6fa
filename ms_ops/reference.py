"""The operators in plain NumPy: the definition that every back end is tested against.

Arguments and errors are those of the operators. Arithmetic is float32, in the order written. bfloat16 and
the 8-bit floats are ml_dtypes arrays. hifloat8 has no NumPy dtype: it is float32 values, as `ms_ops.to_numpy`
gives them, and is passed back in with `src_dtype="hifloat8"` (as those values, or as uint8 codes).
"""

import math
from typing import Any

import numpy as np

from ms_ops._core import formats, option
from ms_ops._core.dtypes import FLOAT8S, NUMPY_TYPES
from ms_ops._core.shape import Spec
from ms_ops._rules import anti_quant as _anti_quant_rules
from ms_ops._rules import dequantize as _dequantize_rules
from ms_ops._rules import dynamic_quant as _dynamic_quant_rules
from ms_ops._rules import hc_post as _hc_post_rules
from ms_ops._rules import int4 as _int4_rules
from ms_ops._rules import masked_scale as _masked_scale_rules

__all__ = [
    "anti_quant",
    "dequantize",
    "dynamic_dequant",
    "dynamic_quant",
    "hc_post",
    "masked_scale",
    "pack_int4",
    "unpack_int4",
]

_f32 = np.float32
_CODE_MAX = {"int8": 127, "int4": 7, "float8_e4m3fn": 448, "float8_e5m2": 57344}
_REDUCED_AXES = {"pertoken": -1, "pertensor": None, "perchannel": -2}


def _spec(array: Any) -> Spec:
    return Spec(np.asarray(array).dtype.name, np.shape(array))


def _array(value: Any) -> np.ndarray:
    return np.asarray(value, _f32 if option.is_number(value) else None)


def _widen(array: Any) -> np.ndarray:
    return np.asarray(array).astype(_f32)


def _narrow(values: np.ndarray, dtype: str) -> np.ndarray:
    return np.asarray(values).astype(NUMPY_TYPES[dtype])


def _encode(values: np.ndarray, code_type: str) -> np.ndarray:
    if code_type == "hifloat8":
        return formats.decode_hifloat8(formats.encode_hifloat8(values))
    largest = _CODE_MAX[code_type]
    if code_type in FLOAT8S:
        return _narrow(np.clip(values, -largest, largest), code_type)
    codes = np.clip(np.rint(values), -largest - 1, largest).astype(np.int8)
    return formats.pack_int4(codes) if code_type == "int4" else codes


def _smoothed(x: np.ndarray, smooth_scales: Any, group_index: Any, mode: str) -> np.ndarray:
    if smooth_scales is None:
        return x
    factors = _widen(smooth_scales)
    if group_index is not None:
        rows = math.prod(x.shape[:-1])
        _dynamic_quant_rules.check_group_index(np.asarray(group_index).tolist(), rows)
        return x * factors[np.searchsorted(group_index, np.arange(rows), side="right")].reshape(x.shape)
    return x * (factors[:, None] if mode == "perchannel" else factors)


@np.errstate(all="ignore")
def dynamic_quant(
    x: np.ndarray,
    smooth_scales: np.ndarray | None = None,
    group_index: np.ndarray | None = None,
    dtype: Any = "int8",
    symmetric: bool = False,
    mode: str = "pertoken",
    dtype_max: float | None = None,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    options = _dynamic_quant_rules.read(
        smooth_scales is not None, group_index is not None, dtype, symmetric, mode, dtype_max
    )
    _, scale_spec, _ = _dynamic_quant_rules.infer(options, _spec(x), _spec(smooth_scales), _spec(group_index))
    code_max = _f32(_CODE_MAX.get(options.code_type, options.dtype_max))
    code_range = _f32(2 * code_max + (options.code_type in ("int8", "int4")))

    v = _smoothed(_widen(x), smooth_scales, group_index, options.mode)
    axis = _REDUCED_AXES[options.mode]
    highest = v.max(axis, keepdims=True, initial=-np.inf if v.size else 0)
    lowest = v.min(axis, keepdims=True, initial=np.inf if v.size else 0)
    if options.symmetric:
        scale = np.maximum(np.maximum(highest, -lowest) / code_max, _f32(2.0**-126))
        offset = np.zeros_like(scale)
    else:
        scale = np.maximum((highest - lowest) / code_range, _f32(1e-12))
        offset = code_max - highest / scale
    y = _encode(v * (_f32(1) / scale) + offset, options.code_type)
    return y, scale.reshape(scale_spec.shape), offset.reshape(scale_spec.shape)


def _codes_spec(codes: np.ndarray, src_type: str | None) -> Spec:
    spec = _spec(codes)
    is_hifloat8 = src_type == "hifloat8" and spec.dtype in ("float32", "uint8")
    return spec._replace(dtype="hifloat8") if is_hifloat8 else spec


def _decode(codes: np.ndarray, src_type: str | None) -> np.ndarray:
    codes = np.asarray(codes)
    if codes.dtype == np.uint8:
        return formats.decode_hifloat8(codes)
    return _widen(formats.unpack_int4(codes) if src_type == "int4" else codes)


@np.errstate(all="ignore")
def dynamic_dequant(
    y: np.ndarray,
    scale: np.ndarray,
    offset: np.ndarray | None = None,
    src_dtype: Any = None,
    mode: str = "pertoken",
    dtype: Any = "float32",
) -> np.ndarray:
    options = _anti_quant_rules.read_inverse(_spec(y).dtype, offset is not None, src_dtype, mode, dtype)
    _anti_quant_rules.infer(options, _codes_spec(y, options.src_type), _spec(scale), _spec(offset))

    def spread(parameter: np.ndarray) -> np.ndarray:
        return np.expand_dims(_widen(parameter), _REDUCED_AXES[str(options.inverts)] or 0)

    values = _decode(y, options.src_type)
    return _narrow((values if offset is None else values - spread(offset)) * spread(scale), options.out_type)


@np.errstate(all="ignore")
def anti_quant(
    x: np.ndarray,
    scale: np.ndarray | float,
    offset: np.ndarray | float | None = None,
    transpose: bool = False,
    group_size: int | None = None,
    src_dtype: Any = None,
    dtype: Any = None,
) -> np.ndarray:
    scale_type = None if option.is_number(scale) else _spec(scale).dtype
    offset_is_number = None if offset is None else option.is_number(offset)
    options = _anti_quant_rules.read(
        _spec(x).dtype, scale_type, offset_is_number, transpose, group_size, src_dtype, dtype
    )
    _anti_quant_rules.infer(
        options, _codes_spec(x, options.src_type), _spec(_array(scale)), _spec(_array(offset))
    )
    values = _decode(x, options.src_type)
    if values.size == 0:
        return _narrow(values, options.out_type)

    def spread(parameter: Any) -> np.ndarray:
        parameter = _widen(parameter)
        if parameter.size == 1:
            return parameter.reshape(1)
        if parameter.ndim == 1:
            return parameter[:, None] if options.transpose else parameter
        axis = -1 if options.transpose else -2
        size = options.group_size or values.shape[axis] // parameter.shape[axis]
        return parameter.take(np.arange(values.shape[axis]) // size, axis)

    return _narrow((values if offset is None else values + spread(offset)) * spread(scale), options.out_type)


def _round_half_away(values: np.ndarray) -> np.ndarray:
    whole = np.trunc(values)
    return np.where(np.abs(values - whole) == 0.5, whole + np.sign(values), np.rint(values))


@np.errstate(all="ignore")
def dequantize(
    x: np.ndarray,
    min_range: np.ndarray | float,
    max_range: np.ndarray | float,
    mode: str = "MIN_COMBINED",
    convention: str = "cann",
    dtype: Any = "float32",
) -> np.ndarray:
    options = _dequantize_rules.read(mode, convention, dtype)
    x, lo, hi = np.asarray(x), _array(min_range), _array(max_range)
    _dequantize_rules.infer(options, _spec(x), _spec(lo), _spec(hi))
    # At rank 0, NumPy 1 would promote to float64.
    codes, lo, hi = np.atleast_1d(_widen(x), lo, hi)
    limits = np.iinfo(x.dtype)
    bias = _f32(-limits.min)
    extent = hi - lo
    step = extent / _f32(limits.max - limits.min)

    if options.mode == "SCALED":
        step = hi / _f32(limits.max)
        if options.convention == "tensorflow" and limits.min < 0:
            step = np.maximum(lo / _f32(limits.min), step)
        y = codes * step
    elif options.mode == "MIN_FIRST" and options.convention == "tensorflow":
        y = codes * step + (_round_half_away(lo / step) * step + bias * step)
    elif options.mode == "MIN_FIRST" and limits.bits == 8:
        y = (codes + (bias - _round_half_away(lo * _f32(-255) / extent))) * step
    else:
        y = (codes + bias) * step + lo
    if options.mode == "MIN_FIRST":
        y = np.where(extent == 0, lo, y)
    return _narrow(y, options.out_type).reshape(x.shape)


@np.errstate(all="ignore")
def masked_scale(x: np.ndarray, mask: np.ndarray, scale: float) -> np.ndarray:
    factor = _masked_scale_rules.read(scale)
    (y,) = _masked_scale_rules.infer((), _spec(x), _spec(mask))
    return _narrow(_widen(x) * _widen(mask) * _f32(factor), y.dtype)


@np.errstate(all="ignore")
def hc_post(x: np.ndarray, residual: np.ndarray, post: np.ndarray, comb: np.ndarray) -> np.ndarray:
    (spec,) = _hc_post_rules.infer((), _spec(x), _spec(residual), _spec(post), _spec(comb))
    residual, comb = _widen(residual), _widen(comb)
    y = _widen(post)[..., :, None] * _widen(x)[..., None, :]
    for i in range(residual.shape[-2]):
        y += comb[..., i, :, None] * residual[..., i, None, :]
    return _narrow(y, spec.dtype)


def pack_int4(codes: np.ndarray) -> np.ndarray:
    codes = np.asarray(codes)
    _int4_rules.check_codes(_spec(codes))
    _int4_rules.check_values(codes)
    return formats.pack_int4(codes)


def unpack_int4(packed: np.ndarray) -> np.ndarray:
    _int4_rules.check_packed(_spec(packed))
    return formats.unpack_int4(packed)
