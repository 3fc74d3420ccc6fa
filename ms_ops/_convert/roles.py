"""Recognises the dense layers that should stay float for what they do: adapters, and routers of experts."""

import re

from mindspore import nn

from ms_ops._convert import network
from ms_ops.nn._experts import Experts

_ROUTER_NAME = re.compile(r"(^|_)(router|expert_gate)$")


def _adapters(cell: nn.Cell) -> list[nn.Cell]:
    """PEFT's wrappers list the children that train."""
    names = (*getattr(type(cell), "adapter_layer_names", ()), "modules_to_save")
    children = [cell._cells[name] for name in names if cell._cells.get(name) is not None]
    return [layer for child in children for layer in network.float_layers(child).values()]


def _expert_counts(experts: nn.Cell) -> set[int]:
    if isinstance(experts, Experts):
        return {experts.experts}
    if isinstance(experts, nn.CellList | nn.CellDict):
        return {len(experts)}
    return {one.shape[0] for one in experts.get_parameters() if one.ndim == 3}


def _routers(cell: nn.Cell) -> list[nn.Cell]:
    """The children that are named for routing, or that stand beside experts with an output for each."""
    children = {name: one for name, one in cell._cells.items() if one is not None}
    experts = {
        name: _expert_counts(one)
        for name, one in children.items()
        if isinstance(one, Experts) or (name.endswith("experts") and "shared" not in name)
    }
    counts: set[int] = set().union(*experts.values())
    found = []
    for name, child in children.items():
        may_route = name not in experts and (counts or _ROUTER_NAME.search(name))
        layers = network.float_layers(child).values() if may_route else ()
        dense = [one for one in layers if network.is_dense(one) and network.weight_of(one) is not None]
        if _ROUTER_NAME.search(name):
            found += dense
        elif len(set(map(id, dense)) - set(map(id, _adapters(child)))) == 1:
            found += [one for one in dense if network.weight_of(one).shape[0] in counts]
    return found


def float_by_role(net: nn.Cell) -> dict[int, str]:
    """The reason for each such layer, by id."""
    cells = network.layers(net).values()
    routers = "it is a router, where a small error would send a token to another expert"
    return {id(one): routers for cell in cells for one in _routers(cell)} | {
        id(one): "it belongs to an adapter, which trains" for cell in cells for one in _adapters(cell)
    }
