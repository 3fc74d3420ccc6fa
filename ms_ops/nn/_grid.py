"""The scales and offsets of groups of weights, and how int4 keeps them in 16 bits without a larger error."""

from typing import Any, NamedTuple

import ml_dtypes
import numpy as np

# Down to here float16 has 16 values below a step, which is what rounding it down needs.
_LEAST_FLOAT16_STEP = 2.0**-20


class Grid(NamedTuple):
    """A code stands for `(code + offset) * scale`."""

    stored: dict[str, np.ndarray]  # "scale", and "offset" if there is one, as a layer holds them.
    scale: np.ndarray  # Their values in float32. Without an offset, zeros.
    offset: np.ndarray


def int8_grid(low: np.ndarray, high: np.ndarray) -> Grid:
    scale = np.maximum(-low, high) / np.float32(127)
    scale[scale == 0] = 1
    return Grid({"scale": scale}, scale, np.zeros_like(scale))


def int4_grid(low: np.ndarray, high: np.ndarray) -> Grid:
    """In float16, which every chip has, or in bfloat16 if a step is outside its range.

    16 codes cover 16 steps to within half a step, and the range takes 15. The spare step pays for rounding
    the scale down, and for rounding the offset.
    """
    middle, is_constant = low / 2 + high / 2, low == high
    for dtype in (np.float16, ml_dtypes.bfloat16):
        limits = ml_dtypes.finfo(dtype)
        # A narrow group far from zero needs a wider step, or its offset would be too large to be exact.
        step = np.maximum(high / 15 - low / 15, np.abs(middle) * np.float32(limits.eps))
        step = np.where(is_constant, np.abs(middle) / 7, step)
        step[step == 0] = 1
        if _LEAST_FLOAT16_STEP <= step.min(initial=1) and step.max(initial=1) <= np.finfo(np.float16).max:
            break
    stored_scale = _rounded_down(step, dtype)
    scale = stored_scale.astype(np.float32)
    # A constant group takes the code 7 or -7, and its offset holds only what the scale has lost.
    stored_offset = (middle / scale - np.where(is_constant, 7 * np.sign(middle), np.float32(-0.5))).astype(
        dtype
    )
    return Grid({"scale": stored_scale, "offset": stored_offset}, scale, stored_offset.astype(np.float32))


def _rounded_down(positive: np.ndarray, dtype: Any) -> np.ndarray:
    """To a 16-bit float, but never to zero."""
    nearest = positive.astype(dtype)
    bits = nearest.view(np.int16) - (nearest.astype(np.float32) > positive)
    return np.maximum(bits, np.int16(1)).view(dtype)
