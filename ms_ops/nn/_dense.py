import copy
from typing import Any

from mindspore import Parameter, Tensor, mint, nn, ops

from ms_ops._core.dtypes import FLOATS
from ms_ops._core.shape import Verdict, may_equal
from ms_ops._runtime.folding import folded, need_tensor
from ms_ops.nn._code_input import Codes, TakesCodes, check_codes
from ms_ops.nn._quantized import Quantized, float_values, parts_for
from ms_ops.nn._scheme import Scheme

_NOT_COPIED = ("_compile_cache", "_phase_cache", "_create_time")


@folded
def check_input(x: Any, width: int, dtypes: tuple[str, ...], given: Any) -> None:
    verdict = Verdict("QuantDense")
    verdict.need_dtype("x", need_tensor("QuantDense", "x", x), dtypes)
    if not may_equal(x.shape[-1:] if x.ranked else x.shape, (width,)):
        verdict.refuse_shape("x", x, f"end in {width}")


class QuantDense(TakesCodes):
    """A dense layer whose weight stays in memory as int8 or packed int4. It maps `[..., K]` to `[..., N]`.

    `ms_ops.quantize` turns each dense layer of a network into one. The constructor leaves `layer` as it is.

    Args:
        layer: The `nn.Dense` or `mint.nn.Linear` to quantize. Its bias and activation are shared, not copied.
        scheme: "w8a16", "w4a16", "w8a8" or "w4a8".
        group_size: The weights along K that share a scale: by default 32 for int4, and all of them for int8.
    """

    replaces = (nn.Dense, mint.nn.Linear)

    def __init__(self, layer: nn.Cell, scheme: str, group_size: int | None = None) -> None:
        if not isinstance(layer, self.replaces) or isinstance(layer, Quantized):
            raise TypeError(
                f"QuantDense: layer is a {type(layer).__name__}; it must be nn.Dense or mint.nn.Linear"
            )
        if reason := self.obstacle(layer):
            raise ValueError(f"QuantDense: layer must stay float, as {reason}")
        chosen = Scheme.read("QuantDense", scheme, group_size)
        parts = parts_for(layer.weight, chosen, chosen.encode(float_values(layer.weight)))
        own_class = type(self)
        nn.Cell.__init__(self)
        for name, value in vars(layer).items():
            if name not in _NOT_COPIED:
                object.__setattr__(self, name, copy.copy(value) if isinstance(value, dict | set) else value)
        self.__class__ = type(layer)
        own_class.convert(self, chosen, parts)

    @classmethod
    def convert(cls, layer: nn.Cell, scheme: Scheme, parts: dict[str, Parameter]) -> None:
        if not hasattr(layer, "activation_flag"):
            vars(layer).update(activation=getattr(layer, "activation", None), activation_flag=False)
        vars(layer)["_adds_bias"] = layer.has_bias if isinstance(layer, nn.Dense) else layer.bias is not None
        super().convert(layer, scheme, parts)

    def construct(self, x: Tensor | Codes) -> Tensor:
        """`x` is floats, what a `SharedInput` of this layer gives, or unsmoothed int8 `(codes, scale)`."""
        if isinstance(x, tuple):
            return self._from_codes(x)
        return self._from_floats(x)

    def _from_codes(self, x: Codes) -> Tensor:
        check_codes("QuantDense", *x[:3])
        check_input(x[0], self.in_channels, ("int8",))
        bias = self.bias if self._adds_bias else None
        return self._activated(self._multiply_codes("QuantDense", x, bias, None))

    def _from_floats(self, x: Tensor) -> Tensor:
        check_input(x, self.in_channels, FLOATS)  # Inside an `if`, a graph would check after it multiplies.
        bias = self.bias if self._adds_bias else None
        return self._activated(self._multiply(self._as_float_type(x), bias, None))

    def _activated(self, y: Tensor) -> Tensor:
        if not self.activation_flag:
            return y
        rows = self.activation(y.reshape(-1, self.out_channels))  # nn.Dense gives it a matrix too.
        return rows.reshape(ops.shape(y)[:-1] + ops.shape(rows)[-1:])
