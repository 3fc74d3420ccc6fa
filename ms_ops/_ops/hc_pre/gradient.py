"""hc_pre's gradients. They compute the gates again, since the kernel keeps none of its steps."""

from typing import Any

from mindspore import Tensor, mint, ops

from ms_ops._ops.gradients import as_matrix, column_sums, like, row_means
from ms_ops._ops.rms_norm.declaration import TINY
from ms_ops._runtime.builtin import sum_along, with_spare_row

_matmul, _times_transposed = ops.MatMul(), ops.MatMul(transpose_b=True)
_transposed_times = ops.MatMul(transpose_a=True)


def _sums(matrices: Tensor, axis: int) -> Tensor:
    return sum_along(matrices, axis).expand_dims(axis)


def _through_sinkhorn(
    logits: Tensor, d_comb: Tensor, iterations: int, epsilon: float, floor: float
) -> Tensor:
    softmax = ops.softmax(logits, -1)
    comb = softmax + floor
    steps: tuple[Any, ...] = ()
    for step in range(2 * iterations - 1):
        axis = 1 + step % 2
        divisor = _sums(comb, axis) + epsilon
        comb = comb / divisor
        steps = ((axis, comb, divisor),) + steps
    for axis, comb, divisor in steps:
        d_comb = (d_comb - _sums(d_comb * comb, axis)) / divisor
    return (d_comb - _sums(d_comb * softmax, 2)) * softmax


def bprop(
    residual: Tensor,
    weight: Tensor,
    gain: Tensor,
    bias: Tensor,
    iterations: int,
    epsilon: float,
    floor: float,
    outputs: tuple[Tensor, ...],
    gradients: tuple[Tensor, ...],
) -> tuple[Any, ...]:
    # Several built-ins refuse to run on no token. The spare one has no gradient, and so adds nothing.
    streams, d_comb = with_spare_row(as_matrix(residual, 2)), with_spare_row(as_matrix(gradients[2], 2))
    dx, d_post = (
        with_spare_row(as_matrix(gradients[0])).expand_dims(1),
        with_spare_row(as_matrix(gradients[1])),
    )
    tokens, n, _ = ops.shape(streams)
    epsilon = max(epsilon, TINY)

    flat = mint.flatten(streams, 1)
    inverse_rms = ops.rsqrt(row_means(flat * flat) + epsilon)
    normalised = flat * inverse_rms
    mixes = _times_transposed(normalised, weight)
    gains = mint.cat(
        (gain[0:1].broadcast_to((n,)), gain[1:2].broadcast_to((n,)), gain[2:].broadcast_to((n * n,)))
    )
    logits = mixes * gains + bias
    sigmoids = ops.sigmoid(logits[:, : 2 * n])

    d_sigmoids = mint.cat((sum_along(dx * streams, 2), 2 * d_post), 1) * sigmoids * (1 - sigmoids)
    d_comb = _through_sinkhorn(logits[:, 2 * n :].reshape(tokens, n, n), d_comb, iterations, epsilon, floor)
    d_logits = mint.cat((d_sigmoids, mint.flatten(d_comb, 1)), 1)
    d_mixes, d_gains = d_logits * gains, column_sums(d_logits * mixes)
    d_normalised = _matmul(d_mixes, weight)
    d_flat = (d_normalised - normalised * row_means(d_normalised * normalised)) * inverse_rms
    d_streams = d_flat.reshape(ops.shape(streams)) + (sigmoids[:, :n] + floor).expand_dims(2) * dx
    return (
        like(mint.narrow(d_streams, 0, 0, tokens - 1), residual),
        _transposed_times(d_mixes, normalised),
        mint.cat([_sums(part, 0) for part in (d_gains[:n], d_gains[n : 2 * n], d_gains[2 * n :])]),
        column_sums(d_logits),
        None,
        None,
        None,
    )
