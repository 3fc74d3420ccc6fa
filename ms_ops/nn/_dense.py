from typing import Any

import mindspore as ms
from mindspore import Tensor, mint, nn, ops
from mindspore.ops.auto_generate import quant_batch_matmul

from ms_ops._core.dtypes import FLOATS
from ms_ops._core.shape import Verdict, may_equal
from ms_ops._ops.dynamic_quant import dynamic_quant
from ms_ops._runtime import binding
from ms_ops._runtime.dtypes import MINDSPORE_TYPES
from ms_ops._runtime.folding import folded, need_tensor
from ms_ops.nn._quantized import Quantized, product_type
from ms_ops.nn._scheme import Arrays, Scheme

DENSE_LAYERS = (nn.Dense, mint.nn.Linear)

# Primitives, since their functional forms take several times as long to compile.
_times_transposed, _reshape, _cast = ops.MatMul(transpose_b=True), ops.Reshape(), ops.Cast()


def _int8_product_type(dtype: str) -> Any:
    """What the device's int8 matmul should return, which can only be 16-bit; None where there is none."""
    if not binding.on_ascend():
        return None
    return ms.bfloat16 if dtype != "float16" and binding.chip_has("bfloat16") else ms.float16


@folded
def _plan(x: Any, width: int, suits_int8: bool, given: Any) -> tuple[Any, ...]:
    """Checks x. Gives whether to multiply the codes, the product's dtype, and y's dtype and known shape."""
    verdict = Verdict("QuantDense")
    verdict.need_dtype("x", need_tensor("QuantDense", "x", x), FLOATS)
    if not may_equal(x.shape[-1:], (width,)):
        verdict.refuse_shape("x", x, f"end in {width}")
    int8_type = _int8_product_type(x.dtype) if suits_int8 else None
    y_shape = (*x.shape[:-1], -1) if min(x.shape) > 0 else None
    return (
        int8_type is not None,
        product_type(x) if int8_type is None else int8_type,
        MINDSPORE_TYPES[x.dtype],
        y_shape,
    )


class QuantDense(Quantized):
    """A dense layer whose weight stays in memory as int8 or packed int4. It maps `[..., K]` to `[..., N]`.

    `ms_ops.quantize` puts one in place of each dense layer of a network.

    Args:
        layer: The `nn.Dense` or `mint.nn.Linear` to quantize. Its bias and activation are shared, not copied.
        scheme: "w8a16", "w4a16" or "w8a8".
        group_size: The weights along K that share a scale: by default 32 for int4, and all of them for int8.
    """

    def __init__(
        self, layer: nn.Cell, scheme: str, group_size: int | None = None, *, _arrays: Arrays | None = None
    ) -> None:
        if not isinstance(layer, DENSE_LAYERS):
            raise TypeError(
                f"QuantDense: layer is a {type(layer).__name__}; it must be nn.Dense or mint.nn.Linear"
            )
        super().__init__(layer, Scheme.read("QuantDense", scheme, group_size), _arrays)
        self._suits_int8 = self._quantizes_inputs and self.group_size is None
        self.bias = layer.bias
        self._auto_prefix = False  # The activation's parameters have their full names already.
        self.activation = getattr(layer, "activation", None)

    def construct(self, x: Tensor) -> Tensor:
        as_codes, dtype, y_type, y_shape = _plan(x, self.in_channels, self._suits_int8)
        rows = _reshape(x, (-1, self.in_channels))
        if as_codes:
            codes, token_scale, _ = dynamic_quant(rows, self.smooth_scales, symmetric=True)
            scale = _reshape(self.scale, (-1,))
            y = quant_batch_matmul(codes, self.codes, scale, None, None, token_scale, False, True, dtype)
        else:
            # Without the dependency, a graph may expand every layer's weight before it runs the first.
            weight = self._weight(self.codes, ops.depend(self.scale, rows), self.offset, dtype)
            y = _times_transposed(self._inputs(rows, None, dtype), weight)
        if self.bias is not None:
            y = y + _cast(self.bias, dtype)
        y = _cast(y, y_type)
        if self.activation is not None:
            y = self.activation(y)
        return _reshape(y, ops.shape(x)[:-1] + ops.shape(y)[-1:] if y_shape is None else y_shape)
