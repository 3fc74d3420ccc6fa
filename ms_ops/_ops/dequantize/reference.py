from typing import Any

import numpy as np

from ms_ops._ops.arrays import check, narrow, spec_of, widen
from ms_ops._ops.dequantize.declaration import OPERATOR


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
    variant, (spec,) = check(OPERATOR, x, min_range, max_range, mode, convention, dtype)
    mode, is_tensorflow = variant.options["mode"], variant.options["convention"] == "tensorflow"
    # At rank 0, NumPy 1 would promote to float64.
    codes, lo, hi = np.atleast_1d(widen(x), widen(min_range), widen(max_range))
    limits = np.iinfo(spec_of(x).dtype)
    bias = np.float32(-limits.min)
    extent = hi - lo
    step = extent / np.float32(limits.max - limits.min)

    if mode == "SCALED":
        step = hi / np.float32(limits.max)
        if is_tensorflow and limits.min < 0:
            step = np.maximum(lo / np.float32(limits.min), step)
        y = codes * step
    elif mode == "MIN_FIRST" and is_tensorflow:
        y = codes * step + (_round_half_away(lo / step) * step + bias * step)
    elif mode == "MIN_FIRST" and limits.bits == 8:
        y = (codes + (bias - _round_half_away(lo * np.float32(-255) / extent))) * step
    else:
        y = (codes + bias) * step + lo
    if mode == "MIN_FIRST":
        y = np.where(extent == 0, lo, y)
    return narrow(y, spec.dtype).reshape(spec.shape)
