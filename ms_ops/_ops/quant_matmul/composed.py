"""quant_matmul from anti_quant and MindSpore's own matmuls: its route on Ascend, and its gradient's."""

from typing import Any

import mindspore as ms
from mindspore import Tensor, mint, ops
from mindspore.ops.auto_generate import quant_batch_matmul

from ms_ops._core.dtypes import DTYPES
from ms_ops._ops.anti_quant import anti_quant, dynamic_dequant
from ms_ops._ops.dynamic_quant import dynamic_quant
from ms_ops._ops.quant_matmul.blocks import checked_ends, from_blocks, owners, to_blocks
from ms_ops._ops.quant_matmul.straight_through import may_need_gradient, with_gradient_of
from ms_ops._runtime import binding
from ms_ops._runtime.builtin import take_rows, with_spare_row
from ms_ops._runtime.dtypes import MINDSPORE_TYPES
from ms_ops._runtime.folding import folded

_matmul = {False: ops.MatMul(), True: ops.MatMul(transpose_b=True)}
_batch_matmul = {False: ops.BatchMatMul(), True: ops.BatchMatMul(transpose_b=True)}


@folded
def product_type(x: Any, given: Any) -> Any:
    """The dtype to multiply matrices in. The CPU's matmul is fast, and complete, in float32 alone."""
    return MINDSPORE_TYPES[x.dtype] if binding.on_ascend() and x.dtype != "int8" else ms.float32


@folded
def _plan(x: Any, scale: Any, offset: Any, group_index: Any, int4: bool, out_type: int, given: Any) -> Any:
    """Whether the device's int8 matmul serves, whether x may turn out to be empty, and y's dtype.

    CANN refuses that matmul an empty batch, and on 310P, the one chip without bfloat16, float32 scales.
    """
    is_per_channel = scale.ranked and scale.shape[1:] in ((), (1,))
    is_plain = x.dtype == "int8" and is_per_channel and offset is None and group_index is None and not int4
    uses_int8 = is_plain and binding.on_ascend() and binding.chip_has("bfloat16") and 0 not in x.shape
    return uses_int8, min(x.shape) < 0, MINDSPORE_TYPES[DTYPES[out_type]]


def multiply(
    rows: Tensor,
    weight: Tensor,
    scale: Tensor,
    offset: Tensor | None,
    group_index: Tensor | None,
    group_size: int,
    int4: bool,
    transpose: bool,
) -> Tensor:
    """Float rows times the expanded weight, or its transpose."""
    if ops.rank(scale) < ops.rank(weight):
        scale, offset = scale.expand_dims(-1), None if offset is None else offset.expand_dims(-1)
    options = True, group_size or None, "int4" if int4 else None, rows.dtype
    if group_index is None:
        # Without the dependency, a graph may expand every layer's weight before it runs the first.
        expanded = anti_quant(weight, ops.depend(scale, rows), offset, *options)
        return _matmul[transpose](rows, ops.stop_gradient(expanded))
    blocks, experts, slots = to_blocks(rows, group_index)
    offset = None if offset is None else take_rows(offset.astype(ms.float32), experts)
    expanded = anti_quant(
        take_rows(weight, experts), take_rows(scale.astype(ms.float32), experts), offset, *options
    )
    return from_blocks(_batch_matmul[transpose](blocks, ops.stop_gradient(expanded)), slots)


def smooth(rows: Tensor, smooth_scales: Tensor, group_index: Tensor | None) -> Tensor:
    if group_index is not None:
        smooth_scales = take_rows(smooth_scales, owners(ops.shape(rows)[0], group_index))
    return rows.astype(ms.float32) * smooth_scales


def _multiply_codes(
    rows: Tensor, weight: Tensor, scale: Tensor, token_scale: Tensor | None, dtype: Any, may_be_empty: bool
) -> Tensor:
    """The device scales the sums itself only for a 16-bit `dtype`. For int32 it returns them as they are."""
    count, scale = ops.shape(rows)[0], scale.astype(ms.float32).reshape(-1)
    its_scale = None if dtype == ms.int32 else token_scale
    if may_be_empty:
        rows, its_scale = with_spare_row(rows), None if its_scale is None else with_spare_row(its_scale)
    y = quant_batch_matmul(rows, weight, scale, None, None, its_scale, False, True, dtype)
    y = mint.narrow(y, 0, 0, count) if may_be_empty else y
    if dtype != ms.int32:
        return y
    y = y.astype(ms.float32) * scale
    return y if token_scale is None else y * token_scale.reshape(-1, 1)


def compose(
    x: Tensor,
    weight: Tensor,
    scale: Tensor,
    offset: Tensor | None,
    bias: Tensor | None,
    token_scale: Tensor | None,
    group_index: Tensor | None,
    smooth_scales: Tensor | None,
    group_size: int,
    int4: bool,
    out_type: int,
) -> Tensor:
    rows = x.reshape(-1, ops.shape(x)[-1])
    is_valid = None
    if group_index is not None:
        group_index, is_valid = checked_ends(group_index, ops.shape(rows)[0])
    unrounded, float_type = rows, product_type(x)
    if smooth_scales is not None:
        rows, token_scale, _ = dynamic_quant(rows, smooth_scales, group_index, symmetric=True)
    uses_int8, may_be_empty, dtype = _plan(rows, scale, offset, group_index, int4, out_type)
    if uses_int8:
        sum_type = ms.int32 if smooth_scales is None or dtype == ms.float32 else dtype
        y = _multiply_codes(rows, weight, scale, token_scale, sum_type, may_be_empty)
    elif smooth_scales is not None:
        rows = dynamic_dequant(rows, token_scale, dtype=float_type)
        y = multiply(rows, weight, scale, offset, group_index, group_size, int4, True)
    else:
        y = multiply(rows.astype(float_type), weight, scale, offset, group_index, group_size, int4, True)
        y = y if token_scale is None else y * token_scale.reshape(-1, 1)
    if smooth_scales is not None and may_need_gradient():
        smoothed = smooth(unrounded, smooth_scales, group_index).astype(float_type)
        stand_in = multiply(smoothed, weight, scale, offset, group_index, group_size, int4, True)
        y = with_gradient_of(ops.stop_gradient(y), stand_in.astype(y.dtype))
    if bias is not None:
        bias = bias.astype(y.dtype)
        biases = bias if group_index is None else take_rows(bias, owners(ops.shape(rows)[0], group_index))
        y = y + biases
    if is_valid is not None:  # A device cannot raise.
        y = y.masked_fill(mint.logical_not(is_valid), float("nan"))
    return y.astype(dtype).reshape(ops.shape(x)[:-1] + ops.shape(y)[-1:])
