"""Gives the layers of each SharedInput one smoothing, and tells it when they are quantized."""

from collections.abc import Mapping

import numpy as np
from mindspore import nn

from ms_ops._convert import network
from ms_ops._convert.calibration import Inputs, balanced_factors, weight_energy
from ms_ops.nn._quantized import float_values
from ms_ops.nn._shared_input import SharedInput


def shared_smoothing(net: nn.Cell, seen: Mapping[str, Inputs]) -> dict[str, np.ndarray]:
    """The factors of each watched layer that shares its input, by name. The layers must still be float."""
    floats = network.float_layers(net)
    found: dict[str, np.ndarray] = {}
    for shared in network.layers(net, SharedInput).values():
        names = [name for name in seen if any(floats[name] is layer for layer in shared.layers)]
        held = {name: weight_energy(float_values(network.weight_of(floats[name]))) for name in names}
        if len({one.shape[-1] for one in held.values()}) > 1:
            raise ValueError(
                f"quantize: layers {names} are in one SharedInput; they must have equally wide inputs"
            )
        if names:
            inputs = np.vstack([seen[name].energy for name in names]).sum(0)
            factors = balanced_factors(inputs, np.vstack(list(held.values())).sum(0))
            found |= {name: np.broadcast_to(factors, one.shape) for name, one in held.items()}
    return found


def link_shared_inputs(net: nn.Cell) -> None:
    for shared in network.layers(net, SharedInput).values():
        shared._link()
