"""Measures how each layer's input channels correlate, for one block of the network at a time.

A correlation matrix is about as large as its weight, so the batches run once more for each block. Such a
run stops after its block, and the blocks before it return the output that was kept from the last of them.
That is wrong for a network that does something between its blocks. Each channel's energy is known from the
first, full run, and shows when it is: the run is then repeated without the shortcut.
"""

import contextlib
import functools
import itertools
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
from mindspore import Tensor, nn

from ms_ops._convert import network
from ms_ops._convert.calibration import Inputs, rows_by_expert
from ms_ops._convert.probe import Batch, Stop, probing

Matrix = tuple[str, int]  # A layer's name, and one of its experts. A dense layer has the expert 0.
_Kept = Mapping[str, Mapping[int, Any]]  # What each finished block returns, by batch.

# A block whose correlations would take more is measured in several runs.
_MOST_BYTES = 2**29


class _Stage(NamedTuple):
    block: str | None
    matrices: list[Matrix]


def _blocks(net: nn.Cell) -> dict[str, str]:
    """For each cell in a block, that block: the outermost cell that stands in a list with its like."""
    found: dict[str, str] = {}
    for name, cell in network.layers(net, (nn.CellList, nn.SequentialCell)).items():
        kinds = Counter(type(one) for one in cell._cells.values())
        for key, one in cell._cells.items():
            block = network.join(name, key)
            if kinds[type(one)] > 1 and not isinstance(one, nn.CellList | nn.CellDict) and block not in found:
                found |= {below: block for below, held in network.walk(one, block) if held is not one}
    return found


def _stages(net: nn.Cell, seen: Mapping[str, Inputs]) -> list[_Stage]:
    blocks, held = _blocks(net), 0
    by_block: dict[str | None, list[str]] = {}
    for name in sorted(seen, key=lambda name: seen[name].first_call):
        by_block.setdefault(blocks.get(name), []).append(name)
    stages: list[_Stage] = []
    for name in itertools.chain(*by_block.values()):
        inputs = seen[name]
        for expert in np.flatnonzero(inputs.energy.any(-1)).tolist():
            size = 4 * inputs.energy.shape[-1] ** 2
            if not stages or stages[-1].block != blocks.get(name) or held + size > _MOST_BYTES:
                stages.append(_Stage(blocks.get(name), []))
                held = 0
            stages[-1].matrices.append((name, expert))
            held += size
    return stages


def _shapes(value: Any) -> Any:
    if isinstance(value, tuple | list):
        return tuple(map(_shapes, value))
    return value.shape if isinstance(value, Tensor) else type(value)


class _Run:
    """One stage's pass over the batches."""

    def __init__(self, stage: _Stage, seen: Mapping[str, Inputs]) -> None:
        self.energy = {(name, expert): seen[name].energy[expert] for name, expert in stage.matrices}
        self.correlations = {key: np.zeros(2 * one.shape, np.float32) for key, one in self.energy.items()}
        self.outputs: dict[int, Any] = {}  # The block's, by batch.
        self._block, self._seen = stage.block, {name: seen[name] for name, _ in stage.matrices}
        self._batch = self._calls_left = 0

    def over(self, net: nn.Cell, batches: list[Batch], kept: _Kept) -> "_Run":
        cells = dict(network.walk(net))
        with probing(net) as probe:
            for name in self._seen:
                probe.watch(cells[name], functools.partial(self._record, name))
            for name, outputs in kept.items():
                probe.intercept(cells[name], functools.partial(self._skip, outputs))
            if self._block is not None:
                probe.intercept(cells[self._block], self._keep_output)
            for self._batch, batch in enumerate(batches):
                self._calls_left = sum(inputs.calls[self._batch] for inputs in self._seen.values())
                probe.run(batch)
        return self

    def saw_the_same_inputs(self) -> bool:
        return all(
            np.allclose(self.correlations[key].diagonal(), energy > 0, atol=5e-3)
            for key, energy in self.energy.items()
        )

    def _record(self, name: str, x: Tensor, group_index: Tensor | None = None) -> None:
        for expert, rows in enumerate(rows_by_expert(x, group_index)):
            if (name, expert) in self.energy and len(rows):
                norms = np.sqrt(self.energy[name, expert]).astype(np.float32)
                with np.errstate(all="ignore"):  # A wrong shortcut may bring any values.
                    rows = rows / np.where(norms > 0, norms, np.float32(1))
                    self.correlations[name, expert] += rows.T @ rows
        self._calls_left -= 1
        if self._block is None and not self._calls_left:
            raise Stop

    def _skip(
        self, outputs: Mapping[int, Any], construct: Callable, /, *arguments: Any, **keywords: Any
    ) -> Any:
        return outputs[self._batch] if self._batch in outputs else construct(*arguments, **keywords)

    def _keep_output(self, construct: Callable, /, *arguments: Any, **keywords: Any) -> Any:
        self.outputs[self._batch] = construct(*arguments, **keywords)
        if not self._calls_left:
            raise Stop
        return self.outputs[self._batch]


def _measured(
    net: nn.Cell, batches: list[Batch], stage: _Stage, seen: Mapping[str, Inputs], kept: _Kept
) -> _Run:
    if kept:
        with contextlib.suppress(Exception):  # If the shortcut is not the cause, it comes again below.
            if (run := _Run(stage, seen).over(net, batches, kept)).saw_the_same_inputs():
                return run
            del run
    return _Run(stage, seen).over(net, batches, {})


def _normalized(products: np.ndarray) -> np.ndarray:
    """The diagonal is 1 or 0 already, unless the network answers differently each time."""
    norms = np.sqrt(np.maximum(products.diagonal(), np.finfo(np.float32).tiny))
    products /= norms
    products /= norms[:, None]
    return products


def correlations(
    net: nn.Cell, batches: list[Batch], seen: Mapping[str, Inputs]
) -> Iterator[tuple[Matrix, np.ndarray]]:
    """Each matrix of these layers that got any input, with its inputs' uncentred correlations, `[K, K]`."""
    kept: dict[str, dict[int, Any]] = {}
    latest: dict[Any, dict[int, Any]] = {}  # The blocks of one list and shape share the last one's outputs.
    for block, stages in itertools.groupby(_stages(net, seen), lambda stage: stage.block):
        for stage in stages:
            run = _measured(net, batches, stage, seen, kept)
            yield from ((key, _normalized(run.correlations.pop(key))) for key in stage.matrices)
        if block is not None:
            shapes = _shapes(list(run.outputs.values()))
            kept[block] = latest.setdefault((block.rpartition(".")[0], shapes), {})
            kept[block].update(run.outputs)
