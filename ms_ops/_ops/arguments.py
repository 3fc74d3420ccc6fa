"""Turns an operator's arguments into a launch."""

import functools
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

import numpy as np
from mindspore import Tensor, ops

from ms_ops._core import option
from ms_ops._core.shape import Spec
from ms_ops._runtime import binding
from ms_ops._runtime.dtypes import MINDSPORE_TYPES
from ms_ops._runtime.folding import folded, need_tensor

T = TypeVar("T")


def tensor_type(op: str, argument: str, known: Any, absent: str | None = None, numbers: bool = False) -> str:
    """The dtype in which an argument reaches the kernel. `absent` is that of its placeholder."""
    if known is None and absent is not None:
        return absent
    if numbers and option.is_number(known):
        return "float32"
    return need_tensor(op, argument, known, " or a number" if numbers else "").dtype


@functools.lru_cache(maxsize=256)
def _constant(value: Any, dtype: str) -> Tensor:
    with np.errstate(over="ignore"):
        return Tensor(np.array([value], np.float32), MINDSPORE_TYPES[dtype])


def _stand_in(known: Any, dtype: str) -> Tensor | None:
    """Ascend takes neither None nor a number for a tensor."""
    return None if isinstance(known, Spec) else _constant(0 if known is None else known, dtype)


def configuration(configure: Callable[..., binding.Variant]) -> Callable[..., tuple[Any, ...]]:
    """`configure` gets the inputs, without their shapes, and then the options. It runs once for each set.

    A call gives the launcher, the attributes, and for each input its stand-in or None.
    """
    remembered = functools.lru_cache(maxsize=1024, typed=True)(configure)

    @functools.wraps(configure)
    def bind(*known: Any, given: tuple[Any, ...] | None) -> tuple[Any, ...]:
        constants = [Spec(one.dtype, ()) if isinstance(one, Spec) else one for one in known]
        try:
            variant = remembered(*constants)
        except TypeError:
            if all(isinstance(constant, Hashable) for constant in constants):
                raise
            variant = configure(*constants)  # It says better what is wrong.
        inputs = known[: len(variant.input_types)]
        if given is not None:  # A callback's refusal would cost PyNative the gradients that it is recording.
            variant.outputs(*[one.shape if isinstance(one, Spec) else (1,) for one in inputs])
        launcher, attributes = binding.launcher(variant, is_eager=given is not None)
        return launcher, attributes, tuple(map(_stand_in, inputs, variant.input_types))

    return folded(bind, context=binding.route)


class _StopInGraphs(ops.Primitive):
    """Stops gradients in a graph, where that is free. Eagerly, a bprop's None does it."""

    def __call__(self, value: T) -> T:
        return value


stop_gradient = _StopInGraphs("StopGradient")
