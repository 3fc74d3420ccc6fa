"""What the operators' gradients share. They compute in float32, since the CPU has few bfloat16 operators."""

import mindspore as ms
from mindspore import Tensor, mint, ops

from ms_ops._runtime.builtin import sum_along, with_spare_row


def as_matrix(values: Tensor, axes: int = 1) -> Tensor:
    """In float32, with the leading axes joined into one. The last `axes` stay."""
    return mint.flatten(values.astype(ms.float32).expand_dims(0), 0, -axes - 1)


def like(gradient: Tensor, value: Tensor) -> Tensor:
    return gradient.reshape(ops.shape(value)).astype(value.dtype)


def row_means(matrix: Tensor) -> Tensor:
    return sum_along(matrix, 1).expand_dims(1) / ops.shape(matrix)[1]


def column_sums(matrix: Tensor) -> Tensor:
    """MindSpore leaves the sums of no rows unwritten."""
    return sum_along(with_spare_row(matrix), 0)
