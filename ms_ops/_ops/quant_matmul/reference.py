from typing import Any

import numpy as np

from ms_ops._core import formats
from ms_ops._ops.arrays import check, check_group_index, narrow, widen
from ms_ops._ops.dynamic_quant.reference import int8_rows
from ms_ops._ops.quant_matmul.declaration import OPERATOR


def spread(parameter: np.ndarray, codes: np.ndarray, group_size: int) -> np.ndarray:
    """A scale or an offset for each of the codes, in float64."""
    parameter, depth = np.asarray(parameter, np.float64), codes.shape[-1]
    if parameter.ndim < codes.ndim:
        parameter = parameter[..., None]
    return parameter.take(
        np.arange(depth) // (group_size or max(1, depth // max(1, parameter.shape[-1]))), -1
    )


def by_expert(x: np.ndarray, matrices: np.ndarray, group_index: np.ndarray | None) -> np.ndarray:
    """Each row of x times the transpose of its expert's matrix."""
    if group_index is None:
        return np.asarray(x @ matrices.T)
    pairs = zip(np.split(x, group_index[:-1]), matrices, strict=True)
    return np.concatenate([rows @ matrix.T for rows, matrix in pairs])


@np.errstate(all="ignore")
def quant_matmul(
    x: np.ndarray,
    weight: np.ndarray,
    scale: np.ndarray,
    offset: np.ndarray | None = None,
    bias: np.ndarray | None = None,
    token_scale: np.ndarray | None = None,
    group_index: np.ndarray | None = None,
    group_size: int | None = None,
    src_dtype: Any = None,
    dtype: Any = None,
    smooth_scales: np.ndarray | None = None,
) -> np.ndarray:
    """The sums are float64, and so exact for int8 x."""
    inputs = x, weight, scale, offset, bias, token_scale, group_index, smooth_scales
    variant, (spec,) = check(OPERATOR, *inputs, group_size, src_dtype, dtype)
    x, size = np.asarray(x), variant.options["group_size"]
    if group_index is not None:
        check_group_index(OPERATOR.name, np.asarray(group_index).tolist(), len(x))
    if smooth_scales is not None:
        x, token_scale = int8_rows(x, smooth_scales, group_index)
    codes = (formats.unpack_int4(weight) if variant.options["int4"] else np.asarray(weight)).astype(
        np.float64
    )
    tokens = widen(1 if token_scale is None else token_scale)[..., None]

    def by_row(per_channel: np.ndarray) -> np.ndarray:
        counts = None if group_index is None else np.diff(group_index, prepend=0)
        return widen(per_channel if counts is None else np.repeat(per_channel, counts, 0))

    is_per_channel = np.size(scale) == codes[..., :1].size > 0
    if x.dtype == np.int8 and is_per_channel and offset is None:
        sums = widen(by_expert(x.astype(np.float64), codes, group_index))
        y = sums * by_row(np.reshape(scale, codes.shape[:-1])) * tokens
    else:
        values = (codes if offset is None else codes + spread(offset, codes, size)) * spread(
            scale, codes, size
        )
        y = by_expert(x.astype(np.float64), values, group_index) * tokens
    return narrow(widen(y if bias is None else y + by_row(bias)), spec.dtype)
