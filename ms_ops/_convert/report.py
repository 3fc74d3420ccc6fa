"""What quantizing a network cost, layer by layer."""

import dataclasses
from typing import NamedTuple

import numpy as np
from mindspore import nn

from ms_ops import reference
from ms_ops._convert import network
from ms_ops._convert.calibration import Inputs
from ms_ops.nn._quantized import Quantized
from ms_ops.nn._scheme import Arrays, Scheme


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
    """`layers` are the quantized ones, worst first. `skipped` gives the reason for each that stayed float."""

    layers: tuple[Layer, ...]
    skipped: dict[str, str]

    def __str__(self) -> str:
        names = [layer.name for layer in self.layers] + list(self.skipped)
        width = max(map(len, [*names, "layer", "total"]))
        lines = [f"{'layer':{width}}  scheme  {'error':15}  {'KiB':>10}  {'as floats':>10}"]
        for layer in self.layers:
            error = "unknown" if layer.error is None else f"{layer.error:6.2%} {layer.measured_on}"
            sizes = _sizes(layer.bytes, layer.float_bytes)
            lines.append(f"{layer.name:{width}}  {layer.scheme:6}  {error:15}  {sizes}")
        total = _sizes(sum(one.bytes for one in self.layers), sum(one.float_bytes for one in self.layers))
        lines.append(f"{'total':{width}}  {'':23}  {total}")
        lines += [f"{name:{width}}  skipped: {reason}" for name, reason in self.skipped.items()]
        return "\n".join(lines)


def _sizes(*counts: int) -> str:
    return "  ".join(f"{count / 1024:10.1f}" for count in counts)


def note_of(layer: nn.Cell) -> Note:
    return Note(*vars(layer).get("_ms_ops_note", ()))


def leave_note(layer: nn.Cell, note: Note) -> None:
    vars(layer)["_ms_ops_note"] = tuple(note)


def measure(weight: np.ndarray, scheme: Scheme, arrays: Arrays, inputs: Inputs | None) -> Note:
    rounded = scheme.decode(arrays, weight.shape[-1]).reshape(-1, *weight.shape[-2:])
    weight = weight.reshape(rounded.shape)
    smooth_scales = arrays.get("smooth_scales", np.ones(weight.shape[::2], np.float32)).reshape(
        weight.shape[::2]
    )
    if inputs is None or not inputs.rows.any():
        return Note(_relative_error(rounded * smooth_scales[:, None, :], weight), "weights")

    seen = inputs.rows * smooth_scales[inputs.owners]
    if scheme.quantizes_inputs:
        seen = reference.dynamic_dequant(*reference.dynamic_quant(seen, symmetric=True))
    experts = np.unique(inputs.owners)
    got = np.concatenate([seen[inputs.owners == e] @ rounded[e].T for e in experts])
    exact = np.concatenate([inputs.rows[inputs.owners == e] @ weight[e].T for e in experts])
    return Note(_relative_error(got, exact), "outputs")


def _relative_error(got: np.ndarray, exact: np.ndarray) -> float:
    peak = np.abs(exact).max()
    return float(np.linalg.norm((got - exact) / peak) / np.linalg.norm(exact / peak)) if peak else 0.0


def report(net: nn.Cell) -> Report:
    """Lists each quantized layer's error and size, worst first, and why the others stayed float."""
    network.need_cell("report", net)
    rows = []
    for name, layer in network.layers(net, Quantized).items():
        held = (layer.codes, layer.scale, layer.offset, layer.smooth_scales)
        size = sum(part.size * part.itemsize for part in held if part is not None)
        rows.append(Layer(name, layer.scheme, *note_of(layer)[:2], size, layer._float_bytes))
    floats = network.layers(net, network.FLOAT_LAYERS)
    skipped = {name: note_of(layer).skipped or "quantize has not seen it" for name, layer in floats.items()}
    return Report(tuple(sorted(rows, key=lambda row: -(row.error or 0))), skipped)
