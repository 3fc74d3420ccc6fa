from typing import Any

import mindspore as ms
from mindspore import Tensor

from ms_ops._ops.arguments import configuration, stop_gradient
from ms_ops._ops.dequantize.declaration import OPERATOR

_configure = configuration(OPERATOR)


def dequantize(
    x: Tensor,
    min_range: Tensor | float,
    max_range: Tensor | float,
    mode: str = "MIN_COMBINED",
    convention: str = "cann",
    dtype: Any = ms.float32,
) -> Tensor:
    """Maps integer codes back onto the range from `min_range` to `max_range`. Gradients stop here.

    Args:
        x: An int8, uint8 or int32 tensor.
        min_range: A number, or a float32 tensor that broadcasts to `x`.
        max_range: The same.
        mode: "MIN_COMBINED", "MIN_FIRST" or "SCALED".
        convention: Whose formulas to follow where they differ: "cann" or "tensorflow".
        dtype: The result's: float16, bfloat16 or float32.
    """
    launch, attributes, (_, lo, hi) = _configure(x, min_range, max_range, mode, convention, dtype)
    y = launch(x, min_range if lo is None else lo, max_range if hi is None else hi, *attributes)
    return stop_gradient(y)
