"""Watches what reaches each layer while the float network runs, and derives SmoothQuant's factors from it."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import mindspore as ms
import numpy as np
from mindspore import Parameter, Tensor, nn, ops

from ms_ops._convert import network

# SmoothQuant's alpha: the share of an outlier that moves into the weight. Its authors' default.
_ALPHA = 0.5
# The rows kept to measure each layer's error: enough to rank layers, and small beside their weights.
_ROWS_PER_BATCH = 32
_SAMPLED_BATCHES = 4


class Inputs(NamedTuple):
    """What reached a layer. A dense layer counts as one expert."""

    peak: np.ndarray  # [experts, K]: each channel's largest magnitude
    rows: np.ndarray  # [samples, K]
    owners: np.ndarray  # [samples]: each row's expert


class _Observer(nn.Cell):
    """Runs a layer, and records its inputs in parameters: unlike a hook, that works in a compiled graph."""

    def __init__(self, layer: nn.Cell, number: int) -> None:
        super().__init__(auto_prefix=False)
        self.layer = layer
        self.depth = layer.weight.shape[-1]
        self.experts = layer.weight.shape[0] if layer.weight.ndim == 3 else 1
        for name, shape in (
            ("peak", (self.experts, self.depth)),
            ("rows", (_ROWS_PER_BATCH, self.depth)),
            ("owners", (_ROWS_PER_BATCH,)),
        ):
            blank = Tensor(np.zeros(shape, np.float32))
            setattr(self, name, Parameter(blank, f"ms_ops_observer_{number}.{name}", requires_grad=False))

    def construct(self, x: Tensor, *routing: Tensor) -> Tensor:
        if ops.size(x) > 0:
            owners = routing[0] if routing else ops.zeros((1,), ms.int32)
            self._record(x.astype(ms.float32).reshape(ops.shape(owners)[0], -1, self.depth), owners)
        return self.layer(x, *routing)

    def _record(self, blocks: Tensor, owners: Tensor) -> None:
        peak = ops.unsorted_segment_max(blocks.abs().amax(1), owners, self.experts)
        ops.assign(self.peak, ops.maximum(self.peak, peak))
        count, length, _ = ops.shape(blocks)
        picks = (2 * ops.arange(_ROWS_PER_BATCH) + 1) * (count * length) // (2 * _ROWS_PER_BATCH)
        ops.assign(self.rows, ops.gather(blocks.reshape(-1, self.depth), picks, 0))
        ops.assign(self.owners, ops.gather(owners, picks // length, 0).astype(ms.float32))


def _arguments(batch: Any, number: int) -> tuple[Any, ...]:
    if not isinstance(batch, Tensor | tuple | list):
        raise TypeError(
            f"quantize: calibration batch {number} is of type {type(batch).__name__}; "
            "it must be a mindspore.Tensor, or a tuple of the network's arguments"
        )
    return (batch,) if isinstance(batch, Tensor) else tuple(batch)


def observe(net: nn.Cell, layers: Mapping[str, nn.Cell], batches: Iterable[Any]) -> dict[str, Inputs]:
    """Runs the batches in evaluation mode, and leaves the network's layers as they were, also on an error."""
    if isinstance(batches, Tensor) or not isinstance(batches, Iterable):
        raise TypeError(
            f"quantize: calibration is of type {type(batches).__name__}; it must be a list of batches"
        )
    observers = {name: _Observer(layer, number) for number, (name, layer) in enumerate(layers.items())}
    samples: dict[str, list[tuple[np.ndarray, np.ndarray]]] = {name: [] for name in layers}
    modes = [(cell, cell.training, cell.phase) for cell in network.layers(net, nn.Cell).values()]
    watched = network.replace(net, {id(observer.layer): observer for observer in observers.values()})
    ran = 0
    try:
        watched.set_train(False)
        for ran, batch in enumerate(batches, 1):
            watched(*_arguments(batch, ran))
            for name, observer in observers.items() if ran <= _SAMPLED_BATCHES else ():
                samples[name].append(
                    (np.array(observer.rows.asnumpy()), observer.owners.asnumpy().astype(int))
                )
    finally:
        network.replace(watched, {id(observer): observer.layer for observer in observers.values()})
        for observer in observers.values():
            del observer.layer  # The compiler keeps the observer alive: let the float weight go.
        for cell, training, phase in modes:
            cell.set_train(training).phase = phase
    if not ran:
        raise ValueError("quantize: calibration holds no batch; it must hold at least one")

    seen = {}
    for name, observer in observers.items():
        rows, owners = zip(*samples[name], strict=True)
        seen[name] = Inputs(np.array(observer.peak.asnumpy()), np.concatenate(rows), np.concatenate(owners))
        if not (np.isfinite(seen[name].peak).all() and np.isfinite(seen[name].rows).all()):
            raise ValueError(
                f"quantize: calibration fed NaN or Inf to layer {name!r}; it must give finite values"
            )
    return seen


def smoothing(weight: np.ndarray, inputs: Inputs) -> np.ndarray:
    """What to divide each input channel by, `[..., K]`. A channel that saw nothing gets a typical factor."""
    weight_peak = np.abs(weight).max(-2).reshape(inputs.peak.shape)
    factors = np.ones_like(inputs.peak)
    for expert, (seen, held) in enumerate(zip(inputs.peak, weight_peak, strict=True)):
        live = (seen > 0) & (held > 0)
        if live.any():
            # The floors keep a channel that happened to be quiet from becoming the next outlier.
            seen, held = np.maximum(seen, seen.max() * 1e-4), np.maximum(held, held.max() * 1e-4)
            balanced = seen**_ALPHA / held ** (1 - _ALPHA)
            factors[expert] = np.where(inputs.peak[expert] > 0, balanced, np.median(balanced[live]))
    return factors.reshape(*weight.shape[:-2], -1)
