from typing import Any

import mindspore as ms
from mindspore import Tensor, ops

from ms_ops._ops.arguments import configuration
from ms_ops._ops.gradients import like
from ms_ops._ops.hc_post.declaration import OPERATOR

_matmul = ops.BatchMatMul()
_matmul_transposing_right = ops.BatchMatMul(transpose_b=True)


def _batched(matrices: Tensor) -> Tensor:
    """For BatchMatMul, which needs rank 3 or more, and on the CPU has no bfloat16."""
    return matrices.astype(ms.float32).expand_dims(0)


def _bprop(x: Tensor, residual: Tensor, post: Tensor, comb: Tensor, y: Tensor, dy: Tensor) -> tuple[Any, ...]:
    dy = _batched(dy)
    return (
        like(_matmul(_batched(post).expand_dims(-2), dy), x),
        like(_matmul(_batched(comb), dy), residual),
        like(_matmul_transposing_right(_batched(x).expand_dims(-2), dy), post),
        like(_matmul_transposing_right(_batched(residual), dy), comb),
    )


_configure = configuration(OPERATOR, _bprop)


def hc_post(x: Tensor, residual: Tensor, post: Tensor, comb: Tensor) -> Tensor:
    """Writes a sublayer's output back into n residual streams, with gradients for all four inputs.

    `y[..., j, :] = post[..., j] * x[..., :] + sum over i of comb[..., i, j] * residual[..., i, :]`

    Args:
        x: The sublayer's output, a float `[..., D]`.
        residual: The streams, `[..., n, D]`, in the dtype of `x`. n is 1 to 16.
        post: How much of `x` each stream takes, a float `[..., n]`.
        comb: How the streams mix, `[..., n, n]`, in the dtype of `post`. Its first index is the one summed.
    """
    launch, _, _ = _configure(x, residual, post, comb)
    return launch(x, residual, post, comb)
