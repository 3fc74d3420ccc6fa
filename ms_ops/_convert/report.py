"""What quantizing a network cost, layer by layer."""

import dataclasses
from typing import NamedTuple

import numpy as np
from mindspore import Tensor, nn

from ms_ops import reference
from ms_ops._convert import network
from ms_ops._convert.calibration import Inputs
from ms_ops._core.dtypes import TABLE
from ms_ops._core.option import dtype_name
from ms_ops.nn._parameters import StateParameter
from ms_ops.nn._quantized import PARTS, Quantized
from ms_ops.nn._scheme import Arrays, Scheme, slices

# A float matrix is listed if it has this many bytes, or this share of all the network's.
_LARGE_BYTES = 2**14
_LARGE_SHARE = 0.01


class Note(NamedTuple):
    """What `quantize` found out about a layer. It stays on the layer, and goes into checkpoints."""

    error: float | None = None
    measured_on: str | None = None
    skipped: str | None = None


class Layer(NamedTuple):
    """`error` is relative, in the L2 norm: of the "outputs" on calibration rows, or else of the "weights"."""

    name: str
    scheme: str
    error: float | None
    measured_on: str | None
    bytes: int
    float_bytes: int


@dataclasses.dataclass(frozen=True)
class Report:
    """What `quantize` did to a network.

    Attributes:
        layers: The quantized layers, worst first.
        skipped: Why each dense layer that stayed float did.
        float_weights: The bytes of each large weight that is still float, of any kind of cell, largest first.
        share: The share of the float network's bytes that is quantized.
    """

    layers: tuple[Layer, ...]
    skipped: dict[str, str]
    float_weights: dict[str, int]
    share: float

    def __str__(self) -> str:
        names = [*(layer.name for layer in self.layers), *self.skipped, *self.float_weights]
        width = max(map(len, [*names, "layer", "total"]))
        lines = [f"{'layer':{width}}  scheme  {'error':15}  {'KiB':>10}  {'as floats':>10}"]
        for layer in self.layers:
            error = "unknown" if layer.error is None else f"{layer.error:6.2%} {layer.measured_on}"
            sizes = _sizes(layer.bytes, layer.float_bytes)
            lines.append(f"{layer.name:{width}}  {layer.scheme:6}  {error:15}  {sizes}")
        total = _sizes(sum(one.bytes for one in self.layers), sum(one.float_bytes for one in self.layers))
        lines.append(f"{'total':{width}}  {'':23}  {total}  {self.share:.1%} of the float network's bytes")
        lines += [
            f"{name:{width}}  {'float':23}  {_sizes(size)}" for name, size in self.float_weights.items()
        ]
        lines += [f"{name:{width}}  skipped: {reason}" for name, reason in self.skipped.items()]
        return "\n".join(lines)


def _sizes(*counts: int) -> str:
    return "  ".join(f"{count / 1024:10.1f}" for count in counts)


def note_of(layer: nn.Cell) -> Note:
    return Note(*vars(layer).get("_ms_ops_note", ()))


def leave_note(layer: nn.Cell, note: Note) -> None:
    vars(layer)["_ms_ops_note"] = tuple(note)


def measure(weight: np.ndarray, scheme: Scheme, arrays: Arrays, inputs: Inputs | None) -> Note:
    *experts, _, depth = weight.shape
    smooth_scales = arrays.get("smooth_scales", np.ones((*experts, depth), np.float32))
    if inputs is not None and not inputs.rows.any():
        inputs = None
    if inputs:
        seen = inputs.rows * smooth_scales.reshape(-1, depth)[inputs.owners]
        if scheme.quantizes_inputs:
            seen = reference.dynamic_dequant(*reference.dynamic_quant(seen, symmetric=True))

    error = total = 0.0
    for rows in slices(weight.shape):
        got, exact = scheme.decode(arrays, rows, depth), weight[rows].astype(np.float32)
        if inputs:
            own = inputs.owners == (rows[0] if experts else 0)
            got, exact = seen[own] @ got.T, inputs.rows[own] @ exact.T
        else:
            got = got * smooth_scales[rows[:-1]]
        error += np.square(got - exact, dtype=np.float64).sum()
        total += np.square(exact, dtype=np.float64).sum()
    return Note(float(np.sqrt(error / total)) if total else 0.0, "outputs" if inputs else "weights")


def _bytes(tensor: Tensor) -> int:
    return int(tensor.size * tensor.itemsize)


def _float_parameters(net: nn.Cell) -> dict[str, Tensor]:
    """Without the scales of quantized layers, and run-time state."""
    parts = {
        id(layer._params.get(part)) for layer in network.layers(net, Quantized).values() for part in PARTS
    }
    return {
        name: one
        for name, one in (dict(net.parameters_and_names()) | network.unregistered_tensors(net)).items()
        if one.is_floating_point() and id(one) not in parts and not isinstance(one, StateParameter)
    }


def _large(parameters: dict[str, Tensor], total: int) -> dict[str, int]:
    least = min(_LARGE_BYTES, total * _LARGE_SHARE)
    large = {name: _bytes(one) for name, one in parameters.items() if one.ndim > 1 and _bytes(one) >= least}
    return dict(sorted(large.items(), key=lambda item: -item[1]))


def large_float_weights(net: nn.Cell) -> dict[str, str]:
    """What holds each one that is not a dense layer's, largest first."""
    cells, parameters = network.layers(net), _float_parameters(net)
    found = {}
    for name in _large(parameters, sum(map(_bytes, parameters.values()))):
        if (owner := cells.get(name.rpartition(".")[0])) is None:
            found[name] = "in a plain list, tuple or dict, where MindSpore does not register it"
        elif not network.quantized_kind(owner):
            found[name] = f"the weight of a {type(owner).__name__}"
    return found


def report(net: nn.Cell) -> Report:
    """Lists each quantized layer's error and size, worst first, and what stayed float."""
    network.need_cell("report", net)
    rows, counted = [], set()
    for name, layer in network.layers(net, Quantized).items():
        if id(layer.codes) in counted:  # A tied weight takes its memory once.
            rows.append(Layer(name, layer.scheme, *note_of(layer)[:2], 0, 0))
            continue
        counted.add(id(layer.codes))
        size = sum(_bytes(getattr(layer, part)) for part in PARTS if getattr(layer, part) is not None)
        weights = int(np.prod(layer.codes.shape[:-1])) * layer.in_channels
        float_bytes = weights * TABLE[dtype_name(layer._weight_type)].bits // 8
        rows.append(Layer(name, layer.scheme, *note_of(layer)[:2], size, float_bytes))
    floats = network.float_layers(net)
    skipped = {name: note_of(layer).skipped or "quantize has not seen it" for name, layer in floats.items()}
    parameters, quantized = _float_parameters(net), sum(row.float_bytes for row in rows)
    total = quantized + sum(map(_bytes, parameters.values()))
    worst_first = tuple(sorted(rows, key=lambda row: -(row.error or 0)))
    return Report(worst_first, skipped, _large(parameters, total), quantized / total if total else 0.0)
