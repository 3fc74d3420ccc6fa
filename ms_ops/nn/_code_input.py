"""How a quantized layer multiplies an input that is int8 already.

Such an input is a tuple. A caller's own is `(codes, scale)`. One that we make goes on with the dtype of the
floats, a tag for the smoothing that was applied, and in a graph the floats themselves, for the gradient.
"""

from collections.abc import Callable
from typing import Any

import mindspore as ms
from mindspore import Tensor, mint, nn
from mindspore.graph.api import _pynative_executor
from mindspore.graph.jit_context import jit_context

from ms_ops._core.shape import Spec, Verdict
from ms_ops._ops.quant_matmul import quant_matmul
from ms_ops._runtime.builtin import in_graph
from ms_ops._runtime.folding import folded, need_tensor
from ms_ops.nn._quantized import Quantized, _with_zero_column, usable_scales

Codes = tuple[Any, ...]
OWN_SMOOTHING = 0  # The tag of codes that were made for one layer, with its own factors.


@folded
def needs_floats(given: Any) -> bool:
    """Codes carry no gradient, so an eager call that may need one does without them."""
    return given is not None and (_pynative_executor.requires_grad() or jit_context() is not None)


class _WithGradientOf(nn.Cell):
    """Returns `value`, and sends its gradient to `twin`. Only a graph with gradients computes that."""

    def construct(self, value: Tensor, twin: Tensor) -> Tensor:
        return value

    def bprop(self, value: Tensor, twin: Tensor, result: Tensor, gradient: Tensor) -> tuple[Tensor, Tensor]:
        return mint.zeros_like(gradient), gradient


_with_gradient_of = _WithGradientOf()


@folded
def check_codes(op: str, codes: Any = None, scale: Any = None, dtype: Any = None, *, given: Any) -> None:
    if isinstance(dtype, Spec):
        raise TypeError(
            f"{op}: x is a tuple of three tensors; it must be floats, or a symmetric (codes, scale)"
        )
    Verdict(op).need_dtype("codes", need_tensor(op, "codes", codes), ("int8",))
    Verdict(op).need_dtype("scale", need_tensor(op, "scale", scale), ("float32",))


@folded
def _check_source(
    op: str, is_plain: bool, tag: int | None, tags: tuple[int, ...], factors: Any, given: Any
) -> None:
    if not is_plain:
        raise ValueError(
            f"{op}: x is quantized; it must be floats, as this layer has its own way to round them"
        )
    if tag is not None and tag not in (OWN_SMOOTHING, *tags):
        raise ValueError(
            f"{op}: x comes from a SharedInput that this layer is not part of, and has other smoothing"
        )
    if tag is None and given and factors and (given[-1].asnumpy() != 1).any():
        raise ValueError(
            f"{op}: x is (codes, scale), but this layer smooths its input; "
            "get x from an ms_ops.nn.SharedInput of it"
        )


def each_tensor(x: Codes, function: Callable[..., Tensor], *arguments: Any) -> Codes:
    """Applies a function of the leading axes. It gets the scale with a last axis of 1."""
    scale = function(x[1].expand_dims(-1), *arguments).squeeze(-1)
    if len(x) == 2:
        return function(x[0], *arguments), scale
    return function(x[0], *arguments), scale, x[2], x[3], None if x[4] is None else function(x[4], *arguments)


class TakesCodes(Quantized):
    _shared_tags: tuple[int, ...] = ()  # Of each SharedInput that may feed it.

    def _float_type_of(self, x: Codes) -> Any:
        given = self._weight_type if len(x) == 2 else x[2]
        return given if self._float_type is None else self._float_type

    def _multiply_codes(self, op: str, x: Codes, bias: Tensor | None, group_index: Tensor | None) -> Tensor:
        codes, token_scale, tag, dtype = x[0], x[1], None if len(x) == 2 else x[3], self._float_type_of(x)
        _check_source(op, self.takes_plain_codes, tag, self._shared_tags, self.smooth_scales)
        if tag is None and self.smooth_scales is not None and in_graph():  # Where nothing can be raised.
            token_scale = token_scale.masked_fill((self.smooth_scales != 1).any(), float("nan"))
        scale, offset = usable_scales(self.scale, self.offset)
        weight = self.codes, scale, offset
        codes = _with_zero_column(codes) if self._is_padded else codes
        y = quant_matmul(
            codes, *weight, bias, token_scale, group_index, self.group_size, self._src_dtype, dtype
        )
        if tag is None or x[4] is None:
            return y
        return _with_gradient_of(y, self._multiply(ms.ops.cast(x[4], dtype), bias, group_index))
