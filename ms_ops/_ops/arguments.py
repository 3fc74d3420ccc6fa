"""Turns an operator's arguments into a launch."""

import functools
from collections.abc import Callable, Hashable
from typing import Any

import numpy as np
from mindspore import Tensor, ops

from ms_ops import _binding, _options
from ms_ops._dtypes import MINDSPORE_TYPES
from ms_ops._folding import folded, need_tensor
from ms_ops._numpy import OPAQUE_TYPES, from_stored, to_stored
from ms_ops._rules.shape import Spec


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


def _stand_in(known: Any, dtype: str, given: Any) -> Tensor | None:
    """What to pass in place of an input, if it cannot be passed as it is."""
    if not isinstance(known, Spec):
        return _constant(0 if known is None else known, dtype)  # Ascend takes neither None nor a number.
    if dtype in OPAQUE_TYPES and given is not None and not _binding.on_ascend():
        if given.storage_offset() or not given.is_contiguous():
            return from_stored(to_stored(given), dtype)
    return None


def configuration(configure: Callable[..., _binding.Variant]) -> Callable[..., tuple[Any, ...]]:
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
        launcher = _binding.launcher(variant, eager=given is not None)
        stand_ins = map(_stand_in, known, variant.input_types, given or [None] * len(known))
        return launcher, variant.attributes, tuple(stand_ins)

    return folded(bind)


@folded
def gradient_stop(*, given: tuple[()] | None) -> Callable[[Any], Any]:
    """Stops gradients in a graph, where that is free. Eagerly, a bprop's None does it."""
    return ops.StopGradient() if given is None else lambda value: value
