import numpy as np

from ms_ops._ops.arrays import check, narrow, widen
from ms_ops._ops.rms_norm.declaration import OPERATOR, TINY


@np.errstate(all="ignore")
def normalised(
    x: np.ndarray, gamma: np.ndarray, residual: np.ndarray | None, beta: np.ndarray | None, epsilon: float
) -> tuple[np.ndarray, np.ndarray]:
    """Returns y in float32, from sums in float64, and the total."""
    x = np.asarray(x)
    total = x if residual is None else narrow(widen(x) + widen(residual), x.dtype.name)
    values = total.astype(np.float64)
    squares = np.square(values).sum(-1, keepdims=True)
    squares[np.isinf(widen(squares))] = np.nan
    y = values / np.sqrt(squares / values.shape[-1] + max(epsilon, TINY)) * widen(gamma)
    return widen(y if beta is None else y + widen(beta)), total


@np.errstate(all="ignore")
def rms_norm(
    x: np.ndarray,
    gamma: np.ndarray,
    residual: np.ndarray | None = None,
    beta: np.ndarray | None = None,
    epsilon: float = 1e-6,
) -> tuple[np.ndarray, np.ndarray]:
    variant, (spec, _) = check(OPERATOR, x, gamma, residual, beta, epsilon)
    y, total = normalised(x, gamma, residual, beta, variant.options["epsilon"])
    return narrow(y, spec.dtype), total
