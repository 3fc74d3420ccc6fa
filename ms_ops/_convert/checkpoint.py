"""Saves a quantized network, and loads it into a float one. docs/checkpoints.md has the format."""

import json
import os
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
from mindspore import Tensor, nn

from ms_ops._convert import ckpt_scales, graphs, network, report
from ms_ops._convert.change import all_or_nothing
from ms_ops._convert.sharing import link_shared_inputs
from ms_ops._convert.tensor_file import stored_spec, write_atomically
from ms_ops._core import option
from ms_ops._core.dtypes import FLOATS
from ms_ops._core.shape import Spec
from ms_ops._runtime.tensors import from_stored, to_stored
from ms_ops.nn._kv_cache import QuantKVCache
from ms_ops.nn._parameters import FixedTypeParameter, StateParameter
from ms_ops.nn._quantized import SCALES, Quantized
from ms_ops.nn._scheme import Arrays, Scheme
from ms_ops.nn._scheme_mark import SchemeMark

FORMAT = "ms_ops"
VERSION = 2

ckpt_scales.register()


def _transient_buffers(net: nn.Cell) -> set[str]:
    cells = network.layers(net)
    return {network.join(name, key) for name in cells for key in cells[name]._non_persistent_buffers_set}


def save(net: nn.Cell, path: str | os.PathLike[str]) -> None:
    """Writes the network's parameters and buffers, with each layer's scheme, to a safetensors file.

    Run-time state is left out. The file appears whole or not at all: an earlier one stays until then.
    """
    network.need_cell("save", net)
    quantized = network.layers(net, Quantized)
    layers = {
        name: {"scheme": one.scheme, "group_size": one.group_size, "shape": _weight_shape(one)}
        for name, one in quantized.items()
    }
    notes = {
        name: report.note_of(one)._asdict() for name, one in (quantized | network.float_layers(net)).items()
    }
    metadata = {
        "format": FORMAT,
        "version": str(VERSION),
        "layers": json.dumps(layers),
        "notes": json.dumps(notes),
    }
    transient = _transient_buffers(net)
    tensors = {
        name: tensor
        for name, tensor in (network.tensors(net) | network.unregistered_tensors(net)).items()
        if name not in transient and not isinstance(tensor, StateParameter | SchemeMark)
    }
    write_atomically(Path(path), tensors, metadata)


def _weight_shape(layer: Quantized) -> list[int]:
    return [*layer.codes.shape[:-1], layer.in_channels]


def _read(path: Path) -> tuple[int, dict[str, Any], dict[str, report.Note], Arrays]:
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
    return int(metadata["version"]), layers, notes, arrays


def _check_version(path: Path, metadata: dict[str, str]) -> None:
    version = metadata.get("version", "")
    if metadata.get("format") != FORMAT or not version.isdecimal():
        raise ValueError(f"load: {path} was not written by ms_ops.save: its metadata names no ms_ops format")
    if int(version) > VERSION:
        raise ValueError(
            f"load: {path} has format version {version}, newer than the {VERSION} that this ms_ops reads; "
            "upgrade ms_ops"
        )


def _layer_mismatch(layer: nn.Cell | None, obstacle: str | None, name: str, shape: list[int]) -> str | None:
    if layer is None:
        return f"the network has no dense layer {name!r}"
    if obstacle:
        return f"layer {name!r} must stay float, as {obstacle}"
    held = list(network.weight_of(layer).shape)
    return (
        f"the weight of layer {name!r} is {shape} in the file, and {held} in the network"
        if shape != held
        else None
    )


def _tie_mismatch(tied: dict[str, nn.Cell], layers: dict[str, Any]) -> str | None:
    first, *others = tied
    differing = (name for name in others if layers.get(name) != layers.get(first))
    return next((f"{first!r} and {name!r} share a weight in the network alone" for name in differing), None)


def _mismatches(needed: dict[str, Spec], arrays: Arrays) -> list[str]:
    found = [f"the file lacks {name}" for name in needed if name not in arrays]
    found += [f"the network lacks {name}" for name in arrays if name not in needed]
    for name, (dtype, shape) in needed.items():
        if name in arrays and (arrays[name].dtype.name, arrays[name].shape) != (dtype, shape):
            came = f"{arrays[name].dtype.name} {list(arrays[name].shape)}"
            found.append(f"{name} is {came} in the file, and {dtype} {list(shape)} in the network")
    return found


def _refuse(path: Any, problems: list[str]) -> None:
    if problems:
        more = f"; and {len(problems) - 3} more" if len(problems) > 3 else ""
        raise ValueError(f"load: {path} does not match the network: {'; '.join(problems[:3])}{more}")


def _tensors_to_fill(net: nn.Cell, arrays: Arrays) -> dict[str, Tensor]:
    """Also takes out of `arrays` the run-time state that files from the first release hold."""
    unregistered, transient = network.unregistered_tensors(net), _transient_buffers(net)
    tensors, missing = {}, []
    for name, tensor in (network.tensors(net) | unregistered).items():
        fits = name in arrays and arrays[name].shape == tensor.shape
        if isinstance(tensor, StateParameter) or (name in transient and not fits):
            arrays.pop(name, None)
        elif name in unregistered and name not in arrays:
            missing.append(name)
        else:
            tensors[name] = tensor
    if missing:  # The first release did not save them, and its files must still open.
        warnings.warn(f"load: the file lacks {', '.join(missing)}, which keep their values", stacklevel=3)
    return tensors


def load(net: nn.Cell, path: str | os.PathLike[str]) -> nn.Cell:
    """Makes a freshly built float network into the one that `save` wrote, in place, and returns it.

    An error or an interrupt never leaves the network half filled.
    """
    network.need_cell("load", net)
    if network.layers(net, Quantized):
        raise ValueError("load: net is quantized already; it must be a freshly built float network")
    version, layers, notes, arrays = _read(Path(path))

    floats, obstacles = network.float_layers(net), network.obstacles(net)
    problems = (
        _layer_mismatch(floats.get(name), obstacles.get(name), name, layers[name][1]) for name in layers
    )
    tied = {next(iter(group)): group for group in network.by_weight(net)}
    _refuse(path, list(filter(None, [*problems, *(_tie_mismatch(one, layers) for one in tied.values())])))
    weights = {network.join(name, network.weight_name(floats[name])) for name in layers}
    tensors = {name: one for name, one in _tensors_to_fill(net, arrays).items() if name not in weights}
    # Tied layers have their codes under the first one's name.
    layouts = {name: scheme.layout(tuple(shape)) for name, (scheme, shape) in layers.items() if name in tied}
    parts = {network.join(name, part): spec for name in layouts for part, spec in layouts[name].items()}
    for name in layouts:  # Scales stay in the file's dtype.
        scale = arrays.get(network.join(name, "scale"))
        if version > 1 and scale is not None and scale.dtype.name in FLOATS:
            dtype = scale.dtype.name
        else:
            dtype = "float32"
        for part in layouts[name].keys() & SCALES:
            parts[network.join(name, part)] = layouts[name][part]._replace(dtype=dtype)
    # The first release let `net.to(dtype)` narrow what is now always float32.
    wide = [name for name, spec in parts.items() if spec.dtype == "float32"]
    for name in (*wide, *(name for name, one in tensors.items() if isinstance(one, FixedTypeParameter))):
        if name in arrays and arrays[name].dtype.name in FLOATS:
            arrays[name] = arrays[name].astype(np.float32, copy=False)
    _refuse(path, _mismatches(parts | {name: stored_spec(one) for name, one in tensors.items()}, arrays))

    with graphs.recompiling(net):
        with all_or_nothing() as change:
            for name, tensor in tensors.items():
                change.fill(tensor, from_stored(arrays.pop(name), option.dtype_name(tensor.dtype)))
            for name, layer in floats.items():
                change.keep_attributes(layer)
                report.leave_note(layer, notes.get(name, report.Note()))
            for name, layout in layouts.items():
                held = {part: arrays.pop(network.join(name, part)) for part in layout}
                change.convert(list(tied[name].values()), layers[name][0], held)
        link_shared_inputs(net)
        for weight, layer in change.left_over:  # Whatever holds one would go on using its initial values.
            weight.set_data(from_stored(to_stored(layer.weight)))
    for cache in network.layers(net, QuantKVCache).values():
        cache.reset()
    return net
