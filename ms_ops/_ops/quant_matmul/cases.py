import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import ml_dtypes
import numpy as np

from ms_ops._core import formats
from ms_ops._core.dtypes import FLOATS
from ms_ops._ops.cases import Bound, Case, Target, codes, floats, integers, one_rounding, wide
from ms_ops._ops.quant_matmul.reference import by_expert, quantized, spread

TARGETS = (
    Target(
        "one token, int8 [4096, 4096]",
        "quant_matmul x=float16:1x4096 weight=int8:4096x4096 scale=float32:4096",
    ),
)


def cases() -> Iterator[Case]:
    channels, depth = 37, 202
    for x_type, code, group_size, rows, experts in itertools.product(
        (*FLOATS, "int8"), ("int8", "int4"), (None, 32), (1, 19), ((), (3,))
    ):
        x = integers((rows, depth), x_type) if x_type == "int8" else floats((rows, depth), x_type)
        weight, options, _ = codes((*experts, channels, depth), code)
        scales = (*experts, channels, *([-(-depth // group_size)] if group_size else []))
        inputs = (
            x,
            weight,
            floats(scales, "float32", 0.001, 0.01),
            floats(scales, "float32") if code == "int4" else None,
            floats((*experts, channels), "float32"),
            floats((rows,), "float32", 0.01, 1) if x_type == "int8" else None,
            np.array([rows // 2, rows // 2, rows], np.int32) if experts else None,
        )
        quick = x_type in ("float16", "int8") and (code == "int4") == bool(group_size) == bool(experts)
        yield Case("quant_matmul", inputs, {**options, "group_size": group_size}, quick and rows > 1)


@np.errstate(all="ignore")
def tolerance(case: Case, got: Sequence[Any], wanted: Sequence[Any], on_device: bool) -> list[Bound]:
    """The bounds of docs/operators/quant_matmul.md."""
    x, weight, scale, offset, _, token_scale, group_index = (case.inputs + (None,) * 4)[:7]
    if (smooth_scales := case.options.get("smooth_scales")) is not None:
        x, token_scale = quantized(x, smooth_scales, group_index)
    is_int8 = x.dtype == np.int8
    values = np.abs(wide(weight if weight.shape[-1] == x.shape[-1] else formats.unpack_int4(weight)))
    if is_int8 and offset is None and scale.size == values[..., :1].size and not on_device:
        return []
    size = case.options.get("group_size") or 0
    if offset is not None:
        values += np.abs(spread(offset, values, size))
    values *= np.abs(spread(scale, values, size))
    total = by_expert(np.ones(x.shape), values, group_index)
    if is_int8:
        slack = (
            2.0**-18
            * 128
            * np.abs(wide(np.ones(()) if token_scale is None else token_scale))[..., None]
            * total
        )
    else:
        slack = 2.0**-14 * np.abs(wide(x)).max(-1, keepdims=True, initial=0) * total
        if x.dtype != np.float32:  # The weight may be rounded to x's dtype.
            slack += by_expert(np.abs(wide(x)), values, group_index) * float(ml_dtypes.finfo(x.dtype).eps) / 2
    return [Bound(got[0], wanted[0], slack + one_rounding(wanted[0]))]
