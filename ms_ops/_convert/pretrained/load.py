"""Loads a model folder into a network."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np
from mindspore import Tensor, nn

from ms_ops._convert import network, plan
from ms_ops._convert.fill import Conversion, fill, first_few, need_fresh
from ms_ops._convert.pretrained import weights
from ms_ops._convert.pretrained.coded import Coded
from ms_ops._convert.pretrained.contents import read_folder
from ms_ops._convert.pretrained.matching import Match, Rename, Source, match, stored_of
from ms_ops._convert.report import Note
from ms_ops._convert.tensor_file import Stored, stored_spec
from ms_ops._core import option
from ms_ops._core.dtypes import FLOATS
from ms_ops._runtime.tensors import OPAQUE_TYPES, from_stored
from ms_ops.nn._scheme import Arrays, Scheme

_ANY_FLOAT = (*FLOATS, "float64")


class _Loader:
    """Checks and reads everything, and changes nothing."""

    def __init__(self, net: nn.Cell, scheme: Scheme | None, skip: Iterable[str]) -> None:
        skip = list(skip) if isinstance(skip, Iterable) and not isinstance(skip, str) else [skip]  # type: ignore[list-item]
        # By the id of each weight, the layers that hold it.
        self.layers = {
            id(network.weight_parameter(layer)): tied
            for tied in network.by_weight(net)
            for layer in tied.values()
        }
        self.obstacles, self.skipped = network.obstacles(net), plan._skipped_by_name(net, skip)
        # The ids of the parameters that take floats, even if the files hold codes.
        self.expanded = {
            id(one)
            for _, cell in network.walk(net)
            if id(cell) in self.skipped
            for one in cell._params.values()
        }
        steps, reasons = plan.plan(net, scheme, skip) if scheme else ([], {})
        self.schemes = {name: step.scheme for step in steps for name in step.layers}
        self.notes = {
            name: Note(
                skipped=reasons.get(name)
                or self.skipped.get(id(layer))
                or "the checkpoint holds it as floats"
            )
            for name, layer in network.float_layers(net).items()
        }
        self.values: list[tuple[Tensor, Tensor]] = []
        self.conversions: list[Conversion] = []

    def _is_transposed(self, tensor: Tensor) -> bool:
        return any(network.weight_of(one) is not tensor for one in self.layers.get(id(tensor), {}).values())

    def problem(self, found: Match, source: Source) -> str | None:
        name, tensor, _ = found
        dtype, shape = stored_spec(tensor)
        if isinstance(source, Stored):
            if source.dtype != dtype and not (source.dtype in _ANY_FLOAT and dtype in _ANY_FLOAT):
                return f"{source} is {source.dtype}, and {name} is {dtype} in the network"
            if source.shape != shape:
                return f"{source} has shape {list(source.shape)}, and {name} has {list(shape)} in the network"
            return None
        entry, tied, transposed = source.entry, self.layers.get(id(tensor), {}), self._is_transposed(tensor)
        is_expanded = id(tensor) in self.expanded
        if is_expanded and entry.transposed is not None:
            transposed = entry.transposed
        if entry.shape != (needed := shape[::-1] if transposed else shape):
            return f"{stored_of(source)} stands for {list(entry.shape)}, and the network needs {list(needed)}"
        if is_expanded:
            return None
        reason = next((self.obstacles[one] for one in tied if one in self.obstacles), None)
        if not tied:
            reason = "its cell is of a type that ms_ops does not know"
        elif entry.transposed not in (None, transposed):
            reason = "its groups lie along the other axis"
        elif any(map(network.is_embedding, tied.values())) and (
            entry.scheme.static_inputs or entry.scheme.reordered
        ):
            reason = "it is an embedding, and the codes are for a dense layer"
        return reason and (
            f"{stored_of(source)} is quantized, and {name} must stay float, as {reason} "
            "(name its cell in `skip` to expand it)"
        )

    def take(self, found: Match) -> None:
        name, tensor, (source, *copies) = found
        for copy in copies:
            if not _are_equal(source, copy):
                raise ValueError(
                    f"{stored_of(source)} and {stored_of(copy)} differ, and the network ties them"
                )
        tied, transposed = self.layers.get(id(tensor), {}), self._is_transposed(tensor)
        dtype = stored_spec(tensor).dtype
        if isinstance(source, Coded) and id(tensor) in self.expanded:
            weight = weights.decoded(source.entry, source.read(), dtype)
            transposed = transposed if source.entry.transposed is None else source.entry.transposed
            self._fill(tensor, np.ascontiguousarray(weight.T) if transposed else weight)
        elif isinstance(source, Coded):
            arrays = source.read()
            self._convert(
                tied, source.entry.scheme._replace(has_offset="offset" in arrays), arrays, source.note
            )
        elif scheme := next((self.schemes[one] for one in tied if one in self.schemes), None):
            self._convert(tied, scheme, *weights.encoded(source, scheme, transposed))
        else:
            self._fill(tensor, _cast(source, dtype, name))

    def _fill(self, tensor: Tensor, array: np.ndarray) -> None:
        dtype = option.dtype_name(tensor.dtype)
        is_plain = array.ndim and dtype not in ("bfloat16", *OPAQUE_TYPES)
        self.values.append((tensor, Tensor.from_numpy(array) if is_plain else from_stored(array, dtype)))

    def _convert(self, tied: dict[str, nn.Cell], scheme: Scheme, arrays: Arrays, note: Note) -> None:
        if arrays["scale"].dtype.name == "bfloat16" and any(map(network.is_embedding, tied.values())):
            # The CPU cannot gather bfloat16.
            arrays |= {
                name: arrays[name].astype(np.float32) for name in ("scale", "offset") if name in arrays
            }
        self.conversions.append(Conversion(list(tied.values()), scheme, arrays))
        self.notes |= dict.fromkeys(tied, note)


def _cast(source: Stored, dtype: str, name: str) -> np.ndarray:
    values = source.read()
    with np.errstate(over="ignore"):
        cast = values.astype(dtype, copy=False)
    if cast is not values and dtype == "float16" and np.isinf(cast).sum() > np.isinf(values).sum():
        raise ValueError(f"{source} holds values that are too large for {name}, which is float16")
    return cast


def _are_equal(first: Source, second: Source) -> bool:
    one, other = (
        source.read() if isinstance(source, Coded) else {"": source.read()} for source in (first, second)
    )
    return one.keys() == other.keys() and all(
        np.array_equal(one[name][rows : rows + 256], other[name][rows : rows + 256])
        for name in one
        for rows in range(0, len(one[name]), 256)
    )


def _read(net: nn.Cell, folder: Path, loader: _Loader, rename: Rename) -> None:
    matches, problems = match(net, read_folder(folder), rename)
    problems += filter(None, (loader.problem(one, source) for one in matches for source in one.sources))
    if problems:
        raise ValueError(f"{folder} does not match the network: {first_few(problems)}")
    # The largest first, while little else is held.
    for one in sorted(matches, key=lambda one: -one.tensor.size):
        loader.take(one)


def load_pretrained(
    net: nn.Cell,
    folder: str | os.PathLike[str],
    scheme: str | None = None,
    group_size: int | None = None,
    skip: Iterable[str] = (),
    rename: Rename = None,
) -> nn.Cell:
    """Fills a freshly built float network from a model folder, in place, and returns it.

    It reads GPTQ, AWQ, compressed-tensors, msModelSlim, plain floats, and what `ms-ops quantize` wrote. A
    quantized layer keeps its codes. Any error leaves the network as it was.

    Args:
        net: The network. Built under `mindspore.nn.no_init_parameters()`, it never holds float weights.
        folder: A local folder with config.json and safetensors files.
        scheme: Quantizes the layers that the files hold as floats, as `quantize` does without calibration.
        group_size: For `scheme`, as in `quantize`.
        skip: fnmatch patterns on cell names. A matched cell stays float, and its codes are expanded.
        rename: A function or a dict from a tensor's name in the files to its name in `net`, or to None to
            leave it out. A quantized layer goes by the name of its float weight.
    """
    need_fresh("load_pretrained", net)
    if not (rename is None or callable(rename) or isinstance(rename, Mapping)):
        raise TypeError(f"load_pretrained: rename is {rename!r}; it must be a function or a dict")
    if scheme is None and group_size is not None:
        raise ValueError("load_pretrained: group_size is given; it needs a scheme")
    chosen = None if scheme is None else Scheme.read("load_pretrained", scheme, group_size)
    try:
        loader = _Loader(net, chosen, skip)
        _read(net, Path(folder), loader, rename)
    except (ValueError, FileNotFoundError, NotADirectoryError) as error:
        kind = ValueError if isinstance(error, ValueError) else type(error)
        raise kind(f"load_pretrained: {str(error).removeprefix('quantize: ')}") from error
    fill(net, loader.values, loader.conversions, loader.notes)
    return net
