"""Pairs the tensors of a network with those of a folder."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from mindspore import Tensor, nn

from ms_ops._convert import network
from ms_ops._convert.fill import transient_buffers
from ms_ops._convert.pretrained import names
from ms_ops._convert.pretrained.coded import Coded
from ms_ops._convert.pretrained.contents import Contents
from ms_ops._convert.tensor_file import Stored
from ms_ops.nn._parameters import StateParameter

Rename = Callable[[str], str | None] | Mapping[str, str | None] | None
Source = Stored | Coded

# What PyTorch calls the parameters of MindSpore's embeddings and norms.
_OTHER_NAMES = {"embedding_table": "weight", "gamma": "weight", "beta": "bias"}


class Match(NamedTuple):
    name: str  # The tensor's first name in the network.
    tensor: Tensor
    sources: list[Source]  # Several if the files hold a tied weight under each of its names.


def stored_of(source: Source) -> Stored:
    return source.sources[0] if isinstance(source, Coded) else source


def _renamed(name: str, source: Source, rename: Rename) -> str | None:
    if rename is None:
        return name
    if isinstance(rename, Mapping):
        if name not in rename and (codes := rename.get(stored_of(source).name)):
            return network.join(codes.rpartition(".")[0], "weight")
        new = rename.get(name, name)
    else:
        new = rename(name)
    if not isinstance(new, str | None):
        raise TypeError(f"load_pretrained: rename gives {new!r} for {name!r}; it must give a name or None")
    return new


def _sources(contents: Contents, rename: Rename) -> dict[str, Source]:
    """By their names in the network. A quantized layer stands for its `weight`."""
    found: dict[str, Source] = {}
    weights: list[tuple[str, Source]] = [
        (network.join(name, "weight"), layer) for name, layer in contents.layers.items()
    ]
    for name, source in [*weights, *contents.tensors.items()]:
        new = _renamed(name, source, rename)
        if new is not None and found.setdefault(new, source) is not source:
            raise ValueError(f"both {stored_of(found[new])} and {stored_of(source)} stand for {new}")
    return found


def _holders(net: nn.Cell) -> list[dict[str, Tensor]]:
    """Each tensor that a checkpoint may fill, under all its names."""
    named = [*network.tensors(net).items(), *network.unregistered_tensors(net).items()]
    for prefix, cell in network.walk(net):
        named += [(network.join(prefix, key), one) for key, one in cell._params.items() if one is not None]
    by_id: dict[int, dict[str, Tensor]] = {}
    for name, tensor in named:
        if not isinstance(tensor, StateParameter):
            by_id.setdefault(id(tensor), {})[name] = tensor
    return list(by_id.values())


def _is_dispensable(name: str, source: Source) -> bool:
    """AutoGPTQ gives every layer a bias, of zeros where the model has none."""
    is_bias = name.endswith(".bias") and isinstance(source, Stored)
    return names.is_derived(name) or (is_bias and not stored_of(source).read().any())


def match(net: nn.Cell, contents: Contents, rename: Rename) -> tuple[list[Match], list[str]]:
    """Also returns what is missing on either side."""
    sources, transient = _sources(contents, rename), transient_buffers(net)
    tables = [
        one for name, one in _sources(contents, None).items() if names.is_table(name.rpartition(".")[0])
    ]
    matches, problems = [], []
    for holders in _holders(net):
        first, tensor = next(iter(holders.items()))
        found = []
        for name in holders:
            layer, _, key = name.rpartition(".")
            other = network.join(layer, _OTHER_NAMES.get(key, key))
            found += [sources.pop(one) for one in dict.fromkeys((name, other)) if one in sources]
        if first in transient:
            continue
        if not found and names.is_head(first.removesuffix(".weight")) and contents.ties_head:
            fitting = [
                one for one in tables if (one.entry if isinstance(one, Coded) else one).shape == tensor.shape
            ]
            found = fitting if len(fitting) == 1 else []
        if found:
            matches.append(Match(first, tensor, found))
        elif not names.is_derived(first):
            problems.append(f"the files lack {first}")
    surplus = [
        f"the network lacks {name} ({stored_of(one)})"
        for name, one in sources.items()
        if not _is_dispensable(name, one)
    ]
    # One of each first, since a wrong prefix shows only in the pair.
    return matches, problems[:1] + surplus[:1] + problems[1:] + surplus[1:]
