from typing import Any

import mindspore as ms
from mindspore import Tensor, mint, nn, ops
from mindspore.ops.auto_generate import quant_batch_matmul

from ms_ops import _binding
from ms_ops._ops.arguments import kind, shape_of, tensor_type
from ms_ops._ops.dynamic_quant import dynamic_quant
from ms_ops._options import FLOATS
from ms_ops._rules.shape import Spec, Verdict
from ms_ops.nn._quantized import Quantized, product_type
from ms_ops.nn._scheme import Arrays, Scheme

DENSE_LAYERS = (nn.Dense, mint.nn.Linear)

_times_transposed = ops.MatMul(transpose_b=True)


@ms.constexpr(reuse_result=False)
def _int8_product_type(dtype: Any) -> Any:
    """What the device's int8 matmul should return, which can only be 16-bit; None where there is none."""
    if not _binding.on_ascend():
        return None
    return ms.bfloat16 if dtype != ms.float16 and _binding.chip_has("bfloat16") else ms.float16


@ms.constexpr(check=False)
def _check_input(dtype: Any, shape: Any, needed: int) -> None:
    Verdict("QuantDense").need_dtype("x", Spec(tensor_type("QuantDense", "x", dtype), ()), FLOATS)
    if shape is not None and shape[-1:] not in ((needed,), (None,)):
        raise ValueError(f"QuantDense: x has shape {list(shape)}; it must end in {needed}")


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
        self.bias = layer.bias
        self._auto_prefix = False  # The activation's parameters have their full names already.
        self.activation = getattr(layer, "activation", None)

    def construct(self, x: Tensor) -> Tensor:
        _check_input(kind(x), shape_of(x), self.in_channels)
        y = self._product(ops.reshape(x, (-1, self.in_channels)))
        if self.bias is not None:
            y = y + ops.cast(self.bias, y.dtype)
        y = ops.cast(y, x.dtype)
        if self.activation is not None:
            y = self.activation(y)
        return ops.reshape(y, ops.shape(x)[:-1] + ops.shape(y)[-1:])

    def _product(self, rows: Tensor) -> Tensor:
        int8_type = _int8_product_type(rows.dtype)
        if self._quantizes_inputs and self.group_size is None and int8_type is not None:
            codes, scale, _ = dynamic_quant(rows, self.smooth_scales, symmetric=True)
            channel_scale = self.scale.reshape(-1)
            return quant_batch_matmul(
                codes, self.codes, channel_scale, None, None, scale, False, True, int8_type
            )

        dtype = product_type(rows.dtype)
        # Without the dependency, a graph may expand every layer's weight before it runs the first.
        weight = self._weight(self.codes, ops.depend(self.scale, rows), self.offset, dtype)
        return _times_transposed(self._inputs(rows, None, dtype), weight)
