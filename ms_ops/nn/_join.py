"""Joins dense layers that read the same input into one."""

from collections.abc import Sequence

import numpy as np
from mindspore import Parameter, Tensor, mint, nn
from mindspore.common.initializer import initializer

from ms_ops._runtime.tensors import from_stored, to_stored
from ms_ops.nn._dense import QuantDense
from ms_ops.nn._quantized import parts_for

_PARTS_BY_CHANNEL = ("codes", "scale", "offset", "input_bias")


class SideBySide(nn.CellList):
    """For layers that cannot be one."""

    def construct(self, x: Tensor) -> Tensor:
        return mint.cat([layer(x) for layer in self], -1)


def _stacked(arrays: Sequence[np.ndarray]) -> np.ndarray:
    is_mixed = len({one.dtype for one in arrays}) > 1
    return np.concatenate([one.astype(np.float32) if is_mixed else one for one in arrays])


def _kind(layer: nn.Cell) -> object:
    """What must be equal for layers to be one. None if it does more than multiply and add a bias."""
    is_hooked = any(hooks for name, hooks in vars(layer).items() if name.endswith("_hook"))
    if (
        type(layer) not in (nn.Dense, mint.nn.Linear, QuantDense)
        or is_hooked
        or getattr(layer, "activation", None)
    ):
        return None
    common = (
        layer.mixed_precision_type,
        getattr(layer, "_float_type", None),
        getattr(layer, "bias", None) is None,
    )
    if not isinstance(layer, QuantDense):
        return *common, layer.weight.dtype, layer.weight.shape[1], layer.weight.requires_grad
    parts = layer._scheme.layout((layer.out_channels, layer.in_channels))
    by_input = [to_stored(getattr(layer, name)).tobytes() for name in parts if name not in _PARTS_BY_CHANNEL]
    return *common, layer._weight_type, layer.in_channels, layer._scheme, *by_input


def join(*layers: nn.Cell) -> nn.Cell:
    """Returns one layer whose output holds those of `layers` side by side, such as q, k and v.

    It copies their weights, float or quantized, so that one product does the work of all. Layers that differ
    in their scheme or smoothing, or that have an activation or a hook, are kept and run one after another.
    """
    if not layers or not all(isinstance(layer, nn.Cell) for layer in layers):
        raise TypeError("join: it takes the dense layers that read one input, as join(q, k, v)")
    first, kinds = layers[0], set(map(_kind, layers))
    if len(kinds) > 1 or None in kinds or first.mixed_precision_type is not None:
        return SideBySide(list(layers))

    def stacked(name: str) -> np.ndarray:
        return _stacked([to_stored(getattr(layer, name)) for layer in layers])

    joined = nn.Dense(1, 1, "zeros", "zeros", has_bias=getattr(first, "bias", None) is not None)
    if joined.has_bias:
        joined.bias = Parameter(from_stored(stacked("bias")), "bias", first.bias.requires_grad)
    if not isinstance(first, QuantDense):
        joined.weight = Parameter(from_stored(stacked("weight")), "weight", first.weight.requires_grad)
        joined.out_channels, joined.in_channels = joined.weight.shape
        return joined
    shape = sum(layer.out_channels for layer in layers), first.in_channels
    joined.weight = Parameter(initializer("zeros", shape, first._weight_type), "weight")
    arrays = {
        name: stacked(name) if name in _PARTS_BY_CHANNEL else to_stored(getattr(first, name))
        for name in first._scheme.layout(shape)
    }
    QuantDense.convert(joined, first._scheme, parts_for(joined.weight, first._scheme, arrays))
    return joined
