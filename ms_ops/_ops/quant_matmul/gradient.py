"""quant_matmul's gradients. They sum over the weight's other axis, so they expand it for a float matmul."""

from typing import Any

import mindspore as ms
from mindspore import Tensor, ops

from ms_ops._ops.anti_quant import anti_quant
from ms_ops._ops.quant_matmul.blocks import from_blocks, owners, to_blocks
from ms_ops._runtime.builtin import count_to, take_rows

_matmul, _batch_matmul = ops.MatMul(), ops.BatchMatMul()


def _times_weight(
    rows: Tensor,
    weight: Tensor,
    scale: Tensor,
    offset: Tensor | None,
    ends: Tensor | None,
    group_size: int,
    int4: bool,
) -> Tensor:
    if ops.rank(scale) < ops.rank(weight):
        scale, offset = scale.expand_dims(-1), None if offset is None else offset.expand_dims(-1)
    options = True, group_size or None, "int4" if int4 else None, rows.dtype
    if ends is None:
        # Without the dependency, a graph may expand every layer's weight before it runs the first.
        expanded = anti_quant(weight, ops.depend(scale, rows), offset, *options)
        return _matmul(rows, ops.stop_gradient(expanded))
    blocks, experts, slots = to_blocks(rows, ends)
    offset = None if offset is None else take_rows(offset.astype(ms.float32), experts)
    expanded = anti_quant(
        take_rows(weight, experts), take_rows(scale.astype(ms.float32), experts), offset, *options
    )
    return from_blocks(_batch_matmul(blocks, ops.stop_gradient(expanded)), slots)


def bprop(
    x: Tensor,
    weight: Tensor,
    scale: Tensor,
    offset: Tensor,
    bias: Tensor,
    token_scale: Tensor,
    group_index: Tensor,
    smooth_scales: Tensor,
    has_offset: bool,
    has_bias: bool,
    has_token_scale: bool,
    has_group: bool,
    has_smooth: bool,
    group_size: int,
    int4: bool,
    out_type: int,
    y: Tensor,
    dy: Tensor,
) -> tuple[Any, ...]:
    dy = dy.astype(ms.float32).reshape(-1, ops.shape(weight)[-2])
    ends = group_index.astype(ms.int32) if has_group else None
    dx = d_bias = None
    if x.dtype != ms.int8:
        dx = _times_weight(dy, weight, scale, offset if has_offset else None, ends, group_size, int4)
        if has_smooth:
            dx = dx * (
                take_rows(smooth_scales, owners(ops.shape(dx)[0], ends)) if has_group else smooth_scales
            )
        dx = dx.reshape(ops.shape(x)).astype(x.dtype)
    if has_bias and has_group:
        is_own = count_to(ops.shape(ends)[0]).reshape(-1, 1) == owners(ops.shape(dy)[0], ends)
        d_bias = ops.matmul(is_own.astype(ms.float32), dy).astype(bias.dtype)
    elif has_bias:
        d_bias = dy.sum(0).astype(bias.dtype)
    return (dx, None, None, None, d_bias) + (None,) * 11
