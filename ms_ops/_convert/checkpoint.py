"""Saves a quantized network, and loads it into a float one. docs/checkpoints.md has the format."""

import json
import os
import secrets
from pathlib import Path
from typing import Any

import safetensors.numpy
from mindspore import Parameter, Tensor, nn

from ms_ops._convert import network, report
from ms_ops._core import option
from ms_ops._core.dtypes import NUMPY_TYPES
from ms_ops._core.shape import Spec
from ms_ops._runtime.tensors import OPAQUE_TYPES, from_stored, to_stored
from ms_ops.nn._quantized import Quantized
from ms_ops.nn._scheme import Arrays, Scheme

FORMAT = "ms_ops"
VERSION = 1


def _tensors(net: nn.Cell) -> dict[str, Tensor]:
    return dict(net.parameters_and_names()) | dict(net.named_buffers())


def _stored_spec(tensor: Tensor) -> Spec:
    name = option.dtype_name(tensor.dtype)
    return Spec("uint8" if name in OPAQUE_TYPES else name, tuple(tensor.shape))


def save(net: nn.Cell, path: str | os.PathLike[str]) -> None:
    """Writes every parameter and buffer of the network, with each layer's scheme, to a safetensors file.

    The file appears whole or not at all: an earlier one stays until the new one is complete.
    """
    network.need_cell("save", net)
    layers = {
        name: {"scheme": layer.scheme, "group_size": layer.group_size, "shape": _weight_shape(layer)}
        for name, layer in network.layers(net, Quantized).items()
    }
    noted = network.layers(net, (Quantized, *network.FLOAT_LAYERS))
    notes = {name: report.note_of(layer)._asdict() for name, layer in noted.items()}
    metadata = {
        "format": FORMAT,
        "version": str(VERSION),
        "layers": json.dumps(layers),
        "notes": json.dumps(notes),
    }
    arrays = {}
    for name, tensor in _tensors(net).items():
        stored = _stored_spec(tensor).dtype
        arrays[name] = to_stored(tensor).view(NUMPY_TYPES.get(stored, stored))
    _write_atomically(Path(path).resolve(), arrays, metadata)


def _weight_shape(layer: Quantized) -> list[int]:
    return [*layer.codes.shape[:-1], layer.in_channels]


def _write_atomically(path: Path, arrays: Arrays, metadata: dict[str, str]) -> None:
    if path.is_dir():
        raise IsADirectoryError(f"save: {path} is a folder; it must be a file")
    if not path.parent.is_dir():
        raise FileNotFoundError(f"save: the folder {path.parent} does not exist")
    partial = path.with_name(f".{path.name[:100]}.{secrets.token_hex(4)}.partial")
    try:
        partial.touch(exist_ok=False)
        mode = (path if path.exists() else partial).stat().st_mode
        safetensors.numpy.save_file(arrays, partial, metadata)
        with partial.open("rb") as written:
            os.fsync(written.fileno())
        partial.chmod(mode)
        partial.replace(path)
    except safetensors.SafetensorError as error:
        raise OSError(f"save: cannot write {path}: {error}") from error
    finally:
        partial.unlink(missing_ok=True)


def _read(path: Path) -> tuple[dict[str, Any], dict[str, report.Note], Arrays]:
    if not path.is_file():
        raise FileNotFoundError(f"load: {path} is not a file")
    try:
        with safetensors.safe_open(path, "numpy") as file:
            metadata = file.metadata() or {}
            _check_version(path, metadata)
            arrays = {name: file.get_tensor(name) for name in file.keys()}
    except safetensors.SafetensorError as error:
        raise ValueError(f"load: {path} is truncated, or is not a safetensors file: {error}") from error
    try:
        layers = {
            name: (Scheme.read("load", layer["scheme"], layer["group_size"]), list(layer["shape"]))
            for name, layer in json.loads(metadata["layers"]).items()
        }
        notes = {name: report.Note(**note) for name, note in json.loads(metadata["notes"]).items()}
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise ValueError(f"load: the metadata of {path} is damaged: {error!r}") from error
    return layers, notes, arrays


def _check_version(path: Path, metadata: dict[str, str]) -> None:
    version = metadata.get("version", "")
    if metadata.get("format") != FORMAT or not version.isdecimal():
        raise ValueError(f"load: {path} was not written by ms_ops.save: its metadata names no ms_ops format")
    if int(version) > VERSION:
        raise ValueError(
            f"load: {path} has format version {version}, newer than the {VERSION} that this ms_ops reads; "
            "upgrade ms_ops"
        )


def _mismatches(needed: dict[str, Spec], arrays: Arrays) -> list[str]:
    found = [f"the file lacks {name}" for name in needed if name not in arrays]
    found += [f"the network lacks {name}" for name in arrays if name not in needed]
    for name, (dtype, shape) in needed.items():
        if name in arrays and (arrays[name].dtype.name, arrays[name].shape) != (dtype, shape):
            came = f"{arrays[name].dtype.name} {list(arrays[name].shape)}"
            found.append(f"{name} is {came} in the file, and {dtype} {list(shape)} in the network")
    return found


@network.releasing_memory
def load(net: nn.Cell, path: str | os.PathLike[str]) -> nn.Cell:
    """Makes a freshly built float network into the one that `save` wrote, in place, and returns it.

    A bare dense layer returns its replacement. On an error the network is untouched.
    """
    network.need_cell("load", net)
    if network.layers(net, Quantized):
        raise ValueError("load: net is quantized already; it must be a freshly built float network")
    layers, notes, arrays = _read(Path(path))

    floats, obstacles = network.layers(net, network.FLOAT_LAYERS), network.obstacles(net)
    kept = _tensors(net)
    needed: dict[str, Spec] = {}
    problems = []
    for name, (scheme, shape) in layers.items():
        if name not in floats:
            problems.append(f"the network has no dense layer {name!r}")
        elif name in obstacles:
            problems.append(f"layer {name!r} must stay float, as {obstacles[name]}")
        elif shape != list(floats[name].weight.shape):
            held = list(floats[name].weight.shape)
            problems.append(f"the weight of layer {name!r} is {shape} in the file, and {held} in the network")
        else:
            del kept[network.join(name, "weight")]
            needed |= {network.join(name, part): spec for part, spec in scheme.layout(tuple(shape)).items()}
    problems = problems or _mismatches(
        needed | {name: _stored_spec(one) for name, one in kept.items()}, arrays
    )
    if problems:
        more = f"; and {len(problems) - 3} more" if len(problems) > 3 else ""
        raise ValueError(f"load: {path} does not match the network: {'; '.join(problems[:3])}{more}")

    replacements = {}
    for name, (scheme, shape) in layers.items():
        parts = {part: arrays.pop(network.join(name, part)) for part in scheme.layout(tuple(shape))}
        replacements[id(floats[name])] = network.quantized(floats[name], scheme, parts)
    for name, layer in floats.items():
        report.leave_note(replacements.get(id(layer), layer), notes.get(name, report.Note()))
    for name, tensor in kept.items():
        value = from_stored(arrays.pop(name), option.dtype_name(tensor.dtype))
        (tensor.set_data if isinstance(tensor, Parameter) else tensor.assign_value)(value)
    return network.replace(net, replacements)
