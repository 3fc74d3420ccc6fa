from typing import Any

import numpy as np

from ms_ops._core import formats, option
from ms_ops._core.option import REDUCED_AXES
from ms_ops._core.shape import Spec
from ms_ops._ops.anti_quant.declaration import INVERSE, OPERATOR
from ms_ops._ops.arrays import check, narrow, spec_of, widen


def _codes_spec(codes: np.ndarray, src_dtype: Any) -> Spec:
    """NumPy has no hifloat8, so its values come as float32, or its codes as uint8."""
    spec = spec_of(codes)
    is_hifloat8 = spec.dtype in ("float32", "uint8") and option.dtype_name(src_dtype) == "hifloat8"
    return spec._replace(dtype="hifloat8") if is_hifloat8 else spec


def _decode(codes: np.ndarray, int4: bool) -> np.ndarray:
    codes = np.asarray(codes)
    if codes.dtype == np.uint8:
        return formats.decode_hifloat8(codes)
    return widen(formats.unpack_int4(codes) if int4 else codes)


@np.errstate(all="ignore")
def dynamic_dequant(
    y: np.ndarray,
    scale: np.ndarray,
    offset: np.ndarray | None = None,
    src_dtype: Any = None,
    mode: str = "pertoken",
    dtype: Any = "float32",
) -> np.ndarray:
    variant, (spec,) = check(INVERSE, _codes_spec(y, src_dtype), scale, offset, src_dtype, mode, dtype)

    def spread(parameter: np.ndarray) -> np.ndarray:
        return np.expand_dims(widen(parameter), REDUCED_AXES[variant.options["inverts"]] or 0)

    values = _decode(y, variant.options["int4"])
    return narrow((values if offset is None else values - spread(offset)) * spread(scale), spec.dtype)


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
    codes = _codes_spec(x, src_dtype)
    variant, (spec,) = check(OPERATOR, codes, scale, offset, transpose, group_size, src_dtype, dtype)
    values = _decode(x, variant.options["int4"])
    if values.size == 0:
        return narrow(values, spec.dtype)

    def spread(parameter: Any) -> np.ndarray:
        parameter = widen(parameter)
        if parameter.size == 1:
            return parameter.reshape(1)
        if parameter.ndim == 1:
            return parameter[:, None] if variant.options["transpose"] else parameter
        axis = -1 if variant.options["transpose"] else -2
        size = variant.options["group_size"] or values.shape[axis] // parameter.shape[axis]
        return parameter.take(np.arange(values.shape[axis]) // size, axis)

    return narrow((values if offset is None else values + spread(offset)) * spread(scale), spec.dtype)
