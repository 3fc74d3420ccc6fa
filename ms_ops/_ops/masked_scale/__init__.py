from typing import Any

from mindspore import Tensor

from ms_ops._ops.arguments import configuration, stop_gradient
from ms_ops._ops.masked_scale.declaration import OPERATOR


def _bprop(x: Tensor, mask: Tensor, scale: float, y: Tensor, dy: Tensor) -> tuple[Any, ...]:
    return masked_scale(dy, mask, scale), None, None


_configure = configuration(OPERATOR, _bprop)


def masked_scale(x: Tensor, mask: Tensor, scale: float) -> Tensor:
    """Returns `(x * mask) * scale` in the dtype of `x`, with a gradient for `x`.

    Args:
        x: A float tensor.
        mask: A bool, uint8, int8 or float tensor of the same shape. It multiplies; it does not select.
        scale: A number.
    """
    launch, attributes, _ = _configure(x, mask, scale)
    return launch(x, stop_gradient(mask), *attributes)
