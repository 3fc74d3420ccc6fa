"""Decides which layers of a network are quantized, and with which scheme."""

from collections.abc import Iterable
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from mindspore import nn

from ms_ops._convert import network, report, roles
from ms_ops._convert.network import is_embedding
from ms_ops.nn._quantized import Quantized
from ms_ops.nn._scheme import Scheme


class Step(NamedTuple):
    """One weight, and the layers that hold it: several if they are tied."""

    layers: dict[str, nn.Cell]
    scheme: Scheme


def _skipped_by_name(net: nn.Cell, skip: Any) -> dict[int, str]:
    """The reason for each cell that a pattern matches, or that lies under one that it matches, by id."""
    patterns = list(skip) if isinstance(skip, Iterable) and not isinstance(skip, str) else [skip]
    cells = list(network.walk(net))
    reasons: dict[int, str] = {}
    for pattern in patterns:
        if not isinstance(pattern, str):
            raise TypeError(f"quantize: skip holds {pattern!r}; it must hold patterns, such as 'layers.0.*'")
        matched = [cell for name, cell in cells if fnmatchcase(name, pattern)]
        if not matched:
            names = ", ".join(map(repr, list(network.float_layers(net))[:8]))
            raise ValueError(
                f"quantize: skip pattern {pattern!r} matches no cell; the first layers are {names}"
            )
        reasons |= {
            id(below): f"it matches {pattern!r}" for cell in matched for _, below in network.walk(cell)
        }
    return reasons


def _is_named_as_head(name: str, layer: nn.Cell) -> bool:
    own_name = name.removesuffix(".base_layer").rpartition(".")[2]  # An adapter moves it to base_layer.
    return own_name == "lm_head" or (own_name == "output_layer" and hasattr(layer, "gather_output"))


def _token_count(table: nn.Cell) -> int:
    weight = table.codes if isinstance(table, Quantized) else network.weight_of(table)
    return 0 if weight is None else weight.shape[0]


def _heads(net: nn.Cell, tied: list[dict[str, nn.Cell]]) -> set[str]:
    """The untied output heads: those named so, or the last with an output for each embedded token."""
    dense = {
        name: one
        for name, one in network.float_layers(net).items()
        if network.is_dense(one) and network.weight_of(one) is not None
    }
    heads = {name for name, one in dense.items() if _is_named_as_head(name, one)}
    tables = [one for one in network.layers(net).values() if is_embedding(one)]
    if tables and not heads and not any(len(layers) > 1 and dense.keys() & layers for layers in tied):
        tokens = max(map(_token_count, tables))
        heads.update([name for name, one in dense.items() if network.weight_of(one).shape[0] == tokens][-1:])
    return heads


def _refuse(net: nn.Cell, skipped: dict[str, str], unknown: dict[str, str]) -> None:
    causes = ["it is quantized already"] if network.layers(net, Quantized) else []
    causes += [f"{name} is {kind}" for name, kind in list(unknown.items())[:2]]
    causes += [f"{name!r} stays float, as {reason}" for name, reason in list(skipped.items())[:3]]
    raise ValueError(
        "quantize: net has no nn.Dense, mint.nn.Linear or Experts to quantize"
        + "".join(f"; {cause}" for cause in causes)
        + (". ms_ops.register_layer adds other types of dense layer" if unknown else "")
    )


def plan(net: nn.Cell, scheme: Scheme, skip: Any) -> tuple[list[Step], dict[str, str]]:
    """Returns the steps, and why each other layer stays float."""
    reasons, tied = roles.float_by_role(net) | _skipped_by_name(net, skip), network.by_weight(net)
    skipped = network.obstacles(net)
    skipped |= {
        name: reasons[id(one)] for name, one in network.float_layers(net).items() if id(one) in reasons
    }
    heads, steps = _heads(net, tied), []
    for layers in tied:
        if (kept := next((name for name in layers if name in skipped), None)) is not None:
            skipped |= {
                name: f"its weight is tied to that of {kept!r}" for name in layers if name not in skipped
            }
        elif any(map(is_embedding, layers.values())):
            # Smoothing would change the table, and unsmoothed inputs round badly.
            steps.append(Step(layers, scheme.with_8_bit_weights(input_bits=16)))
        else:
            steps.append(
                Step(
                    layers, scheme.with_8_bit_weights(scheme.input_bits) if heads & layers.keys() else scheme
                )
            )

    # Embeddings alone do not count, where the rest of the network is of a kind that we do not know.
    if all(any(map(is_embedding, step.layers.values())) for step in steps):
        unknown = report.large_float_weights(net)
        if unknown or not steps:
            _refuse(net, skipped, unknown)
    return steps, skipped
