from typing import Any

from mindspore import Tensor

from ms_ops._ops.arguments import configuration, stop_gradient, tensor_type
from ms_ops._rules import masked_scale as rules
from ms_ops._runtime.binding import Signature, Variant

SIGNATURE = Signature("masked_scale", inputs=("x", "mask"), attributes=(("scale", float),), outputs=("y",))


def _bprop(x: Tensor, mask: Tensor, scale: float, y: Tensor, dy: Tensor) -> tuple[Any, ...]:
    return masked_scale(dy, mask, scale), None, None


@configuration
def _configure(x: Any, mask: Any, scale: Any) -> Variant:
    input_types = (tensor_type(SIGNATURE.name, "x", x), tensor_type(SIGNATURE.name, "mask", mask))
    return Variant(SIGNATURE, rules.infer, (), input_types, _bprop, varying=(rules.read(scale),))


def masked_scale(x: Tensor, mask: Tensor, scale: float) -> Tensor:
    """Returns `(x * mask) * scale` in the dtype of `x`, with a gradient for `x`.

    Args:
        x: A float tensor.
        mask: A bool, uint8, int8 or float tensor of the same shape. It multiplies; it does not select.
        scale: A number.
    """
    launch, attributes, _ = _configure(x, mask, scale)
    return launch(x, stop_gradient(mask), *attributes)
