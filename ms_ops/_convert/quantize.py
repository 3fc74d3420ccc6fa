from collections.abc import Iterable
from fnmatch import fnmatchcase
from typing import Any

import numpy as np
from mindspore import nn

from ms_ops._convert import network, report
from ms_ops._convert.calibration import observe, smoothing
from ms_ops._runtime.tensors import to_stored
from ms_ops.nn._scheme import Scheme


def _skipped_by_name(net: nn.Cell, skip: Any) -> dict[int, str]:
    """The reason for each cell that a pattern matches, or that lies under one that it matches, by id."""
    patterns = list(skip) if isinstance(skip, Iterable) and not isinstance(skip, str) else [skip]
    cells = list(network.walk(net))
    reasons: dict[int, str] = {}
    for pattern in patterns:
        if not isinstance(pattern, str):
            raise TypeError(f"quantize: skip holds {pattern!r}; it must hold patterns, such as 'layers.0.*'")
        matched = [cell for name, cell in cells if fnmatchcase(name, pattern)]
        if not matched:
            names = ", ".join(map(repr, list(network.layers(net, network.FLOAT_LAYERS))[:8]))
            raise ValueError(
                f"quantize: skip pattern {pattern!r} matches no cell; the first layers are {names}"
            )
        reasons |= {
            id(below): f"it matches {pattern!r}" for cell in matched for _, below in network.walk(cell)
        }
    return reasons


@network.releasing_memory
def quantize(
    net: nn.Cell,
    scheme: str,
    group_size: int | None = None,
    skip: Iterable[str] = (),
    calibration: Iterable[Any] | None = None,
) -> nn.Cell:
    """Quantizes the dense layers and experts of a network in place, and returns it.

    A bare dense layer returns its replacement. Tied weights stay float. On an error, no layer is replaced.
    `ms_ops.report` tells what it cost.

    Args:
        net: The network.
        scheme: "w8a16" (int8 weights), "w4a16" (int4 weights) or "w8a8" (int8 weights and inputs).
        group_size: The weights along K that share a scale: by default 32 for int4, and all of them for int8.
        skip: fnmatch patterns on cell names. A matched cell stays float, with all that it holds.
        calibration: Batches to run through the float network, each a tensor or a tuple of arguments. With
            w8a8 they move the inputs' outliers into the weights (SmoothQuant). With any scheme, the report
            measures errors on them.
    """
    network.need_cell("quantize", net)
    chosen = Scheme.read("quantize", scheme, group_size)
    floats = network.layers(net, network.FLOAT_LAYERS)
    if not floats:
        raise ValueError("quantize: net has no float dense layer; it is quantized already, or never had one")
    by_name = _skipped_by_name(net, skip)
    skipped = network.obstacles(net) | {
        name: by_name[id(one)] for name, one in floats.items() if id(one) in by_name
    }
    layers = {name: layer for name, layer in floats.items() if name not in skipped}
    seen = {} if calibration is None else observe(net, layers, calibration)

    replacements = {}
    for name, layer in layers.items():
        weight = to_stored(layer.weight).astype(np.float32, copy=False)
        if not np.isfinite(weight).all():
            raise ValueError(f"quantize: the weight of layer {name!r} holds NaN or Inf; it must be finite")
        factors = smoothing(weight, seen[name]) if chosen.quantizes_inputs and seen else None
        arrays = chosen.encode(weight, factors)
        replacements[id(layer)] = network.quantized(layer, chosen, arrays)
        report.leave_note(replacements[id(layer)], report.measure(weight, chosen, arrays, seen.get(name)))
    for name, reason in skipped.items():
        report.leave_note(floats[name], report.Note(skipped=reason))
    return network.replace(net, replacements)
