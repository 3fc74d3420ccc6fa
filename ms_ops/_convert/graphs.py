"""Makes MindSpore compile again whatever it has compiled from a network.

A graph belongs to the cell or function that was called, which may be any wrapper around the network.
MindSpore has no public way to find or drop it, so this reads the caches of version 2.10.
"""

import contextlib
import gc
import time
from collections.abc import Iterator
from types import FunctionType

from mindspore import nn
from mindspore._c_expression import GraphExecutor_, JitExecutor_, clear_jit_compile_results
from mindspore.graph import api, jit_trace

from ms_ops._convert import network
from ms_ops.nn._quantized import Quantized

_SCHEMES_FOLLOW = "|quantized:"


@contextlib.contextmanager
def recompiling(net: nn.Cell) -> Iterator[None]:
    """Around a change to the network. The old graphs go first, as they keep the float weights in memory."""
    everything = gc.get_objects()
    cells = [one for one in everything if issubclass(type(one), nn.Cell) and "_cells" in vars(one)]
    functions = [
        one for one in everything if type(one) is FunctionType and hasattr(one, "__wrapped_by_jit__")
    ]
    del everything

    dropped = _drop_graphs(net)
    for cell in cells:
        if dropped.intersection(cell.phase_cache.values()):
            cell.phase_cache.clear()
            vars(cell)["_create_time"] = time.time_ns()  # A part of the name of each of its graphs.
    for function in functions:
        _rename_graphs(function, dropped)
    try:
        yield
    finally:
        for cell in cells:
            _separate_lazy_inline(cell)


def _drop_graphs(net: nn.Cell) -> set[str]:
    """Returns their names. A graph without parameters goes too: it may hold a buffer as a constant."""
    held = {id(one) for one in (network.tensors(net) | network.unregistered_tensors(net)).values()}
    dropped = set()
    for names in (api.ms_compile_cache, jit_trace._trace_compile_cache, *api.cells_compile_cache.values()):
        for name in list(names):
            for executor in (GraphExecutor_.get_instance(), JitExecutor_.get_instance()):
                if executor.has_compiled(name):
                    parameters = executor.get_params(name).values()
                    if not parameters or held.intersection(map(id, parameters)):
                        names.discard(name)
                        dropped.add(name)
                        executor.del_net_res(net, {name})
    return dropped


def _rename_graphs(function: FunctionType, dropped: set[str]) -> None:
    """MindSpore keeps a function's gradient graph under its name, and would use it with the new graph."""
    inner = getattr(function, "__wrapped__", function)
    if any(name.startswith(f"{inner.__module__}.{inner.__name__}") and ".grad" in name for name in dropped):
        if hasattr(function, "__trace_func__"):
            inner.__module__ += " "  # The one part of a traced graph's name that nothing else reads.
        else:
            vars(function)["__jit_graph_name__"] = vars(function).get("__jit_graph_name__", "") + "."
    clear_jit_compile_results(inner)  # For capture_mode="bytecode".


def _separate_lazy_inline(cell: nn.Cell) -> None:
    """Cells under `ms.lazy_inline` share a graph if their arguments match, so the schemes must match too."""
    arguments = vars(cell).get("_cell_init_args", "").partition(_SCHEMES_FOLLOW)[0]
    if arguments.startswith("lazy_inline"):
        schemes = {name: layer._scheme for name, layer in network.layers(cell, Quantized).items()}
        cell.cell_init_args = f"{arguments}{_SCHEMES_FOLLOW}{schemes}" if schemes else arguments
