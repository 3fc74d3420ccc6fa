from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from typing import Any

import numpy as np
from mindspore import nn

from ms_ops._convert import graphs, network, report
from ms_ops._convert.calibration import Inputs, observe, smoothing
from ms_ops._convert.change import all_or_nothing
from ms_ops.nn._quantized import Quantized, float_values
from ms_ops.nn._scheme import Arrays, Scheme, slices

# Layers change in batches, and a batch's float weights are freed before the next is encoded.
_BATCH_WEIGHTS = 2**20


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
            names = ", ".join(map(repr, list(network.float_layers(net))[:8]))
            raise ValueError(
                f"quantize: skip pattern {pattern!r} matches no cell; the first layers are {names}"
            )
        reasons |= {
            id(below): f"it matches {pattern!r}" for cell in matched for _, below in network.walk(cell)
        }
    return reasons


def _refuse_nothing_to_do(net: nn.Cell, skipped: dict[str, str]) -> None:
    causes = [f"{name!r} stays float, as {reason}" for name, reason in skipped.items()]
    if network.layers(net, Quantized):
        causes.insert(0, "it is quantized already")
    causes += [f"{name} is {kind}" for name, kind in report.large_float_weights(net).items()]
    raise ValueError(
        "quantize: net has no nn.Dense, mint.nn.Linear or Experts to quantize"
        + "".join(f"; {cause}" for cause in causes[:4])
    )


def _check_finite(name: str, layer: nn.Cell) -> None:
    weight = float_values(layer.weight)
    if not all(np.isfinite(weight[rows]).all() for rows in slices(weight.shape)):
        raise ValueError(f"quantize: the weight of layer {name!r} holds NaN or Inf; it must be finite")


def _batches(layers: dict[str, nn.Cell]) -> Iterator[list[str]]:
    batch: list[str] = []
    weights = 0
    for name, layer in layers.items():
        if batch and weights + layer.weight.size > _BATCH_WEIGHTS:
            yield batch
            batch, weights = [], 0
        batch.append(name)
        weights += layer.weight.size
    yield batch


def _encode(layer: nn.Cell, scheme: Scheme, inputs: Inputs | None) -> tuple[Arrays, report.Note]:
    weight = float_values(layer.weight)
    arrays = scheme.encode(weight, smoothing(weight, inputs) if inputs and scheme.quantizes_inputs else None)
    return arrays, report.measure(weight, scheme, arrays, inputs)


def quantize(
    net: nn.Cell,
    scheme: str,
    group_size: int | None = None,
    skip: Iterable[str] = (),
    calibration: Iterable[Any] | None = None,
) -> nn.Cell:
    """Quantizes the dense layers and experts of a network in place, and returns it.

    It refuses bad input before it changes a layer, and a network with nothing to quantize. `ms_ops.report`
    tells what it cost, and what stayed float.

    Args:
        net: The network.
        scheme: "w8a16" (int8 weights), "w4a16" (int4 weights) or "w8a8" (int8 weights and inputs).
        group_size: The weights along K that share a scale: by default 32 for int4, and all of them for int8.
        skip: fnmatch patterns on cell names. A matched cell stays float, with all that it holds.
        calibration: Batches to run through the float network: each a tensor, a tuple of arguments or a dict
            of keywords. With w8a8 they move the inputs' outliers into the weights (SmoothQuant). With any
            scheme, the report measures errors on them.
    """
    network.need_cell("quantize", net)
    chosen = Scheme.read("quantize", scheme, group_size)
    floats, by_name = network.float_layers(net), _skipped_by_name(net, skip)
    skipped = network.obstacles(net) | {
        name: by_name[id(one)] for name, one in floats.items() if id(one) in by_name
    }
    layers = {name: layer for name, layer in floats.items() if name not in skipped}
    if not layers:
        _refuse_nothing_to_do(net, skipped)
    for name, layer in layers.items():
        _check_finite(name, layer)
    seen = {} if calibration is None else observe(net, layers, calibration)

    with graphs.recompiling(net):
        for batch in _batches(layers):
            with all_or_nothing() as change:
                for name in batch:
                    arrays, note = _encode(layers[name], chosen, seen.get(name))
                    change.convert(layers[name], chosen, arrays)
                    report.leave_note(layers[name], note)
    for name, reason in skipped.items():
        report.leave_note(floats[name], report.Note(skipped=reason))
    return net
