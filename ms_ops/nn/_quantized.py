"""What every layer with a quantized weight holds and does, and how a float layer becomes one."""

import copy
import functools
from collections import OrderedDict
from typing import Any

import mindspore as ms
import numpy as np
from mindspore import Parameter, Tensor, mint, nn, ops
from mindspore.common._register_for_recompute import recompute_registry
from mindspore.graph.api import _pynative_executor

from ms_ops._core import option
from ms_ops._core.dtypes import FLOATS, NUMPY_TYPES
from ms_ops._ops.anti_quant import anti_quant
from ms_ops._ops.quant_matmul import quant_matmul
from ms_ops._runtime import builtin
from ms_ops._runtime.folding import folded
from ms_ops.nn._parameters import FixedTypeParameter, ScaleParameter, lacks_bfloat16
from ms_ops.nn._precision import OwnPrecision, not_rewritten
from ms_ops.nn._scheme import Arrays, Scheme
from ms_ops.nn._scheme_mark import marks
from ms_ops.nn._static_inputs import StaticProduct
from ms_ops.nn._weight_view import read_only, refuse_write

PARTS = (
    "codes",
    "scale",
    "offset",
    "smooth_scales",
    "column_order",
    "input_scale",
    "input_offset",
    "input_bias",
)
SCALES = ("scale", "offset")


@not_rewritten
class Quantized(OwnPrecision):
    """A layer whose weight `[..., N, K]` is held as codes.

    A float layer becomes one by changing its class. So whatever refers to it runs the codes, and it keeps its
    hooks, flags and attributes.
    """

    replaces: tuple[Any, ...] = ()  # The float layers whose `construct` it stands in for.
    _weight_type: Any

    @staticmethod
    def weight_name(layer: nn.Cell) -> str:
        """What the float layer calls its weight."""
        return "weight"

    @classmethod
    def obstacle(cls, layer: nn.Cell) -> str | None:
        """Why this float layer would not behave the same if it were quantized."""
        weight = layer._params.get(cls.weight_name(layer))
        if "construct" in vars(layer) or all(
            type(layer).construct is not one.construct for one in cls.replaces
        ):
            return f"{type(layer).__name__} has its own construct"
        if weight is None or hasattr(type(layer), cls.weight_name(layer)):
            return "its weight is not a plain parameter"
        if option.dtype_name(weight.dtype) not in FLOATS:
            return f"its weight is {option.dtype_name(weight.dtype)}"
        if hasattr(weight, "__parameter_forward_hook__"):
            return "its weight has a forward hook"
        if layer._shard_fn or any(one.attrs.get("in_strategy") for one in layer._primitives.values()):
            return "it is sharded"
        taken = [name for name in (*PARTS, "scheme", "group_size") if hasattr(layer, name)]
        return f"it has an attribute {taken[0]!r} of its own" if taken else None

    @classmethod
    def convert(cls, layer: nn.Cell, scheme: Scheme, parts: dict[str, Parameter]) -> None:
        """Changes the layer's class and attributes, but no container that they held before."""
        held = vars(layer)
        held |= {
            name: copy.copy(held[name]) for name in ("_params", "_cells", "_func_graph_flags") if name in held
        }
        held.pop("init_tensor", None)  # nn.Embedding's second reference to its table.
        weight = held["_params"].pop(cls.weight_name(layer))
        held["_params"] = OrderedDict(parts | held["_params"])
        *_, channels, depth = weight.shape
        held |= {"scheme": scheme.name, "group_size": scheme.group_size, "_scheme": scheme}
        held |= {"out_channels": channels, "in_channels": depth, "_weight_type": weight.dtype}
        held |= {"_src_dtype": scheme.src_dtype, "_is_padded": scheme.groups(depth)[0] > depth}
        held |= {name: None for name in PARTS if name not in scheme.layout(weight.shape)}
        if scheme.static_inputs:
            held["_static_product"] = StaticProduct(scheme.group_size, scheme.src_dtype)

        classes: tuple[Any, Any] = cls, type(layer)
        layer.__class__ = cls if type(layer) in cls.replaces else _with_methods_of(*classes)
        layer._take_over_flags()
        if layer._recompute_cell is not None:  # It is bound to the float layer's construct.
            reentrant = isinstance(layer._recompute_cell, nn.Cell)
            layer._recompute_cell = recompute_registry.get()(layer.construct, reentrant)

    @property
    def takes_plain_codes(self) -> bool:
        """Whether `smooth_scales`, and rounding each token, are all that the layer does to its input."""
        return not (self._scheme.static_inputs or self._scheme.reordered)

    @property
    def weight(self) -> Tensor:
        """The weight that the codes stand for, in the dtype that it had. Each read expands it anew."""
        weight = self._expand(self.codes, self.scale, self.offset)
        if self.smooth_scales is not None:
            weight = weight * self.smooth_scales.expand_dims(-2)
        if self.column_order is not None:
            order = self.column_order
            weight = _take_columns(
                weight, ops.tensor_scatter_elements(order, order, builtin.count_to(self.in_channels))
            )
        return read_only(ops.cast(weight, self._weight_type), self.codes)

    def __setattr__(self, name: str, value: Any) -> None:
        if name in ("weight", "embedding_table"):
            refuse_write(self.codes.name.rpartition(".")[0])
        super().__setattr__(name, value)

    def _apply(self, fn: Any, recurse: bool = True) -> Any:
        """`Cell.to` comes here: `weight` takes the dtype that a float layer's would."""
        self._weight_type = fn(ops.zeros((1,), self._weight_type)).dtype
        return super()._apply(fn, recurse)

    def _expand(self, codes: Tensor, scale: Tensor, offset: Tensor | None) -> Tensor:
        scale, offset = usable_scales(scale, offset)
        values = anti_quant(codes, scale, offset, True, self.group_size, self._src_dtype, ms.float32)
        return ops.stop_gradient(mint.narrow(values, -1, 0, self.in_channels) if self._is_padded else values)

    def _multiply(self, x: Tensor, bias: Tensor | None, group_index: Tensor | None) -> Tensor:
        factors = self.smooth_scales
        if self.column_order is not None:
            x = _take_columns(x, self.column_order)
        if self._is_padded:  # int4 rounds K up to an even number.
            x, factors = _with_zero_column(x), None if factors is None else _with_zero_column(factors)
        scale, offset = usable_scales(self.scale, self.offset)
        weight = self.codes, scale, offset
        if self.input_scale is None:
            y = quant_matmul(
                x, *weight, bias, None, group_index, self.group_size, self._src_dtype, None, factors
            )
        else:
            bias = self.input_bias if bias is None else self.input_bias + ops.cast(bias, ms.float32)
            y = self._static_product(x, bias, self.input_scale, self.input_offset, *weight)
        # A recomputation stops by raising from the last operator that saves a tensor. PyNative survives
        # that in a mint operator, and not in an ops.Custom.
        return mint.mul(y, mint.ones((), dtype=y.dtype)) if _is_recording_eagerly() else y

    def extend_repr(self) -> str:
        return (
            f"{self.in_channels} -> {self.out_channels}, scheme={self.scheme}, group_size={self.group_size}"
        )


@folded
def _is_recording_eagerly(given: Any) -> bool:
    return given is not None and _pynative_executor.requires_grad()


@folded
def _lacks_bfloat16(given: Any) -> bool:
    return lacks_bfloat16()


def usable_scales(scale: Tensor, offset: Tensor | None) -> tuple[Tensor, Tensor | None]:
    """Widens bfloat16 for a simulated 310P. For a real one, that was done when the layer was made."""
    if scale.dtype == ms.bfloat16 and _lacks_bfloat16():
        return ops.cast(scale, ms.float32), None if offset is None else ops.cast(offset, ms.float32)
    return scale, offset


def _take_columns(rows: Tensor, columns: Tensor) -> Tensor:
    if builtin._uses_aclnn():
        return mint.index_select(rows, -1, columns)
    return ops.cast(ops.gather(ops.cast(rows, ms.float32), columns, -1), rows.dtype)  # It lacks bfloat16.


def _with_zero_column(rows: Tensor) -> Tensor:
    return mint.cat((rows, mint.zeros(ops.shape(rows)[:-1] + (1,), dtype=rows.dtype)), -1)


@functools.cache
def _with_methods_of(quantized: type, subclass: type) -> type:
    return type(f"Quant{subclass.__name__}", (quantized, subclass), {"__module__": subclass.__module__})


def parts_for(weight: Parameter, scheme: Scheme, arrays: Arrays) -> dict[str, Parameter]:
    """The parameters that take the weight's place."""
    # The marks come first, so that a checkpoint is refused before it changes the layer.
    parts = marks(scheme, weight.shape[-1]) | {
        name: ScaleParameter(ScaleParameter.value_for(array))
        if name in SCALES
        else FixedTypeParameter(Tensor.from_numpy(array))
        for name, array in arrays.items()
    }
    for name, parameter in parts.items():
        parameter.name = f"{weight.name.rpartition('.')[0]}.{name}".lstrip(".")
    return parts


def float_values(weight: Parameter) -> np.ndarray:
    """A float parameter's values. On the CPU they are not copied."""
    return weight.asnumpy().view(NUMPY_TYPES[option.dtype_name(weight.dtype)])
