"""Takes each kind of measurement. Times are in ms."""

import contextlib
import functools
import importlib.util
import multiprocessing
import os
import re
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any
from unittest import mock

import mindspore as ms
from mindspore import Tensor, nn, ops
from mindspore.graph.api import _pynative_executor

import ms_ops
from benchmarks.cpu.cases import Case, module_of
from benchmarks.cpu.copies import copier
from benchmarks.cpu.timing import Round, median_ms, samples
from ms_ops._core import cpu_library
from ms_ops._runtime.tensors import from_stored

Figures = dict[str, float]

# Calls in a chain. MindSpore's cost of calling a graph at all, near 1 ms, is then a small part of each.
NODES, DECODE_NODES = 8, 64
_EAGER_CALLS = 300


class _Graph(nn.Cell):
    """Runs one call `nodes` times, one after the other as in a network."""

    def __init__(self, function: Callable[..., Any], options: dict[str, Any], nodes: int = 1) -> None:
        super().__init__()
        self.function, self.options, self.nodes = function, options, nodes

    def construct(self, x: Tensor, *rest: Tensor) -> Any:
        result = self.function(x, *rest, **self.options)
        for _ in range(self.nodes - 1):
            result = self.function(ops.depend(x, result), *rest, **self.options)
        return result


@contextlib.contextmanager
def _mode(mode: int) -> Iterator[None]:
    before = ms.get_context("mode")
    ms.set_context(mode=mode)
    try:
        yield
    finally:
        ms.set_context(mode=before)


def tensors_of(case: Case) -> list[Tensor]:
    return [from_stored(operand.array(), operand.dtype) for operand in case.operands]


def _graph_of(case: Case, nodes: int = 1) -> _Graph:
    return _Graph(getattr(ms_ops, case.op), case.options, nodes)


def _moved_bytes(case: Case, tensors: list[Tensor], outputs: Any) -> int:
    """Without a residual, a norm's last output is x itself."""
    is_unmoved = case.op.startswith("rms_norm") and len(tensors) < 3
    return _bytes([tensors, outputs[:-1] if is_unmoved else outputs])


def _bytes(tensors: Any) -> int:
    return int(tensors.nbytes) if isinstance(tensors, Tensor) else sum(map(_bytes, tensors))


def _round(function: Callable[..., Any], tensors: list[Any], calls: int = 1) -> Round:
    """`function` makes `calls` calls, and the round's times are for one."""

    def call() -> None:
        function(*tensors)
        _pynative_executor.sync()

    return lambda: [seconds / calls for seconds in samples(call, 3 if calls == 1 else 1)]


def _repeated(calls: int, function: Callable[..., Any], *operands: Tensor) -> Round:
    def repeat() -> None:
        for _ in range(calls):
            function(*operands)

    return _round(repeat, [], calls)


def _new_process() -> ProcessPoolExecutor:
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))


def _time_torch(*arguments: Any) -> list[float]:
    from benchmarks.cpu import torch_peer

    return torch_peer.time_round(*arguments)


@functools.cache
def _torch_process() -> ProcessPoolExecutor:
    process = _new_process()
    # Otherwise PyTorch maps each output afresh, and page faults take most of its time.
    with mock.patch.dict(os.environ, MALLOC_MMAP_MAX_="0", MALLOC_TRIM_THRESHOLD_=str(1 << 34)):
        process.submit(int).result()
    return process


@_mode(ms.GRAPH_MODE)
def against_peers(case: Case) -> Figures:
    graph, tensors = _graph_of(case), tensors_of(case)
    moved = _moved_bytes(case, tensors, graph(*tensors))
    contenders = {
        "ours": _round(_graph_of(case, NODES), tensors, NODES),
        "alone": _round(graph, tensors),
        "copy": _repeated(NODES, copier(moved)),
        "streaming": _repeated(NODES, copier(moved, streaming=True)),
    }
    if importlib.util.find_spec("torch"):
        request = (case.op, case.operands, cpu_library.load().MsOpsCpuThreads())
        contenders["torch"] = lambda: _torch_process().submit(_time_torch, *request).result()
    figures = median_ms(contenders, rounds=9)
    figures |= median_ms({"built-ins": _round(_Graph(module_of(case.op).built_in, {}), tensors)}, rounds=1)
    jitted = functools.partial(ms.jit(getattr(ms_ops, case.op)), **case.options)
    with _mode(ms.PYNATIVE_MODE):
        return figures | median_ms({"jit": _round(jitted, tensors)}, rounds=5)


@_mode(ms.GRAPH_MODE)
def against_copy(case: Case, nodes: int = NODES, rounds: int = 3) -> Figures:
    graph, tensors = _graph_of(case, nodes), tensors_of(case)
    copy = copier(_moved_bytes(case, tensors, graph(*tensors)))
    return median_ms({"ours": _round(graph, tensors, nodes), "copy": _repeated(nodes, copy)}, rounds)


def at_decode_size(case: Case) -> Figures:
    return against_copy(case, DECODE_NODES, rounds=15)


@_mode(ms.PYNATIVE_MODE)
def eagerly(case: Case) -> Figures:
    function, tensors = functools.partial(getattr(ms_ops, case.op), **case.options), tensors_of(case)
    row = Tensor(tensors[0].asnumpy(), ms.float32)
    contenders = {
        "ours": _repeated(_EAGER_CALLS, function, *tensors),
        "neg": _repeated(_EAGER_CALLS, ops.neg, row),
    }
    return median_ms(contenders, rounds=9)


def _status_bytes(field: str) -> int:
    return 1024 * int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0])


@_mode(ms.GRAPH_MODE)
def _grown(tiny: Case, usual: Case, large: Case) -> Figures:
    _graph_of(tiny)(*tensors_of(tiny))
    graph, tensors = _graph_of(large), tensors_of(large)
    Path("/proc/self/clear_refs").write_text("5")  # Resets the peak.
    before = _status_bytes("VmRSS")
    output_bytes = _bytes(graph(*tensors))
    _pynative_executor.sync()
    memory = {
        "input MB": _bytes(tensors) / 1e6,
        "extra MB": (_status_bytes("VmHWM") - before - output_bytes) / 1e6,
    }
    contenders = {"usual": _round(_graph_of(usual), tensors_of(usual)), "large": _round(graph, tensors)}
    return memory | median_ms(contenders, rounds=4)


def grown(tiny: Case, usual: Case, large: Case) -> Figures:
    """In a new process, where no memory that MindSpore has pooled could hide a temporary."""
    with _new_process() as process:
        return process.submit(_grown, tiny, usual, large).result()
