"""Copies the views that MindSpore's CPU device cannot: those of int4 and 8-bit float tensors.

MindSpore copies every view before a kernel or a graph reads it, and raises on these dtypes.
"""

import functools
from collections.abc import Callable
from typing import Any

from mindspore import nn
from mindspore._c_expression import TensorPy
from mindspore.graph.api import _JitExecutor

from ms_ops._core.option import dtype_name
from ms_ops._runtime.dtypes import MINDSPORE_TYPES
from ms_ops._runtime.tensors import OPAQUE_TYPES, from_stored, to_stored

_OPAQUE = tuple(MINDSPORE_TYPES[name] for name in OPAQUE_TYPES)


def _is_view(tensor: Any) -> bool:
    """MindSpore has no test that finds `y[:3]`. But only a view keeps its strides when its rank changes."""
    alias = tensor.data
    alias._shape = [*tensor._shape, 1]
    return len(alias.stride()) == len(tensor._shape)


def readable(value: Any) -> Any:
    """`value` itself, unless it is or holds such a view."""
    if isinstance(value, TensorPy):
        if value._itemsize == 1 and value._dtype in _OPAQUE and value.device == "CPU" and _is_view(value):
            return from_stored(to_stored(value), dtype_name(value.dtype))
    elif isinstance(value, tuple | list | dict):
        items = list(value.values() if isinstance(value, dict) else value)
        copies = list(map(readable, items))
        if any(copy is not item for copy, item in zip(copies, items, strict=True)):
            rebuild = getattr(value, "_make", type(value))  # A named tuple has _make.
            rebuilt = rebuild(zip(value, copies, strict=True) if isinstance(value, dict) else copies)
            getattr(rebuilt, "__dict__", {}).update(getattr(value, "__dict__", {}))  # ms.mutable's marks.
            return rebuilt
    return value


def _with_readable_arguments(method: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(method)
    def call(self: Any, /, *arguments: Any, **named: Any) -> Any:
        return method(self, *map(readable, arguments), **(named and readable(named)))

    return call


def register() -> None:
    """A graph copies its arguments before any node of ours runs, so the ways into a graph are wrapped."""
    _JitExecutor.__call__ = _with_readable_arguments(_JitExecutor.__call__)
    nn.Cell.compile_and_run = _with_readable_arguments(nn.Cell.compile_and_run)
