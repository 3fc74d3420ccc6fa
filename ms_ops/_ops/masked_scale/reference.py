import numpy as np

from ms_ops._ops.arrays import check, narrow, widen
from ms_ops._ops.masked_scale.declaration import OPERATOR


@np.errstate(all="ignore")
def masked_scale(x: np.ndarray, mask: np.ndarray, scale: float) -> np.ndarray:
    variant, (y,) = check(OPERATOR, x, mask, scale)
    return narrow(widen(x) * widen(mask) * np.float32(variant.options["scale"]), y.dtype)
