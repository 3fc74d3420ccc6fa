from typing import Any

import mindspore as ms
from mindspore import Tensor

from ms_ops._core.dtypes import DTYPES
from ms_ops._core.option import CONVENTIONS, DEQUANTIZE_MODES
from ms_ops._ops.arguments import configuration, stop_gradient, tensor_type
from ms_ops._rules import dequantize as rules
from ms_ops._runtime.binding import Signature, Variant

SIGNATURE = Signature(
    "dequantize",
    inputs=("x", "min_range", "max_range"),
    attributes=(("mode", int), ("convention", int), ("out_type", int)),
    outputs=("y",),
)


def _bprop(
    x: Tensor, lo: Tensor, hi: Tensor, mode: int, convention: int, out_type: int, y: Tensor, dy: Tensor
) -> tuple[None, ...]:
    return (None,) * 6


@configuration
def _configure(x: Any, min_range: Any, max_range: Any, *choices: Any) -> Variant:
    op = SIGNATURE.name
    input_types = (
        tensor_type(op, "x", x),
        tensor_type(op, "min_range", min_range, numbers=True),
        tensor_type(op, "max_range", max_range, numbers=True),
    )
    options = rules.read(*choices)
    attributes = (
        DEQUANTIZE_MODES.index(options.mode),
        CONVENTIONS.index(options.convention),
        DTYPES.index(options.out_type),
    )
    return Variant(SIGNATURE, rules.infer, options, input_types, _bprop, attributes)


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
