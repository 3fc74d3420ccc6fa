import numpy as np

from ms_ops._ops.arrays import check, narrow, widen
from ms_ops._ops.hc_post.declaration import OPERATOR


@np.errstate(all="ignore")
def hc_post(x: np.ndarray, residual: np.ndarray, post: np.ndarray, comb: np.ndarray) -> np.ndarray:
    _, (spec,) = check(OPERATOR, x, residual, post, comb)
    residual, comb = widen(residual), widen(comb)
    y = widen(post)[..., :, None] * widen(x)[..., None, :]
    for i in range(residual.shape[-2]):
        y += comb[..., i, :, None] * residual[..., i, None, :]
    return narrow(y, spec.dtype)
