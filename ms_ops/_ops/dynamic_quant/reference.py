import math
from typing import Any

import numpy as np

from ms_ops._core import formats
from ms_ops._core.dtypes import CODE_MAX, FLOAT8S
from ms_ops._core.option import REDUCED_AXES
from ms_ops._ops.arrays import check, check_group_index, narrow, widen
from ms_ops._ops.dynamic_quant.declaration import OPERATOR


def _encode(values: np.ndarray, code_type: str) -> np.ndarray:
    if code_type == "hifloat8":
        return formats.decode_hifloat8(formats.encode_hifloat8(values))
    largest = CODE_MAX[code_type]
    if code_type in FLOAT8S:
        return narrow(np.clip(values, -largest, largest), code_type)
    codes = np.clip(np.rint(values), -largest - 1, largest).astype(np.int8)
    return formats.pack_int4(codes) if code_type == "int4" else codes


def _smoothed(x: np.ndarray, smooth_scales: Any, group_index: Any, mode: str) -> np.ndarray:
    if smooth_scales is None:
        return x
    factors = widen(smooth_scales)
    if group_index is not None:
        rows = math.prod(x.shape[:-1])
        check_group_index(OPERATOR.name, np.asarray(group_index).tolist(), rows)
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
    variant, (_, scale_spec, _) = check(
        OPERATOR, x, smooth_scales, group_index, dtype, symmetric, mode, dtype_max
    )
    code_type, mode = variant.options["code_type"], variant.options["mode"]
    code_max = np.float32(variant.options["dtype_max"] if code_type == "hifloat8" else CODE_MAX[code_type])
    code_range = np.float32(2 * code_max + (code_type not in FLOAT8S))

    v = _smoothed(widen(x), smooth_scales, group_index, mode)
    axis = REDUCED_AXES[mode]
    highest = v.max(axis, keepdims=True, initial=-np.inf if v.size else 0)
    lowest = v.min(axis, keepdims=True, initial=np.inf if v.size else 0)
    if variant.options["symmetric"]:
        scale = np.maximum(np.maximum(highest, -lowest) / code_max, np.float32(2.0**-126))
        offset = np.zeros_like(scale)
    else:
        scale = np.maximum((highest - lowest) / code_range, np.float32(1e-12))
        offset = code_max - highest / scale
    y = _encode(v * (np.float32(1) / scale) + offset, code_type)
    return y, scale.reshape(scale_spec.shape), offset.reshape(scale_spec.shape)


def int8_rows(x: np.ndarray, smooth_scales: Any, group_index: Any = None) -> tuple[np.ndarray, np.ndarray]:
    """The symmetric codes and the scale of each row, at any rank: how the fused operators quantize."""
    codes, scale, _ = dynamic_quant(np.atleast_2d(x), smooth_scales, group_index, symmetric=True)
    return codes.reshape(x.shape), scale.reshape(x.shape[:-1])
