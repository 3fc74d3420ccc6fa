from typing import Any

from mindspore import Tensor

from ms_ops._ops.arguments import configuration, stop_gradient
from ms_ops._ops.quant_matmul.declaration import OPERATOR
from ms_ops._ops.quant_matmul.gradient import bprop

_configure = configuration(OPERATOR, bprop)


def quant_matmul(
    x: Tensor,
    weight: Tensor,
    scale: Tensor,
    offset: Tensor | None = None,
    bias: Tensor | None = None,
    token_scale: Tensor | None = None,
    group_index: Tensor | None = None,
    group_size: int | None = None,
    src_dtype: Any = None,
    dtype: Any = None,
    smooth_scales: Tensor | None = None,
) -> Tensor:
    """Returns `x @ w.T + bias`, where `w` is `(weight + offset) * scale`. `x` and `bias` have gradients.

    Args:
        x: Floats, or int8 codes, `[..., K]`. With `group_index`, `[M, K]`, sorted by expert.
        weight: int8 or int4 codes, `[N, K]`. With `group_index` it gains a leading E, as do the next three.
        scale: Floats: `[N]`, or `[N, G]` for groups along K.
        offset: Like `scale`, in dtype and shape.
        bias: Floats, `[N]`.
        token_scale: For int8 `x`, the float32 scale of each of its rows, `[...]`.
        group_index: int32 or int64 `[E]`: each expert's cumulative end row.
        group_size: The values along K that share a scale; by default K / G. The last group may be short.
        src_dtype: "int4" when `weight` holds packed int4, in int8 or int32.
        dtype: The result's: by default that of `x`, and float32 for int8.
        smooth_scales: float32 `[K]`, or `[E, K]`. A float `x` is then multiplied by them and rounded to int8
            first, as by a symmetric `dynamic_quant`. Its gradient passes straight through the rounding.
    """
    launch, attributes, (_, _, _, no_offset, no_bias, no_token_scale, no_group, no_smooth) = _configure(
        x, weight, scale, offset, bias, token_scale, group_index, smooth_scales, group_size, src_dtype, dtype
    )
    return launch(
        x,
        stop_gradient(weight),
        stop_gradient(scale),
        no_offset if offset is None else stop_gradient(offset),
        no_bias if bias is None else bias,
        no_token_scale if token_scale is None else stop_gradient(token_scale),
        no_group if group_index is None else stop_gradient(group_index),
        no_smooth if smooth_scales is None else stop_gradient(smooth_scales),
        *attributes,
    )
