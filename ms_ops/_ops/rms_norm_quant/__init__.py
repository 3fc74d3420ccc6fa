from typing import Any

from mindspore import Tensor

from ms_ops._ops.arguments import configuration, stop_gradient
from ms_ops._ops.rms_norm_quant.declaration import OPERATOR


def _bprop(
    x: Tensor,
    gamma: Tensor,
    residual: Tensor,
    beta: Tensor,
    smooth_scales: Tensor,
    has_residual: bool,
    has_beta: bool,
    has_smooth: bool,
    epsilon: float,
    outputs: tuple[Tensor, ...],
    gradients: tuple[Tensor, ...],
) -> tuple[Any, ...]:
    d_total = gradients[2] if has_residual else None
    return (d_total, None, d_total) + (None,) * 6


_configure = configuration(OPERATOR, _bprop)


def rms_norm_quant(
    x: Tensor,
    gamma: Tensor,
    residual: Tensor | None = None,
    beta: Tensor | None = None,
    smooth_scales: Tensor | None = None,
    epsilon: float = 1e-6,
) -> tuple[Tensor, Tensor, Tensor]:
    """`rms_norm`, then a symmetric `dynamic_quant` to int8, in one pass. Returns `(y, scale, total)`.

    `y * scale[..., None]` restores the normalised values, times `smooth_scales`, a float `[H]`. The other
    arguments are those of `rms_norm`. Gradients pass through `total` alone.
    """
    launch, attributes, (_, _, no_residual, no_beta, no_smooth) = _configure(
        x, gamma, residual, beta, smooth_scales, epsilon
    )
    y, scale, total = launch(
        x,
        stop_gradient(gamma),
        no_residual if residual is None else residual,
        no_beta if beta is None else stop_gradient(beta),
        no_smooth if smooth_scales is None else stop_gradient(smooth_scales),
        *attributes,
    )
    return stop_gradient(y), stop_gradient(scale), x if residual is None else total
