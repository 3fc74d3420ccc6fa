"""Watches what reaches each layer while the float network runs, and derives smoothing factors from it."""

import contextlib
import functools
import os
from collections.abc import Iterable, Mapping
from typing import Any

import mindspore as ms
import numpy as np
from mindspore import Tensor, nn

from ms_ops._convert import graphs, network
from ms_ops._core.option import dtype_name
from ms_ops._runtime.tensors import from_stored, to_stored
from ms_ops.nn._quantized import Quantized
from ms_ops.nn._scheme import slices

# The rows kept to measure each layer's error: enough to rank layers, and small beside their weights.
_ROWS_PER_CALL = 32
_SAMPLED_ROWS = 128


def _energy(rows: np.ndarray) -> np.ndarray:
    """In float64, where no float32's square overflows."""
    return np.einsum("ij,ij->j", rows, rows, dtype=np.float64)


class Inputs:
    """What reached a layer. A dense layer counts as one expert."""

    def __init__(self, weight_shape: tuple[int, ...]) -> None:
        *experts, _, depth = weight_shape
        self.energy = np.zeros((*(experts or [1]), depth))  # Each channel's sum of squares.
        self.rows = np.zeros((0, depth), np.float32)  # A sample.
        self.owners = np.zeros(0, int)  # The expert of each of those rows.

    def record(self, x: Tensor, group_index: Tensor | None = None) -> None:
        rows = to_stored(x).astype(np.float32, copy=False).reshape(-1, self.energy.shape[-1])
        ends = [len(rows)] if group_index is None else group_index.asnumpy()
        for energy, own in zip(self.energy, np.split(rows, ends[:-1]), strict=True):
            energy += _energy(own)
        if count := min(len(rows), _ROWS_PER_CALL, _SAMPLED_ROWS - len(self.rows)):
            picks = (2 * np.arange(count) + 1) * len(rows) // (2 * count)
            self.rows = np.concatenate([self.rows, rows[picks]])
            self.owners = np.concatenate([self.owners, np.searchsorted(ends, picks, side="right")])


def _watch(layer: nn.Cell, inputs: Inputs, undo: contextlib.ExitStack) -> None:
    """Only the object's `construct` changes, so the network finds the same layer however it looks."""
    construct = layer.construct

    @functools.wraps(construct)
    def recording(*arguments: Any, **keywords: Any) -> Any:
        result = construct(*arguments, **keywords)
        inputs.record(*arguments, **keywords)
        return result

    undo.callback(vars(layer).pop, "construct", None)
    vars(layer)["construct"] = recording


def _run_eagerly(undo: contextlib.ExitStack) -> None:
    undo.callback(ms.set_context, mode=ms.get_context("mode"))
    ms.set_context(mode=ms.PYNATIVE_MODE)
    undo.callback(os.environ.update, {"MS_JIT": os.environ["MS_JIT"]} if "MS_JIT" in os.environ else {})
    undo.callback(os.environ.pop, "MS_JIT", None)
    os.environ["MS_JIT"] = "0"  # For `ms.jit` functions.


def _keep_state(net: nn.Cell, undo: contextlib.ExitStack) -> None:
    """Arranges to restore each cell's mode, and the tensors that a call may write, such as a KV cache."""
    unchanging: set[int] = set()
    for cell in network.layers(net).values():
        undo.callback(_restore_cell, cell, cell.training, cell.phase, dict(cell._buffers))
        if network.quantized_kind(cell) or isinstance(cell, Quantized):
            unchanging.update(map(id, cell._params.values()))  # Large, and not worth a copy.
    for tensor in (network.tensors(net) | network.unregistered_tensors(net)).values():
        if id(tensor) not in unchanging:
            undo.callback(_restore_values, tensor, to_stored(tensor))


def _restore_cell(cell: nn.Cell, training: bool, phase: str, buffers: dict[str, Tensor]) -> None:
    cell.add_flags(training=training).phase = phase
    cell._buffers.clear()
    cell._buffers.update(buffers)


def _restore_values(tensor: Tensor, values: np.ndarray) -> None:
    if to_stored(tensor).tobytes() != values.tobytes():
        tensor.assign_value(from_stored(values, dtype_name(tensor.dtype)))


def _run(net: nn.Cell, batch: Any, number: int) -> None:
    if isinstance(batch, Mapping):
        net(**{key: Tensor(one) if isinstance(one, np.ndarray) else one for key, one in batch.items()})
    elif isinstance(batch, Tensor | tuple | list):
        net(*([batch] if isinstance(batch, Tensor) else batch))
    else:
        raise TypeError(
            f"quantize: calibration batch {number} is of type {type(batch).__name__}; "
            "it must be a mindspore.Tensor, or a tuple or dict of the network's arguments"
        )


def observe(net: nn.Cell, layers: Mapping[str, nn.Cell], batches: Iterable[Any]) -> dict[str, Inputs]:
    """Runs the batches eagerly in evaluation mode, and leaves the network as it was, also on an error."""
    if isinstance(batches, Tensor | Mapping) or not isinstance(batches, Iterable):
        raise TypeError(
            f"quantize: calibration is of type {type(batches).__name__}; it must be a list of batches"
        )
    seen = {name: Inputs(layer.weight.shape) for name, layer in layers.items()}
    number = 0
    with graphs.recompiling(net), contextlib.ExitStack() as undo:
        _run_eagerly(undo)
        _keep_state(net, undo)
        for name, layer in layers.items():
            _watch(layer, seen[name], undo)
        net.set_train(False)
        for number, batch in enumerate(batches, 1):
            _run(net, batch, number)
            for name, inputs in seen.items():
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
