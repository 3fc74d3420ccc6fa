"""One quantized input for several layers."""

import copy
from typing import Any

import numpy as np
from mindspore import Tensor, nn

from ms_ops._core.shape import Spec
from ms_ops._ops.dynamic_quant import dynamic_quant
from ms_ops._ops.rms_norm import rms_norm as float_norm  # In a graph, a method hides its own name.
from ms_ops._ops.rms_norm_quant import rms_norm_quant
from ms_ops._ops.swiglu import swiglu as float_swiglu
from ms_ops._ops.swiglu_quant import swiglu_quant
from ms_ops._runtime import binding
from ms_ops._runtime.builtin import in_graph
from ms_ops._runtime.folding import folded
from ms_ops.nn._code_input import TakesCodes, needs_floats
from ms_ops.nn._experts import Experts
from ms_ops.nn._parameters import FixedTypeParameter
from ms_ops.nn._precision import OwnPrecision, not_rewritten


class _SharedFactors(FixedTypeParameter):
    """A layer's `smooth_scales`, which tells each SharedInput that uses it when a checkpoint changes it."""

    users: tuple["SharedInput", ...] = ()

    def assign_value(self, value: Tensor) -> Any:
        for user in self.users:
            user._check_loaded(self, value.asnumpy())
        result = super().assign_value(value)
        for user in self.users:
            user._link()
        return result

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        return *super().__reduce_ex__(protocol), {"users": self.users}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.users = state["users"]

    def __deepcopy__(self, memo: dict[int, Any]) -> FixedTypeParameter:
        memo[id(self)] = twin = super().__deepcopy__(memo)
        twin.users = copy.deepcopy(self.users, memo)
        return twin


def _are_one_row(factors: list[np.ndarray]) -> bool:
    rows = [row for one in factors for row in np.atleast_2d(one)]
    return all(np.array_equal(row, rows[0]) for row in rows)


@folded
def _is_one_cpu_row(x: Any, given: Any) -> bool:
    """In float32, since a narrower result would be rounded twice on its way to the layer's codes."""
    is_one_row = isinstance(x, Spec) and x.ranked and all(extent == 1 for extent in x.shape[:-1])
    return is_one_row and x.dtype == "float32" and binding.chip() is None


@not_rewritten
class SharedInput(OwnPrecision):
    """Makes one input for layers that read the same values, such as q, k and v.

    `ms_ops.quantize` gives these layers one smoothing. Once they all take int8 inputs, each method quantizes
    for them in the same pass, and returns codes that only they accept. Until then it returns floats. So pass
    the result to the layers, and do nothing else with it.

    Args:
        layers: Dense layers or `Experts`, float or quantized. They stay where they are in the network.
    """

    def __init__(self, *layers: nn.Cell) -> None:
        super().__init__()
        if not layers or not all(isinstance(layer, nn.Cell) for layer in layers):
            raise TypeError("SharedInput: it takes the layers that read one input, as SharedInput(q, k, v)")
        multiplying = tuple(layer.gate_up if isinstance(layer, Experts) else layer for layer in layers)
        # Past Cell's own bookkeeping, which would make them its children and rename their parameters.
        object.__setattr__(self, "layers", multiplying)
        self._has_one_layer = len(layers) == 1
        self._tag = id(self)
        self._loaded: dict[str, np.ndarray] = {}
        self._link()

    def construct(self, x: Tensor) -> Any:
        """For values `[..., K]` that no fused operator makes."""
        if self._gives_floats(x):
            return x
        codes, scale, _ = dynamic_quant(x if x.ndim > 1 else x.expand_dims(0), self._row(), symmetric=True)
        codes, scale = (codes, scale) if x.ndim > 1 else (codes[0], scale[0])
        return codes, scale, x.dtype, self._tag, x if in_graph() else None

    def rms_norm(
        self,
        x: Tensor,
        gamma: Tensor,
        residual: Tensor | None = None,
        beta: Tensor | None = None,
        epsilon: float = 1e-6,
    ) -> tuple[Any, Tensor]:
        """As `ms_ops.rms_norm`: returns the layers' input, and the total."""
        if self._gives_floats(x):
            return float_norm(x, gamma, residual, beta, epsilon)
        codes, scale, total = rms_norm_quant(x, gamma, residual, beta, self._row(), epsilon)
        floats = float_norm(total, gamma, None, beta, epsilon)[0] if in_graph() else None
        return (codes, scale, x.dtype, self._tag, floats), total

    def swiglu(self, x: Tensor, limit: float | None = None) -> Any:
        """As `ms_ops.swiglu`."""
        if self._gives_floats(x):
            return float_swiglu(x, limit)
        codes, scale = swiglu_quant(x, self._row(), None, limit)
        return codes, scale, x.dtype, self._tag, float_swiglu(x, limit) if in_graph() else None

    def _gives_floats(self, x: Tensor) -> bool:
        # On the CPU, a node's further tensors cost more than it costs one layer to round one row itself.
        return self._factors is None or needs_floats() or (self._has_one_layer and _is_one_cpu_row(x))

    def _row(self) -> Tensor:
        return self._factors if self._factors.ndim == 1 else self._factors[0]

    def _link(self) -> None:
        """Starts to give codes if every layer takes the same ones, and otherwise floats."""
        object.__setattr__(self, "_factors", None)
        if not all(isinstance(one, TakesCodes) and one.takes_plain_codes for one in self.layers):
            return
        factors = [layer.smooth_scales for layer in self.layers]
        if any(one is None for one in factors) or not _are_one_row([one.asnumpy() for one in factors]):
            return
        object.__setattr__(self, "_factors", min(factors, key=lambda one: one.ndim))
        for layer, own in zip(self.layers, factors, strict=True):
            if self._tag not in layer._shared_tags:
                layer._shared_tags += (self._tag,)
                own.__class__ = _SharedFactors
                own.users += (self,)

    def _check_loaded(self, factors: _SharedFactors, values: np.ndarray) -> None:
        """A graph may be compiled already, so the values that one checkpoint brings must be equal."""
        if factors.name in self._loaded:
            self._loaded.clear()
        if not _are_one_row([values, *self._loaded.values()]):
            self._loaded.clear()
            raise ValueError(
                f"{factors.name}: the checkpoint smooths this layer in its own way, and the layer is in a "
                "SharedInput; build the network as the saved one was"
            )
        self._loaded[factors.name] = values.copy()
