"""Finds the layers of a network that can be quantized, and puts others in their place."""

import ctypes
import functools
import gc
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from typing import Any, ParamSpec

from mindspore import nn
from mindspore.graph.api import _cell_graph_executor

from ms_ops.nn._dense import DENSE_LAYERS, QuantDense
from ms_ops.nn._experts import ExpertDense, QuantExpertDense
from ms_ops.nn._quantized import Quantized
from ms_ops.nn._scheme import Arrays, Scheme

FLOAT_LAYERS = (*DENSE_LAYERS, ExpertDense)

P = ParamSpec("P")


def need_cell(op: str, net: Any) -> None:
    if not isinstance(net, nn.Cell):
        raise TypeError(f"{op}: net is of type {type(net).__name__}; it must be a mindspore.nn.Cell")


def walk(cell: nn.Cell, name: str = "", above: tuple[nn.Cell, ...] = ()) -> Iterator[tuple[str, nn.Cell]]:
    """Every cell under every name. `cells_and_names` gives a shared cell only its first."""
    yield name, cell
    for key, child in cell._cells.items():
        if child is not None and not any(child is ancestor for ancestor in (*above, cell)):
            yield from walk(child, join(name, key), (*above, cell))


def join(prefix: str, name: str) -> str:
    return f"{prefix}.{name}" if prefix else name


def layers(net: nn.Cell, kinds: Any) -> dict[str, Any]:
    """The cells of these kinds, each under its first name."""
    first: dict[int, tuple[str, nn.Cell]] = {}
    for name, cell in walk(net):
        if isinstance(cell, kinds):
            first.setdefault(id(cell), (name, cell))
    return dict(first.values())


def obstacles(net: nn.Cell) -> dict[str, str]:
    """Why each float layer that must stay float does, by name."""
    cells = layers(net, nn.Cell).values()
    holders = Counter(id(parameter) for cell in cells for parameter in cell._params.values())
    read_directly = {id(cell.out_proj) for cell in cells if isinstance(cell, nn.MultiheadAttention)}
    found = {}
    for name, layer in layers(net, FLOAT_LAYERS).items():
        if holders[id(layer.weight)] > 1:
            found[name] = "its weight is tied to another cell's"
        elif id(layer) in read_directly:
            found[name] = "MultiheadAttention reads its weight directly"
        elif all(type(layer).construct is not kind.construct for kind in FLOAT_LAYERS):
            found[name] = f"{type(layer).__name__} has its own construct"
    return found


def quantized(layer: nn.Cell, scheme: Scheme, arrays: Arrays) -> Quantized:
    if isinstance(layer, ExpertDense):
        return QuantExpertDense(layer, scheme, arrays)
    return QuantDense(layer, *scheme, _arrays=arrays)


def replace(net: nn.Cell, replacements: Mapping[int, nn.Cell]) -> nn.Cell:
    """Puts each replacement wherever the cell with that id stands. Returns `net`, or its replacement."""
    for cell in layers(net, nn.Cell).values():
        if id(cell) in replacements:
            continue
        # SequentialCell, like many a user's cell, also keeps its children in a plain list.
        for children in (cell._cells, *vars(cell).values()):
            if isinstance(children, dict | list):
                for key, child in list(
                    children.items() if isinstance(children, dict) else enumerate(children)
                ):
                    if id(child) in replacements:
                        children[key] = replacements[id(child)]
        _forget_graphs(cell)
    return replacements.get(id(net), net)


def _forget_graphs(cell: nn.Cell) -> None:
    """A compiled graph would go on running the old layers, and keep their weights in memory."""
    if cell.compile_cache:
        _cell_graph_executor.del_net_res(cell, cell.compile_cache)
        cell.compile_cache.clear()
    cell.phase_cache.clear()
    object.__setattr__(cell, "_create_time", time.time_ns())  # Part of every graph's key, also under ms.jit.


def releasing_memory(convert: Callable[P, nn.Cell]) -> Callable[P, nn.Cell]:
    """Returns the float weights' pages to the system afterwards: glibc would keep them."""

    @functools.wraps(convert)
    def convert_and_release(*args: P.args, **kwargs: P.kwargs) -> nn.Cell:
        net = convert(*args, **kwargs)
        gc.collect()  # A Parameter refers to itself.
        if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
            trim(0)
        return net

    return convert_and_release
