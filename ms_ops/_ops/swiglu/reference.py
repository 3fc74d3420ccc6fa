import numpy as np

from ms_ops._ops.arrays import check, narrow, widen
from ms_ops._ops.swiglu.declaration import OPERATOR


@np.errstate(all="ignore")
def gated(x: np.ndarray, limit: float) -> np.ndarray:
    """In float64, rounded to float32."""
    gate, up = np.split(np.asarray(x).astype(np.float64), 2, -1)
    gate = np.minimum(gate, limit)
    return widen(gate / (1 + np.exp(-gate)) * np.clip(up, -limit, limit))


@np.errstate(all="ignore")
def swiglu(x: np.ndarray, limit: float | None = None) -> np.ndarray:
    variant, (spec,) = check(OPERATOR, x, limit)
    return narrow(gated(x, variant.options["limit"]), spec.dtype)
