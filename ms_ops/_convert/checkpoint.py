"""Saves a quantized network, and loads it into a float one. docs/checkpoints.md has the format."""

import os
import warnings
from pathlib import Path

import numpy as np
from mindspore import Tensor, nn

from ms_ops._convert import network, report
from ms_ops._convert.file_format import Description, Entry, describe
from ms_ops._convert.fill import Conversion, fill, first_few, need_fresh, transient_buffers
from ms_ops._convert.tensor_file import Stored, TensorFile, stored_spec, write_atomically
from ms_ops._core import option
from ms_ops._core.dtypes import FLOATS
from ms_ops._core.shape import Shape, Spec
from ms_ops._runtime.tensors import from_stored, to_stored
from ms_ops.nn._parameters import FixedTypeParameter, StateParameter
from ms_ops.nn._quantized import Quantized
from ms_ops.nn._scheme_mark import SchemeMark


def save(net: nn.Cell, path: str | os.PathLike[str]) -> None:
    """Writes the network's parameters and buffers, with each layer's scheme, to a safetensors file.

    Run-time state is left out. The file appears whole or not at all: an earlier one stays until then.
    """
    network.need_cell("save", net)
    quantized = network.layers(net, Quantized)
    description = Description(
        {
            name: Entry(one._scheme, (*one.codes.shape[:-1], one.in_channels))
            for name, one in quantized.items()
        },
        {name: report.note_of(one) for name, one in (quantized | network.float_layers(net)).items()},
    )
    transient = transient_buffers(net)
    tensors = {
        name: tensor
        for name, tensor in (network.tensors(net) | network.unregistered_tensors(net)).items()
        if name not in transient and not isinstance(tensor, StateParameter | SchemeMark)
    }
    specs = {name: stored_spec(tensor) for name, tensor in tensors.items()}
    arrays = ((name, to_stored(tensor).view(specs[name].dtype)) for name, tensor in tensors.items())
    write_atomically(Path(path), specs, arrays, description.metadata)


def _layer_mismatch(layer: nn.Cell | None, obstacle: str | None, name: str, shape: Shape) -> str | None:
    if layer is None:
        return f"the network has no dense layer {name!r}"
    if obstacle:
        return f"layer {name!r} must stay float, as {obstacle}"
    if shape != (held := tuple(network.weight_of(layer).shape)):
        return f"the weight of layer {name!r} is {list(shape)} in the file, and {list(held)} in the network"
    return None


def _tie_mismatch(tied: dict[str, nn.Cell], layers: dict[str, Entry]) -> str | None:
    first, *others = tied
    differing = (name for name in others if layers.get(name) != layers.get(first))
    return next((f"{first!r} and {name!r} share a weight in the network alone" for name in differing), None)


def _mismatches(needed: dict[str, Spec], stored: dict[str, Stored], widened: set[str]) -> list[str]:
    found = [f"the file lacks {name}" for name in needed if name not in stored]
    found += [f"the network lacks {name}" for name in stored if name not in needed]
    for name, (dtype, shape) in needed.items():
        if (one := stored.get(name)) and ("float32" if name in widened else one.dtype, one.shape) != (
            dtype,
            shape,
        ):
            came = f"{one.dtype} {list(one.shape)}"
            found.append(f"{name} is {came} in the file, and {dtype} {list(shape)} in the network")
    return found


def _refuse(path: Path, problems: list[str]) -> None:
    if problems:
        raise ValueError(f"{path} does not match the network: {first_few(problems)}")


def _tensors_to_fill(net: nn.Cell, stored: dict[str, Stored]) -> dict[str, Tensor]:
    """Also takes out of `stored` the run-time state that files from the first release hold."""
    unregistered, transient = network.unregistered_tensors(net), transient_buffers(net)
    tensors, missing = {}, []
    for name, tensor in (network.tensors(net) | unregistered).items():
        fits = name in stored and stored[name].shape == tensor.shape
        if isinstance(tensor, StateParameter) or (name in transient and not fits):
            stored.pop(name, None)
        elif name in unregistered and name not in stored:
            missing.append(name)
        else:
            tensors[name] = tensor
    if missing:  # The first release did not save them, and its files must still open.
        warnings.warn(f"load: the file lacks {', '.join(missing)}, which keep their values", stacklevel=4)
    return tensors


def _read(
    net: nn.Cell, path: Path
) -> tuple[list[tuple[Tensor, Tensor]], list[Conversion], dict[str, report.Note]]:
    file = TensorFile(path)
    (layers, notes, version), stored = describe(file), dict(file.tensors)
    floats, obstacles = network.float_layers(net), network.obstacles(net)
    problems = (
        _layer_mismatch(floats.get(name), obstacles.get(name), name, layers[name].shape) for name in layers
    )
    tied = {next(iter(group)): group for group in network.by_weight(net)}
    _refuse(path, list(filter(None, [*problems, *(_tie_mismatch(one, layers) for one in tied.values())])))
    weights = {network.join(name, network.weight_name(floats[name])) for name in layers}
    tensors = {name: one for name, one in _tensors_to_fill(net, stored).items() if name not in weights}

    layouts = {}
    for name in filter(tied.__contains__, layers):  # Tied layers have their codes under the first one's name.
        scale = stored.get(network.join(name, "scale"))
        layouts[name] = layers[name].layout(scale.dtype if scale and version > 1 else "float32")
    parts = {network.join(name, part): spec for name in layouts for part, spec in layouts[name].items()}
    # The first release let `net.to(dtype)` narrow what must be float32.
    fixed = parts | {
        name: stored_spec(one) for name, one in tensors.items() if isinstance(one, FixedTypeParameter)
    }
    widened = {
        name
        for name in fixed.keys() & stored
        if fixed[name].dtype == "float32" and stored[name].dtype in FLOATS
    }
    _refuse(
        path, _mismatches(parts | {name: stored_spec(one) for name, one in tensors.items()}, stored, widened)
    )

    def read(name: str) -> np.ndarray:
        return stored[name].read().astype(np.float32, copy=False) if name in widened else stored[name].read()

    values = [(one, from_stored(read(name), option.dtype_name(one.dtype))) for name, one in tensors.items()]
    conversions = [
        Conversion(
            list(tied[name].values()),
            layers[name].scheme,
            {part: read(network.join(name, part)) for part in layout},
        )
        for name, layout in layouts.items()
    ]
    return values, conversions, notes


def load(net: nn.Cell, path: str | os.PathLike[str]) -> nn.Cell:
    """Makes a freshly built float network into the one that `save` wrote, in place, and returns it.

    An error or an interrupt never leaves the network half filled.
    """
    need_fresh("load", net)
    if not Path(path).is_file():
        hint = "; load_pretrained reads a folder" if Path(path).is_dir() else ""
        raise FileNotFoundError(f"load: {path} is not a file{hint}")
    try:
        contents = _read(net, Path(path))
    except ValueError as error:
        raise ValueError(f"load: {error}") from error
    fill(net, *contents)
    return net
