"""Watches what reaches each layer while the float network runs, and derives smoothing factors from it."""

import itertools
import math
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from mindspore import Tensor, nn
from tqdm import tqdm  # type: ignore[import-untyped]

from ms_ops._convert import network
from ms_ops._convert.probe import Batch, probing
from ms_ops._runtime.tensors import to_stored
from ms_ops.nn._scheme import slices

# The rows kept to measure each layer's error: enough to rank layers, and small beside their weights.
_ROWS_PER_CALL = 32
_SAMPLED_ROWS = 128


def _energy(rows: np.ndarray) -> np.ndarray:
    """In float64, where no float32's square overflows."""
    return np.einsum("ij,ij->j", rows, rows, dtype=np.float64)


def rows_by_expert(x: Tensor, group_index: Tensor | None) -> list[np.ndarray]:
    rows = to_stored(x).astype(np.float32, copy=False).reshape(-1, x.shape[-1])
    return [rows] if group_index is None else np.split(rows, group_index.asnumpy()[:-1])


class Inputs:
    """What reached a layer. A dense layer counts as one expert."""

    _clock = itertools.count()

    def __init__(self, weight_shape: tuple[int, ...]) -> None:
        *experts, _, depth = weight_shape
        self.energy = np.zeros((*(experts or [1]), depth))  # Each channel's sum of squares.
        self.rows = np.zeros((0, depth), np.float32)  # A sample.
        self.owners = np.zeros(0, int)  # The expert of each of those rows.
        self.counts = np.zeros(len(self.energy), int)  # The rows that each expert got.
        self.calls: Counter[int] = Counter()  # By batch.
        self.first_call = math.inf  # Puts the layers in the order in which they run.
        self.batch = 0  # The one that is running.

    def record(self, x: Tensor, group_index: Tensor | None = None) -> None:
        self.calls[self.batch] += 1
        self.first_call = min(self.first_call, next(self._clock))
        parts = rows_by_expert(x, group_index)
        self.energy += [_energy(rows) for rows in parts]
        self.counts += [len(rows) for rows in parts]
        ends = np.cumsum([len(rows) for rows in parts])
        if count := min(ends[-1], _ROWS_PER_CALL, _SAMPLED_ROWS - len(self.rows)):
            picks = (2 * np.arange(count) + 1) * ends[-1] // (2 * count)
            self.rows = np.concatenate([self.rows, np.concatenate(parts)[picks]])
            self.owners = np.concatenate([self.owners, np.searchsorted(ends, picks, side="right")])


def progress(steps: Iterable[Any], label: str, unit: str, total: int | None = None) -> Iterable[Any]:
    """A bar on a terminal, once the work has taken a second."""
    return tqdm(steps, label, total, unit=unit, delay=1, leave=False, disable=None)


def _read_batch(batch: Any, number: int) -> Batch:
    if isinstance(batch, Mapping):
        return (), {key: Tensor(one) if isinstance(one, np.ndarray) else one for key, one in batch.items()}
    if isinstance(batch, Tensor | tuple | list):
        return ((batch,) if isinstance(batch, Tensor) else tuple(batch)), {}
    raise TypeError(
        f"quantize: calibration batch {number} is of type {type(batch).__name__}; "
        "it must be a mindspore.Tensor, or a tuple or dict of the network's arguments"
    )


def observe(
    net: nn.Cell, layers: Mapping[str, nn.Cell], batches: Iterable[Any], kept: list[Batch] | None
) -> dict[str, Inputs]:
    """Runs the batches, and leaves the network as it was, also on an error. It adds them to `kept`."""
    if isinstance(batches, Tensor | Mapping) or not isinstance(batches, Iterable):
        raise TypeError(
            f"quantize: calibration is of type {type(batches).__name__}; it must be a list of batches"
        )
    seen = {name: Inputs(network.weight_of(layer).shape) for name, layer in layers.items()}
    number = 0
    with probing(net) as probe:
        for name, layer in layers.items():
            probe.watch(layer, seen[name].record)
        for number, given in enumerate(progress(batches, "calibrating", "batch"), 1):
            batch = _read_batch(given, number)
            probe.run(batch)
            if kept is not None:
                kept.append(batch)
            for name, inputs in seen.items():
                inputs.batch += 1
                if not np.isfinite(inputs.energy).all():
                    raise ValueError(
                        f"quantize: calibration batch {number} fed NaN or Inf to layer {name!r}; "
                        "it must give finite values"
                    )
    if not number:
        raise ValueError("quantize: calibration holds no batch; it must hold at least one")
    return seen


def weight_energy(weight: np.ndarray) -> np.ndarray:
    """Each input channel's sum of squares, `[..., K]`."""
    energy = np.zeros((*weight.shape[:-2], weight.shape[-1]))
    for rows in slices(weight.shape):
        energy[rows[:-1]] += _energy(weight[rows].astype(np.float32))
    return energy


def balanced_factors(seen: np.ndarray, held: np.ndarray) -> np.ndarray:
    """What to divide each input channel by, from the energies of its inputs and its weights.

    SmoothQuant balances a channel's largest input and weight. Balancing their energies loses less, since a
    few tokens do not then decide for all. A channel that saw nothing gets a typical factor.
    """
    live = (seen > 0) & (held > 0)
    if not live.any():
        return np.ones(seen.shape, np.float32)
    # The floors keep a channel that happened to be quiet from becoming the next outlier.
    balanced = (np.maximum(seen, seen.max() * 1e-8) / np.maximum(held, held.max() * 1e-8)) ** 0.25
    return np.where(seen > 0, balanced / np.median(balanced[live]), 1).astype(np.float32)


def smoothing(weight: np.ndarray, inputs: Inputs) -> np.ndarray:
    """Those factors for each expert, `[..., K]`."""
    held = weight_energy(weight)
    factors = list(map(balanced_factors, inputs.energy, held.reshape(inputs.energy.shape)))
    return np.reshape(factors, held.shape)
