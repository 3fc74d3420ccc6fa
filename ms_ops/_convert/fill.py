"""Puts what a checkpoint holds into a freshly built float network, all of it or none."""

from typing import NamedTuple

from mindspore import Tensor, nn

from ms_ops._convert import graphs, network, report
from ms_ops._convert.change import all_or_nothing
from ms_ops._convert.sharing import link_shared_inputs
from ms_ops._runtime.tensors import from_stored, to_stored
from ms_ops.nn._kv_cache import QuantKVCache
from ms_ops.nn._quantized import Quantized
from ms_ops.nn._scheme import Arrays, Scheme


class Conversion(NamedTuple):
    layers: list[nn.Cell]  # Several if they are tied.
    scheme: Scheme
    arrays: Arrays


def need_fresh(op: str, net: nn.Cell) -> None:
    network.need_cell(op, net)
    if network.layers(net, Quantized):
        raise ValueError(f"{op}: net is quantized already; it must be a freshly built float network")


def transient_buffers(net: nn.Cell) -> set[str]:
    cells = network.layers(net)
    return {network.join(name, key) for name in cells for key in cells[name]._non_persistent_buffers_set}


def first_few(problems: list[str]) -> str:
    return "; ".join(problems[:3]) + (f"; and {len(problems) - 3} more" if len(problems) > 3 else "")


def fill(
    net: nn.Cell,
    values: list[tuple[Tensor, Tensor]],
    conversions: list[Conversion],
    notes: dict[str, report.Note],
) -> None:
    """`values` pairs each tensor with its new value. The caller must hold no weight that codes replace."""
    floats = network.float_layers(net)
    with graphs.recompiling(net):
        with all_or_nothing() as change:
            for tensor, value in values:
                change.fill(tensor, value)
            for name, layer in floats.items():
                change.keep_attributes(layer)
                report.leave_note(layer, notes.get(name, report.Note()))
            while conversions:
                change.convert(*conversions.pop())
        link_shared_inputs(net)
        for weight, layer in change.left_over:  # Whatever holds one would go on using its initial values.
            weight.set_data(from_stored(to_stored(layer.weight)))
    for cache in network.layers(net, QuantKVCache).values():
        cache.reset()
