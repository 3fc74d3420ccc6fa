import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import ml_dtypes
import numpy as np

from ms_ops._core import formats
from ms_ops._core.dtypes import FLOATS
from ms_ops._ops.cases import Bound, Case, Target, codes, floats, integers, one_rounding, wide
from ms_ops._ops.dynamic_quant.reference import int8_rows
from ms_ops._ops.quant_matmul.reference import by_expert, spread


def _target(name: str, x: str, weight: str, others: str, most_us: float) -> Target:
    return Target(name, f"quant_matmul x={x} weight=int8:{weight} {others}", most_us, is_large=False)


TARGETS = (
    _target(
        "w8a16, 1 x 8192 x 8192",
        "bfloat16:1x8192",
        "8192x8192",
        "scale=bfloat16:8192 offset=bfloat16:8192 bias=float32:8192",
        58,
    ),
    _target(
        "w8a16, 16 x 4096 x 11008",
        "float16:16x4096",
        "11008x4096",
        "scale=float16:11008 offset=float16:11008",
        45,
    ),
    _target("w8a8, 1 x 7168 x 7168", "int8:1x7168", "7168x7168", "scale=float32:7168 dtype=bfloat16", 44),
    _target(
        "w8a8 with token scales, 1024 x 4096 x 4096",
        "int8:1024x4096",
        "4096x4096",
        "scale=float32:4096 token_scale=float32:1024 dtype=bfloat16",
        90,
    ),
    _target(
        "w4a16, groups of 128, 1 x 8192 x 8192",
        "float16:1x8192",
        "8192x4096",
        "scale=float32:8192x64 offset=float32:8192x64 src_dtype=int4",
        40,
    ),
    # 1.2 times a plain read of those 8.
    _target(
        "w8a8, 64 experts of 7168 x 2048, 8 with a token each",
        "int8:8x7168",
        "64x2048x7168",
        "scale=float32:64x2048 token_scale=float32:8 group_index=int32:64 dtype=bfloat16",
        100,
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
        x, token_scale = int8_rows(x, smooth_scales, group_index)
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
