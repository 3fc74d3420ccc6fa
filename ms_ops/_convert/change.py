"""Changes a network so that an error or an interrupt leaves it as it was."""

import contextlib
import weakref
from collections.abc import Iterator
from typing import Any

from mindspore import Parameter, Tensor, nn
from mindspore._c_expression import Cell_

from ms_ops._convert import network
from ms_ops._convert.free_memory import trim_heap
from ms_ops.nn._quantized import parts_for
from ms_ops.nn._scheme import Arrays, Scheme


class Change:
    """Each step first records how to undo it."""

    def __init__(self) -> None:
        self.undo = contextlib.ExitStack()
        # The float weights that something else still refers to after the change, with their layers.
        self.left_over: list[tuple[Parameter, nn.Cell]] = []
        self._retired: list[tuple[Parameter, nn.Cell]] = []

    def keep_attributes(self, cell: nn.Cell) -> None:
        self.undo.callback(_restore, cell, type(cell), dict(vars(cell)))

    def fill(self, tensor: Tensor, value: Tensor) -> None:
        if not tensor.has_init:
            self.undo.callback(tensor.assign_value, Tensor(tensor))  # It shares the memory that is replaced.
        (tensor.set_data if isinstance(tensor, Parameter) else tensor.assign_value)(value)

    def convert(self, layers: list[nn.Cell], scheme: Scheme, arrays: Arrays) -> None:
        """The layers share one weight, and go on to share its codes."""
        parts = parts_for(network.weight_of(layers[0]), scheme, arrays)
        self._retired.append((network.weight_parameter(layers[0]), layers[0]))
        for layer in layers:
            self.keep_attributes(layer)
            network.quantized_kind(layer).convert(layer, scheme, parts)  # type: ignore[union-attr]

    def free_float_weights(self) -> None:
        while self._retired:
            weight, layer = self._retired.pop()
            info, reference = weight.param_info, weakref.ref(weight)
            info.obj = weight = None  # A Parameter refers to itself, and would wait for the collector.
            if (weight := reference()) is not None:
                info.obj = weight
                vars(weight)[network.REPLACED] = True
                self.left_over.append((weight, layer))
        trim_heap()


def _restore(cell: nn.Cell, kind: type, attributes: dict[str, Any]) -> None:
    cell.__class__ = kind
    vars(cell).clear()
    vars(cell).update(attributes)
    if cell.mixed_precision_type is not None:
        Cell_.set_mixed_precision_type(cell, cell.mixed_precision_type)


@contextlib.contextmanager
def all_or_nothing() -> Iterator[Change]:
    change = Change()
    with change.undo:
        yield change
        change.undo.pop_all()
    change.free_float_weights()
