import itertools
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
from mindspore import nn

from ms_ops._convert import ckpt_routers, free_memory, gptq, graphs, network, report
from ms_ops._convert.calibration import Inputs, observe, progress, smoothing
from ms_ops._convert.change import Change, all_or_nothing
from ms_ops._convert.correlations import correlations
from ms_ops._convert.network import is_embedding
from ms_ops._convert.plan import Step, plan
from ms_ops._convert.probe import Batch
from ms_ops._convert.sharing import link_shared_inputs, shared_smoothing
from ms_ops.nn._quantized import float_values
from ms_ops.nn._scheme import Arrays, Scheme, slices

# Layers change in batches, and a batch's float weights are freed before the next is encoded.
_BATCH_WEIGHTS = 2**20

ckpt_routers.register()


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


class _Calibration(NamedTuple):
    """What the batches told, by layer name."""

    seen: dict[str, Inputs]
    factors: dict[str, np.ndarray]  # The smoothing of layers with int8 inputs.
    encoded: dict[str, Arrays]  # The int4 layers that the batches reached.


def _calibrate(net: nn.Cell, steps: list[Step], calibration: Iterable[Any]) -> _Calibration:
    """The network stays float meanwhile."""
    step_of = {name: step for step in steps for name, one in step.layers.items() if not is_embedding(one)}
    int4 = [name for name, step in step_of.items() if step.scheme.weight_bits == 4]
    batches: list[Batch] = []
    layers = {name: step.layers[name] for name, step in step_of.items()}
    seen = observe(net, layers, calibration, batches if int4 else None)
    shared = shared_smoothing(net, seen)
    factors = {
        name: shared[name] if name in shared else smoothing(_weight(step), seen[name])
        for name, step in step_of.items()
        if step.scheme.quantizes_inputs
    }

    reached = {name: seen[name] for name in int4 if seen[name].energy.any()}
    by_layer = itertools.groupby(correlations(net, batches, reached), lambda found: found[0][0])
    encoded = {}
    for name, found in progress(by_layer, "rounding to int4", "layer", len(reached)):
        step, by_expert = step_of[name], ((expert, matrix) for (_, expert), matrix in found)
        encoded[name] = gptq.encode(_weight(step), step.scheme, factors.get(name), seen[name], by_expert)
    return _Calibration(seen, factors, encoded)


def _take(step: Step, found: _Calibration, change: Change) -> None:
    weight, name = _weight(step), next((name for name in step.layers if name in found.seen), "")
    inputs = found.seen.pop(name, None)
    arrays = found.encoded.pop(name, None) or step.scheme.encode(weight, found.factors.get(name))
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
            of keywords. int4 weights are rounded so that the outputs on them change least (GPTQ). With int8
            inputs they move outliers into the weights (SmoothQuant). The report measures errors on them.
    """
    network.need_cell("quantize", net)
    floats = network.float_layers(net)
    steps, skipped = plan(net, Scheme.read("quantize", scheme, group_size), skip)
    for step in steps:
        _check_finite(step)

    with graphs.recompiling(net):
        found = _Calibration({}, {}, {})
        if calibration is not None:
            with free_memory.giving_back(net):
                found = _calibrate(net, steps, calibration)
        for batch in _batches(steps):
            with all_or_nothing() as change:
                for step in batch:
                    _take(step, found, change)
        link_shared_inputs(net)
    for name, reason in skipped.items():
        report.leave_note(floats[name], report.Note(skipped=reason))
    return net
