"""The product of a layer whose inputs are rounded to int8 with one scale, which a checkpoint has fixed."""

from typing import Any

import mindspore as ms
from mindspore import Tensor, mint, nn, ops

from ms_ops._ops.anti_quant import anti_quant
from ms_ops._ops.quant_matmul import quant_matmul
from ms_ops._runtime.builtin import sum_along


class StaticProduct(nn.Cell):
    """It is a cell for the sake of `bprop`, which passes the gradient straight through the rounding."""

    def __init__(self, group_size: int | None, src_dtype: str | None) -> None:
        super().__init__()
        self.group_size, self.src_dtype = group_size, src_dtype

    def construct(
        self,
        x: Tensor,
        bias: Tensor,
        input_scale: Tensor,
        input_offset: Tensor,
        codes: Tensor,
        scale: Tensor,
        offset: Tensor | None,
    ) -> Tensor:
        wide = ops.cast(x, ms.float32)
        rounded = ops.cast(mint.clamp(mint.round(wide / input_scale + input_offset), -128, 127), ms.int8)
        # One for each row, and NaN for a row that is not finite, which the cast to int8 would hide.
        token_scale = (sum_along(wide * 0, -1) + input_scale).reshape(ops.shape(x)[:-1])
        return quant_matmul(
            rounded, codes, scale, offset, bias, token_scale, None, self.group_size, self.src_dtype, x.dtype
        )

    def bprop(
        self,
        x: Tensor,
        bias: Tensor,
        input_scale: Tensor,
        input_offset: Tensor,
        codes: Tensor,
        scale: Tensor,
        offset: Tensor | None,
        y: Tensor,
        dy: Tensor,
    ) -> tuple[Any, ...]:
        rows = ops.cast(dy, ms.float32).reshape(-1, ops.shape(codes)[0])
        weight = anti_quant(
            codes, ops.depend(scale, rows), offset, True, self.group_size, self.src_dtype, ms.float32
        )
        dx = ops.cast(ops.matmul(rows, weight).reshape(ops.shape(x)), x.dtype)
        return (dx, sum_along(rows, 0)) + (None,) * 5
