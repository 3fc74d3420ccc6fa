import numpy as np

from ms_ops._ops.arrays import check, narrow, widen
from ms_ops._ops.hc_pre.declaration import OPERATOR
from ms_ops._ops.rms_norm.declaration import TINY


@np.errstate(all="ignore")
def hc_pre(
    residual: np.ndarray,
    weight: np.ndarray,
    gain: np.ndarray,
    bias: np.ndarray,
    iterations: int = 20,
    epsilon: float = 1e-6,
    floor: float | None = None,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Computed in float64."""
    variant, (spec, _, _) = check(OPERATOR, residual, weight, gain, bias, iterations, epsilon, floor)
    epsilon, floor = max(variant.options["epsilon"], TINY), variant.options["floor"]
    streams = np.asarray(residual).astype(np.float64)
    *leading, n, columns = streams.shape
    flat = streams.reshape(*leading, n * columns)
    squares = np.square(flat).sum(-1, keepdims=True)
    squares[np.isinf(widen(squares))] = np.nan
    mixes = flat @ np.transpose(weight) / np.sqrt(squares / max(n * columns, 1) + epsilon)
    pre, post, comb = np.split(mixes * np.repeat(gain, [n, n, n * n]) + bias, [n, 2 * n], -1)

    comb = comb.reshape(*leading, n, n)
    comb = np.exp(comb - comb.max(-1, keepdims=True))
    comb = comb / comb.sum(-1, keepdims=True) + floor
    for axis in [-2] + [-1, -2] * (iterations - 1):
        comb /= comb.sum(axis, keepdims=True) + epsilon
    x = ((1 / (1 + np.exp(-pre)) + floor)[..., None] * streams).sum(-2)
    return narrow(widen(x), spec.dtype), widen(2 / (1 + np.exp(-post))), widen(comb)
