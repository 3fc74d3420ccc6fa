from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from mindspore import nn

from ms_ops._convert import graphs, network, report
from ms_ops._convert.calibration import Inputs, observe, smoothing
from ms_ops._convert.change import Change, all_or_nothing
from ms_ops._convert.plan import Step, is_embedding, plan
from ms_ops._convert.sharing import link_shared_inputs, shared_smoothing
from ms_ops.nn._quantized import float_values
from ms_ops.nn._scheme import Scheme, slices

# Layers change in batches, and a batch's float weights are freed before the next is encoded.
_BATCH_WEIGHTS = 2**20


def _weight(step: Step) -> np.ndarray:
    return float_values(network.weight_of(next(iter(step.layers.values()))))


def _check_finite(step: Step) -> None:
    weight = _weight(step)
    if not all(np.isfinite(weight[rows]).all() for rows in slices(weight.shape)):
        name = next(iter(step.layers))
        raise ValueError(f"quantize: the weight of layer {name!r} holds NaN or Inf; it must be finite")


def _batches(steps: list[Step]) -> Iterator[list[Step]]:
    batch: list[Step] = []
    weights = 0
    for step in steps:
        size = network.weight_of(next(iter(step.layers.values()))).size
        if batch and weights + size > _BATCH_WEIGHTS:
            yield batch
            batch, weights = [], 0
        batch.append(step)
        weights += size
    yield batch


def _take(step: Step, seen: dict[str, Inputs], shared: dict[str, np.ndarray], change: Change) -> None:
    weight, name = _weight(step), next((name for name in step.layers if name in seen), "")
    inputs, factors = seen.get(name), None
    if inputs and step.scheme.quantizes_inputs:
        factors = shared[name] if name in shared else smoothing(weight, inputs)
    arrays = step.scheme.encode(weight, factors)
    note = report.measure(weight, step.scheme, arrays, inputs)
    change.convert(list(step.layers.values()), step.scheme, arrays)
    for layer in step.layers.values():
        report.leave_note(layer, note)


def quantize(
    net: nn.Cell,
    scheme: str,
    group_size: int | None = None,
    skip: Iterable[str] = (),
    calibration: Iterable[Any] | None = None,
) -> nn.Cell:
    """Quantizes the dense layers, experts and embeddings of a network in place, and returns it.

    It refuses bad input before it changes a layer, and a network with nothing to quantize. `ms_ops.report`
    tells what it cost, and what stayed float.

    Args:
        net: The network.
        scheme: "w8a16" or "w4a16" (int8 or int4 weights), or "w8a8" or "w4a8" (also int8 inputs).
            Embeddings and output heads always get int8 weights.
        group_size: The weights along K that share a scale: by default 32 for int4, and all of them for int8.
        skip: fnmatch patterns on cell names. A matched cell stays float, with all that it holds.
        calibration: Batches to run through the float network: each a tensor, a tuple of arguments or a dict
            of keywords. With int8 inputs they move outliers into the weights (SmoothQuant). With any
            scheme, the report measures errors on them.
    """
    network.need_cell("quantize", net)
    floats = network.float_layers(net)
    steps, skipped = plan(net, Scheme.read("quantize", scheme, group_size), skip)
    for step in steps:
        _check_finite(step)
    multiplying = {name: one for name, one in floats.items() if name not in skipped and not is_embedding(one)}
    seen = {} if calibration is None else observe(net, multiplying, calibration)
    shared = shared_smoothing(net, seen)

    with graphs.recompiling(net):
        for batch in _batches(steps):
            with all_or_nothing() as change:
                for step in batch:
                    _take(step, seen, shared, change)
        link_shared_inputs(net)
    for name, reason in skipped.items():
        report.leave_note(floats[name], report.Note(skipped=reason))
    return net
