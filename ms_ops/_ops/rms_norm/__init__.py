from typing import Any

import mindspore as ms
from mindspore import Tensor, ops

from ms_ops._ops.arguments import configuration
from ms_ops._ops.gradients import as_matrix, column_sums, like, row_means
from ms_ops._ops.rms_norm.declaration import OPERATOR, TINY


def _bprop(
    x: Tensor,
    gamma: Tensor,
    residual: Tensor,
    beta: Tensor,
    has_residual: bool,
    has_beta: bool,
    epsilon: float,
    outputs: tuple[Tensor, Tensor],
    gradients: tuple[Tensor, Tensor],
) -> tuple[Any, ...]:
    total, dy = as_matrix(outputs[1] if has_residual else x), as_matrix(gradients[0])
    inverse_rms = ops.rsqrt(row_means(total * total) + max(epsilon, TINY))
    normalised, d_normalised = total * inverse_rms, dy * gamma.astype(ms.float32)
    d_total = (d_normalised - normalised * row_means(d_normalised * normalised)) * inverse_rms
    dx = like(d_total + as_matrix(gradients[1]) if has_residual else d_total, x)
    d_beta = like(column_sums(dy), beta) if has_beta else None
    return (
        dx,
        like(column_sums(dy * normalised), gamma),
        dx if has_residual else None,
        d_beta,
        None,
        None,
        None,
    )


_configure = configuration(OPERATOR, _bprop)


def rms_norm(
    x: Tensor,
    gamma: Tensor,
    residual: Tensor | None = None,
    beta: Tensor | None = None,
    epsilon: float = 1e-6,
) -> tuple[Tensor, Tensor]:
    """Adds a residual and normalises the last axis. Returns `(y, total)`. All four tensors have gradients.

    `total = x + residual`, and `y = total * rsqrt(mean(total ** 2) + epsilon) * gamma + beta`.

    Args:
        x: A float `[..., H]`.
        gamma: A float `[H]`.
        residual: Like `x`, in dtype and shape. Without it, `total` is `x` itself.
        beta: A float `[H]`.
        epsilon: 0 or more.
    """
    launch, attributes, (_, _, no_residual, no_beta) = _configure(x, gamma, residual, beta, epsilon)
    y, total = launch(
        x,
        gamma,
        no_residual if residual is None else residual,
        no_beta if beta is None else beta,
        *attributes,
    )
    return y, x if residual is None else total
