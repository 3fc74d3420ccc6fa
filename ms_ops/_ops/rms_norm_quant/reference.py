import numpy as np

from ms_ops._ops.arrays import check
from ms_ops._ops.dynamic_quant.reference import int8_rows
from ms_ops._ops.rms_norm.reference import normalised
from ms_ops._ops.rms_norm_quant.declaration import OPERATOR


def rms_norm_quant(
    x: np.ndarray,
    gamma: np.ndarray,
    residual: np.ndarray | None = None,
    beta: np.ndarray | None = None,
    smooth_scales: np.ndarray | None = None,
    epsilon: float = 1e-6,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    variant, _ = check(OPERATOR, x, gamma, residual, beta, smooth_scales, epsilon)
    y, total = normalised(x, gamma, residual, beta, variant.options["epsilon"])
    return *int8_rows(y, smooth_scales), total
