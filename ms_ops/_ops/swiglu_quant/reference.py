import math

import numpy as np

from ms_ops._ops.arrays import check, check_group_index
from ms_ops._ops.dynamic_quant.reference import int8_rows
from ms_ops._ops.swiglu.reference import gated
from ms_ops._ops.swiglu_quant.declaration import OPERATOR


def swiglu_quant(
    x: np.ndarray,
    smooth_scales: np.ndarray | None = None,
    group_index: np.ndarray | None = None,
    limit: float | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    variant, (_, scale) = check(OPERATOR, x, smooth_scales, group_index, limit)
    if group_index is not None:
        check_group_index(OPERATOR.name, np.asarray(group_index).tolist(), math.prod(scale.shape))
    return int8_rows(gated(x, variant.options["limit"]), smooth_scales, group_index)
