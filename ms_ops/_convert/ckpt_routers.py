"""Lets `load_param_into_net` fill a float router from a checkpoint that holds it as codes, as 0.1.0's do."""

import functools
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from mindspore import Parameter, Tensor, nn
from mindspore.train import serialization

from ms_ops._convert import network, roles
from ms_ops._runtime.tensors import to_stored
from ms_ops.nn._quantized import PARTS, Quantized
from ms_ops.nn._scheme import Scheme


def _expanded(saved: Mapping[str, Any], weight: Parameter, schemes: list[Scheme]) -> np.ndarray | None:
    """The file does not name its scheme, so this takes the first of the network's that fits."""
    names = {part: network.join(weight.name.rpartition(".")[0], part) for part in PARTS}
    for scheme in schemes:
        layout = scheme.layout(weight.shape)
        if all(names[part] in saved and saved[names[part]].shape == layout[part].shape for part in layout):
            arrays = {part: to_stored(saved[names[part]]) for part in layout}
            return scheme.decode(arrays, (slice(None),), weight.shape[-1]) * arrays.get("smooth_scales", 1)
    return None


def _missing_weights(net: nn.Cell, saved: Mapping[str, Any]) -> Iterator[Parameter]:
    schemes = list(dict.fromkeys(layer._scheme for layer in network.layers(net, Quantized).values()))
    stay_float = roles.float_by_role(net) if schemes else {}
    for layer in network.layers(net).values():
        if id(layer) in stay_float and (weight := network.weight_parameter(layer)).name not in saved:
            if (values := _expanded(saved, weight, schemes)) is not None:
                yield Parameter(Tensor(values).astype(weight.dtype), weight.name)


@functools.cache
def register() -> None:
    check = serialization._check_load_param_into_net  # The one call that every load makes with the network.

    def check_and_complete(net: nn.Cell, parameter_dict: dict[str, Any]) -> None:
        check(net, parameter_dict)
        if any(name.endswith(".codes") for name in parameter_dict):
            parameter_dict.update({one.name: one for one in _missing_weights(net, parameter_dict)})

    serialization._check_load_param_into_net = check_and_complete
