"""Turns an operator's arguments into a launch."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from mindspore import Tensor, ops

from ms_ops import _binding, _options
from ms_ops._dtypes import MINDSPORE_TYPES
from ms_ops._folding import folded, need_tensor
from ms_ops._rules.shape import Spec

T = TypeVar("T")


def tensor_type(op: str, argument: str, known: Any, absent: str | None = None, numbers: bool = False) -> str:
    """The dtype in which an argument reaches the kernel. `absent` is that of its placeholder."""
    if known is None and absent is not None:
        return absent
    if numbers and _options.is_number(known):
        return "float32"
    return need_tensor(op, argument, known, " or a number" if numbers else "").dtype


@functools.lru_cache(maxsize=256)
def _constant(value: Any, dtype: str) -> Tensor:
    with np.errstate(over="ignore"):
        return Tensor(np.array([value], np.float32), MINDSPORE_TYPES[dtype])


def _stand_in(known: Any, dtype: str) -> Tensor | None:
    """Ascend takes neither None nor a number for a tensor."""
    return None if isinstance(known, Spec) else _constant(0 if known is None else known, dtype)


def _remembered(function: Callable[..., T]) -> Callable[..., T]:
    """Caches results. An unhashable argument still reaches `function`, which says what is wrong with it."""
    cached = functools.lru_cache(maxsize=1024, typed=True)(function)

    def call(*arguments: Any) -> T:
        try:
            return cached(*arguments)
        except TypeError:
            pass
        return function(*arguments)

    return call


def configuration(configure: Callable[..., _binding.Variant]) -> Callable[..., tuple[Any, ...]]:
    """`configure` gets the inputs, without their shapes, and then the options. It runs once for each set.

    A call gives the launcher, the attributes, and for each input its stand-in or None.
    """
    variant_of = _remembered(configure)

    def bind(route: _binding.Route, is_eager: bool, *known: Any) -> tuple[Any, ...]:
        variant = variant_of(*[Spec(one.dtype, ()) if isinstance(one, Spec) else one for one in known])
        inputs = known[: len(variant.input_types)]
        if (
            is_eager
        ):  # Refused by a callback, the call would cost PyNative the gradients that it is recording.
            variant.outputs(*[one.shape if isinstance(one, Spec) else (1,) for one in inputs])
        launcher = _binding.launcher(variant, route, is_eager)
        return launcher, variant.attributes, tuple(map(_stand_in, inputs, variant.input_types))

    bound = _remembered(bind)

    @functools.wraps(configure)
    def choose(*known: Any, given: tuple[Any, ...] | None) -> tuple[Any, ...]:
        is_eager = given is not None
        return (bound if is_eager else bind)(_binding.route(), is_eager, *known)

    return folded(choose)


class _StopInGraphs(ops.Primitive):
    """Stops gradients in a graph, where that is free. Eagerly, a bprop's None does it."""

    def __call__(self, value: T) -> T:
        return value


stop_gradient = _StopInGraphs("StopGradient")
