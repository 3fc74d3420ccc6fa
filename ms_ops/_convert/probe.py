"""Runs a float network eagerly to see what reaches its layers, and leaves no trace on it."""

import contextlib
import functools
import os
import traceback
import types
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import mindspore as ms
from mindspore import Tensor, nn, ops

from ms_ops._convert import network
from ms_ops._core.option import dtype_name
from ms_ops._runtime.tensors import from_stored, to_stored
from ms_ops.nn._quantized import Quantized
from ms_ops.nn._registered import QuantRegistered

Batch = tuple[tuple[Any, ...], Mapping[str, Any]]  # The arguments and the keywords of one call.


class Stop(BaseException):
    """Ends a run early. It is no `Exception`, so that the network does not catch it."""


class Probe(contextlib.ExitStack):
    """Inside it the network runs eagerly, in evaluation mode. Leaving it undoes everything."""

    def __init__(self, net: nn.Cell) -> None:
        super().__init__()
        self._net = net

    def _set(self, cell: nn.Cell, name: str, value: Any) -> None:
        """Only the object changes, so the network finds the same cell however it looks."""
        held = vars(cell)
        if name in held:
            self.callback(held.update, {name: held[name]})
        else:
            self.callback(held.pop, name, None)
        held[name] = value

    def intercept(self, cell: nn.Cell, handler: Callable[..., Any]) -> None:
        """Sends the cell's calls to `handler`, with its `construct` before their arguments."""
        construct = cell.construct

        @functools.wraps(construct)
        def intercepted(*arguments: Any, **keywords: Any) -> Any:
            return handler(construct, *arguments, **keywords)

        self._set(cell, "construct", intercepted)

    def watch(self, layer: nn.Cell, record: Callable[..., None]) -> None:
        """Calls `record` with what the layer multiplies its weight by, and for experts `group_index`."""

        def recording(construct: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Any:
            result = construct(*arguments, **keywords)  # First, so that the layer refuses bad input itself.
            record(*arguments, **keywords)
            return result

        def multiply(x: Tensor, bias: Tensor | None = None) -> Tensor:
            weight = network.weight_parameter(layer).astype(x.dtype)
            y = ops.MatMul(transpose_b=not kind.is_transposed(layer))(x.reshape(-1, x.shape[-1]), weight)
            record(x)
            return (y if bias is None else y + bias.astype(y.dtype)).reshape(x.shape[:-1] + y.shape[-1:])

        kind: Any = network.quantized_kind(layer)
        if issubclass(kind, QuantRegistered):  # Its arguments need not be what it multiplies.
            self._set(layer, "multiply", multiply)
            self._set(layer, "construct", types.MethodType(kind.construct, layer))
        else:
            self.intercept(layer, recording)

    def run(self, batch: Batch) -> None:
        try:
            self._net(*batch[0], **batch[1])
        except BaseException as error:
            _close_calls(error)
            if not isinstance(error, Stop):
                raise

    def _run_eagerly(self) -> None:
        self.callback(ms.set_context, mode=ms.get_context("mode"))
        ms.set_context(mode=ms.PYNATIVE_MODE)
        self.callback(os.environ.update, {"MS_JIT": os.environ["MS_JIT"]} if "MS_JIT" in os.environ else {})
        self.callback(os.environ.pop, "MS_JIT", None)
        os.environ["MS_JIT"] = "0"  # For `ms.jit` functions.

    def _keep_state(self) -> None:
        """Arranges to restore each cell's mode, and the tensors that a call may write, such as a KV cache."""
        unchanging: set[int] = set()
        for cell in network.layers(self._net).values():
            self.callback(_restore_cell, cell, cell.training, cell.phase, dict(cell._buffers))
            self._set(cell, "requires_grad", False)
            self._set(cell, "_recompute_cell", None)  # It would go around a replaced `construct`.
            if network.quantized_kind(cell) or isinstance(cell, Quantized):
                unchanging.update(map(id, cell._params.values()))  # Large, and not worth a copy.
        for tensor in (network.tensors(self._net) | network.unregistered_tensors(self._net)).values():
            if id(tensor) not in unchanging:
                self.callback(_restore_values, tensor, to_stored(tensor))


@contextlib.contextmanager
def probing(net: nn.Cell) -> Iterator[Probe]:
    with Probe(net) as probe:
        probe._run_eagerly()
        probe._keep_state()
        net.set_train(False)
        yield probe


def _close_calls(error: BaseException) -> None:
    """An exception skips the end of each cell's call, whose `to_float` would then apply to later calls."""
    for frame, _ in reversed(list(traceback.walk_tb(error.__traceback__))):
        if frame.f_code is nn.Cell._complex_call.__code__:
            frame.f_locals["self"]._call_post_process(None)


def _restore_cell(cell: nn.Cell, training: bool, phase: str, buffers: dict[str, Tensor]) -> None:
    cell.add_flags(training=training).phase = phase
    cell._buffers.clear()
    cell._buffers.update(buffers)


def _restore_values(tensor: Tensor, values: Any) -> None:
    if to_stored(tensor).tobytes() != values.tobytes():
        tensor.assign_value(from_stored(values, dtype_name(tensor.dtype)))
