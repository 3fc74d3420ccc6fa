"""Rows times a quantized weight `[N, K]`, or with `group_index` times each expert's `[E, N, K]`."""

from typing import Any

import mindspore as ms
from mindspore import Tensor, mint, nn, ops
from mindspore.graph.api import _pynative_executor
from mindspore.ops.auto_generate import quant_batch_matmul

from ms_ops._ops.anti_quant import anti_quant, dynamic_dequant
from ms_ops._ops.dynamic_quant import dynamic_quant
from ms_ops._runtime import binding
from ms_ops._runtime.builtin import take_rows, with_spare_row
from ms_ops._runtime.dtypes import MINDSPORE_TYPES
from ms_ops._runtime.folding import folded
from ms_ops.nn._blocks import from_blocks, owners, to_blocks

# Primitives, since their functional forms take several times as long to compile.
_times_transposed, _batch_times_transposed = ops.MatMul(transpose_b=True), ops.BatchMatMul(transpose_b=True)
_cast = ops.Cast()


@folded
def product_type(x: Any, given: Any) -> Any:
    """The dtype to multiply matrices in. The CPU's matmul is fast, and complete, in float32 alone."""
    return MINDSPORE_TYPES[x.dtype] if binding.on_ascend() else ms.float32


@folded
def _int8_product_type(x: Any, given: Any) -> Any:
    """What the device's int8 matmul should return, which can only be 16-bit; None where it cannot serve.

    CANN refuses it an empty batch, and on 310P, the one chip without bfloat16, float32 scales.
    """
    if not binding.on_ascend() or not binding.chip_has("bfloat16") or x.shape[0] == 0:
        return None
    return ms.float16 if x.dtype == "float16" else ms.bfloat16


@folded
def _may_be_empty(x: Any, given: Any) -> bool:
    return bool(x.shape[0] < 0)


@folded
def _may_need_gradient(given: Any) -> bool:
    """A graph drops what no gradient needs."""
    return given is None or bool(_pynative_executor.requires_grad())


class _WithGradientOf(nn.Cell):
    """Returns `value`, and passes its gradient to `stand_in`."""

    def __call__(self, value: Tensor, stand_in: Tensor) -> Tensor:
        """Eagerly. There a bprop would break `recompute(use_reentrant=False)`."""
        return value + (stand_in - ops.stop_gradient(stand_in))

    def construct(self, value: Tensor, stand_in: Tensor) -> Tensor:
        return value

    def bprop(self, value: Tensor, stand_in: Tensor, y: Tensor, dy: Tensor) -> tuple[Tensor, Tensor]:
        return ops.zeros_like(dy), dy


_with_gradient_of = _WithGradientOf()


def expand(codes: Tensor, scale: Tensor, offset: Any, layout: tuple[Any, ...], dtype: Any) -> Tensor:
    """`layout` is K, the group size and `anti_quant`'s src_dtype."""
    depth, group_size, src_dtype = layout
    weight = ops.stop_gradient(anti_quant(codes, scale, offset, True, group_size, src_dtype, dtype))
    return mint.narrow(weight, -1, 0, depth) if src_dtype is not None and depth % 2 == 1 else weight


def multiply(
    rows: Tensor, codes: Tensor, scale: Tensor, offset: Any, layout: tuple[Any, ...], group_index: Any
) -> Tensor:
    rows = _cast(rows, product_type(rows))
    if group_index is None:
        # Without the dependency, a graph may expand every layer's weight before it runs the first.
        return _times_transposed(rows, expand(codes, ops.depend(scale, rows), offset, layout, rows.dtype))
    blocks, experts, slots = to_blocks(rows, group_index)
    offset = None if offset is None else take_rows(offset, experts)
    weight = expand(take_rows(codes, experts), take_rows(scale, experts), offset, layout, rows.dtype)
    return from_blocks(_batch_times_transposed(blocks, weight), slots)


def round_and_multiply(
    rows: Tensor,
    smooth_scales: Tensor,
    codes: Tensor,
    scale: Tensor,
    offset: Any,
    layout: tuple[Any, ...],
    group_index: Any,
) -> Tensor:
    """Smooths the rows and rounds them to int8 first. Their gradient passes straight through the rounding."""
    rounded, token_scale, _ = dynamic_quant(rows, smooth_scales, group_index, symmetric=True)
    int8_type = _int8_product_type(rows) if layout[1] is None and group_index is None else None
    if int8_type is None:
        restored = dynamic_dequant(rounded, token_scale, dtype=product_type(rows))
        y = multiply(restored, codes, scale, offset, layout, group_index)
    else:
        y = _multiply_codes(rounded, codes, scale.reshape(-1), token_scale, int8_type)
    if not _may_need_gradient():
        return y
    if group_index is not None:
        smooth_scales = take_rows(smooth_scales, owners(ops.shape(rows)[0], group_index))
    smoothed = _cast(_cast(rows, ms.float32) * smooth_scales, y.dtype)
    unrounded = multiply(smoothed, codes, scale, offset, layout, group_index)
    return _with_gradient_of(ops.stop_gradient(y), unrounded)


def _multiply_codes(rows: Tensor, codes: Tensor, scale: Tensor, token_scale: Tensor, dtype: Any) -> Tensor:
    if not _may_be_empty(rows):
        return quant_batch_matmul(rows, codes, scale, None, None, token_scale, False, True, dtype)
    y = quant_batch_matmul(
        with_spare_row(rows), codes, scale, None, None, with_spare_row(token_scale), False, True, dtype
    )
    return mint.narrow(y, 0, 0, ops.shape(rows)[0])
