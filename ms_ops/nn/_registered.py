"""Lets dense layers of other types be quantized."""

import contextlib
import inspect
from collections.abc import Callable, Iterator
from typing import Any

import mindspore as ms
import numpy as np
from mindspore import Parameter, Tensor, nn, ops

from ms_ops._core.dtypes import FLOATS
from ms_ops.nn._dense import QuantDense, check_input
from ms_ops.nn._embedding import QuantEmbedding
from ms_ops.nn._precision import not_rewritten
from ms_ops.nn._quantized import Quantized, float_values
from ms_ops.nn._scheme import Scheme
from ms_ops.nn._weight_view import read_only

# For each registered float type, the class that its layers take when they are quantized.
KINDS: dict[type, type[Quantized]] = {}


class TransposedWeight:
    """A parameter `[K, N]`, read as `[N, K]`."""

    def __init__(self, weight: Parameter) -> None:
        self.name, self.dtype, self.size = weight.name, weight.dtype, weight.size
        self.shape = weight.shape[::-1]
        self._weight = weight

    def asnumpy(self) -> np.ndarray:
        return float_values(self._weight).T


@contextlib.contextmanager
def _without_idle_strategies(layer: nn.Cell) -> Iterator[None]:
    """Libraries shard their operators in every mode, and only automatic parallelism acts on that."""
    primitives = layer._primitives
    if not ms.get_auto_parallel_context("parallel_mode").endswith("auto_parallel"):
        vars(layer)["_primitives"] = {}
    try:
        yield
    finally:
        vars(layer)["_primitives"] = primitives


class QuantRegistered(Quantized):
    """A dense layer of a registered type. It stays an instance of that type."""

    is_transposed: Callable[[nn.Cell], bool]
    own_obstacle: Callable[[nn.Cell], str | None]
    weight_attribute: str

    @classmethod
    def weight_name(cls, layer: nn.Cell) -> str:  # type: ignore[override]
        return cls.weight_attribute

    @classmethod
    def obstacle(cls, layer: nn.Cell) -> str | None:
        with _without_idle_strategies(layer):
            reason = cls.own_obstacle(layer) or super().obstacle(layer)
        if not reason and layer._params[cls.weight_attribute].ndim != 2:
            return "its weight is not a matrix"
        return reason or ("it has an attribute 'multiply' of its own" if hasattr(layer, "multiply") else None)

    @classmethod
    def matrix(cls, layer: nn.Cell) -> Any:
        """A float layer's weight, as `[N, K]`."""
        weight = layer._params.get(cls.weight_attribute)
        return TransposedWeight(weight) if weight is not None and cls.is_transposed(layer) else weight

    @classmethod
    def convert(cls, layer: nn.Cell, scheme: Scheme, parts: dict[str, Parameter]) -> None:
        params = layer._params | {cls.weight_attribute: cls.matrix(layer)}
        vars(layer).update(_params=params, _is_transposed=cls.is_transposed(layer))
        super().convert(layer, scheme, parts)

    @property
    def weight(self) -> Tensor:
        weight = super().weight
        return read_only(ops.transpose(weight, (1, 0)), self.codes) if self._is_transposed else weight

    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__("weight" if name == self.weight_attribute else name, value)

    def multiply(self, x: Tensor, bias: Tensor | None = None) -> Tensor:
        """`x @ weight.T + bias`, from `[..., K]` to `[..., N]`, in x's dtype."""
        check_input(x, self.in_channels, FLOATS)
        return self._multiply(self._as_float_type(x), bias, None)


def _add_kind(layer_type: type, base: type[Quantized], members: dict[str, Any], weight: str) -> None:
    members |= {"replaces": (layer_type,), "__module__": layer_type.__module__}
    if weight != "weight":
        members[weight] = base.weight
    KINDS[layer_type] = not_rewritten(type(f"Quant{layer_type.__name__}", (base, layer_type), members))


def register_embedding(layer_type: type, construct: Callable[..., Any], weight: str) -> None:
    """For the libraries that we know. `construct` looks tokens up with `self.look_up(ids)`."""

    def obstacle(cls: type, layer: nn.Cell) -> str | None:
        with _without_idle_strategies(layer):
            return QuantEmbedding.obstacle.__func__(cls, layer)  # type: ignore[attr-defined]

    members = {"construct": construct, "look_up": QuantEmbedding.construct, "obstacle": classmethod(obstacle)}
    _add_kind(layer_type, QuantEmbedding, members | {"weight_name": staticmethod(lambda _: weight)}, weight)


def _is_method(function: Any) -> bool:
    """Graph mode goes by the name."""
    return inspect.isfunction(function) and list(inspect.signature(function).parameters)[:1] == ["self"]


def register_layer(
    layer_type: type,
    construct: Callable[..., Any],
    weight: str = "weight",
    transposed: bool | Callable[[nn.Cell], bool] = False,
    obstacle: Callable[[nn.Cell], str | None] | None = None,
) -> None:
    """Teaches `quantize` and `load` a type of dense layer, and its subclasses that keep its `construct`.

    Args:
        layer_type: A subclass of `nn.Cell`. Registering it again replaces the earlier registration.
        construct: The quantized layer's `construct`: a function of `self` and the call's arguments. In
            place of using the weight, it calls `self.multiply(x, bias=None)`, which is `x @ W.T + bias`.
        weight: The name of the layer's weight parameter.
        transposed: Whether that weight is `[inputs, outputs]`, or a function that tells it for a layer.
        obstacle: A function that tells why a layer must stay float, or returns None.
    """
    if not (isinstance(layer_type, type) and issubclass(layer_type, nn.Cell)):
        raise TypeError(f"register_layer: layer_type is {layer_type!r}; it must be a subclass of nn.Cell")
    if layer_type is nn.Cell or layer_type in QuantDense.replaces or issubclass(layer_type, Quantized):
        raise ValueError(
            f"register_layer: layer_type is {layer_type.__name__}; it must be a type of your own"
        )
    for name, value, is_valid, wanted in (
        ("construct", construct, _is_method(construct), "a function whose first parameter is named self"),
        ("weight", weight, isinstance(weight, str), "the name of a parameter"),
        (
            "transposed",
            transposed,
            isinstance(transposed, bool) or callable(transposed),
            "a bool or a function",
        ),
        ("obstacle", obstacle, obstacle is None or callable(obstacle), "a function or None"),
    ):
        if not is_valid:
            raise TypeError(f"register_layer: {name} is {value!r}; it must be {wanted}")
    members = {
        "construct": construct,
        "weight_attribute": weight,
        "is_transposed": staticmethod(transposed if callable(transposed) else lambda _: transposed),
        "own_obstacle": staticmethod(obstacle or (lambda _: None)),
    }
    _add_kind(layer_type, QuantRegistered, members, weight)
