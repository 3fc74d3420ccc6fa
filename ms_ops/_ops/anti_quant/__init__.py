"""anti_quant, and dynamic_dequant, which runs on the same kernels."""

from typing import Any

import mindspore as ms
from mindspore import Tensor, ops

from ms_ops._ops.anti_quant.declaration import INVERSE, OPERATOR
from ms_ops._ops.anti_quant.scale_gradient import sum_per_scale
from ms_ops._ops.arguments import configuration, stop_gradient


def _bprop(
    x: Tensor,
    scale: Tensor,
    offset: Tensor,
    has_offset: bool,
    transpose: bool,
    group_size: int,
    int4: bool,
    out_type: int,
    inverts: int,
    y: Tensor,
    dy: Tensor,
) -> tuple[Any, ...]:
    dy, factor = dy.astype(ms.float32), scale.astype(ms.float32)
    shift = offset.astype(ms.float32) if has_offset else None
    ones = ops.ones(ops.shape(factor), ms.float32)
    shifted = anti_quant(x, ones, shift, transpose, group_size or None, "int4" if int4 else None)
    d_scale = sum_per_scale(dy * shifted, scale, transpose, group_size).astype(scale.dtype)
    d_offset = None
    if has_offset:
        d_offset = (sum_per_scale(dy, scale, transpose, group_size) * factor).astype(offset.dtype)
    return (None, d_scale, d_offset) + (None,) * 6


_configure = configuration(OPERATOR, _bprop)
_configure_inverse = configuration(INVERSE)


def anti_quant(
    x: Tensor,
    scale: Tensor | float,
    offset: Tensor | float | None = None,
    transpose: bool = False,
    group_size: int | None = None,
    src_dtype: Any = None,
    dtype: Any = None,
) -> Tensor:
    """Returns `(x + offset) * scale` for quantized weights, with gradients for `scale` and `offset`.

    Args:
        x: int8, int4 or 8-bit float codes: `[..., K, N]`, or `[..., N, K]` with `transpose`.
        scale: A number or one element (per tensor), `[N]` (per channel), or per group `[..., G, N]`, which is
            `[..., N, G]` with `transpose`.
        offset: Like `scale`, in dtype and shape.
        transpose: Names the layout. Nothing is moved.
        group_size: The values along K that share a scale; by default K / G. The last group may be short.
        src_dtype: "int4" when `x` holds packed int4, in int8 or int32.
        dtype: The result's: by default that of `scale`, and float16 for a number.
    """
    launch, attributes, (_, factor, shift) = _configure(
        x, scale, offset, transpose, group_size, src_dtype, dtype
    )
    return launch(x, scale if factor is None else factor, offset if shift is None else shift, *attributes)


def dynamic_dequant(
    y: Tensor,
    scale: Tensor,
    offset: Tensor | None = None,
    src_dtype: Any = None,
    mode: str = "pertoken",
    dtype: Any = ms.float32,
) -> Tensor:
    """Undoes `dynamic_quant`: returns `(y - offset) * scale`. Gradients stop here.

    Args:
        y: The codes that `dynamic_quant` returned.
        scale: Its scale.
        offset: Its offset, which symmetric quantization does not need.
        src_dtype: "int4" when `y` holds packed int4.
        mode: The mode that `dynamic_quant` was given.
        dtype: The result's: float16, bfloat16 or float32.
    """
    launch, attributes, (_, _, shift) = _configure_inverse(y, scale, offset, src_dtype, mode, dtype)
    values = launch(y, scale, offset if shift is None else shift, *attributes)
    return stop_gradient(values)
