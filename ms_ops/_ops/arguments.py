"""Turns an operator's arguments into a launch."""

import functools
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

import numpy as np
from mindspore import Tensor, ops

from ms_ops._core.operator import Operator, Variant
from ms_ops._core.shape import Spec
from ms_ops._runtime import binding, source
from ms_ops._runtime.dtypes import MINDSPORE_TYPES
from ms_ops._runtime.folding import folded, need_tensor

T = TypeVar("T")


@functools.lru_cache(maxsize=256)
def _constant(value: Any, dtype: str) -> Tensor:
    with np.errstate(over="ignore"):
        return Tensor(np.array([value], np.float32), MINDSPORE_TYPES[dtype])


def _stand_in(known: Any, dtype: str) -> Tensor | None:
    """Ascend takes neither None nor a number for a tensor."""
    return None if isinstance(known, Spec) else _constant(0 if known is None else known, dtype)


def _without_gradients(operator: Operator) -> Any:
    stopped = (None,) * len(operator.arguments)
    return source.function("bprop", [*operator.arguments, "_outputs", "_gradients"], f"return {stopped}")


def configuration(operator: Operator, bprop: Any = None) -> Callable[..., tuple[Any, ...]]:
    """Returns a function of the public arguments, which checks them, eagerly or while a graph compiles.

    It gives the launcher, the attributes to pass after the inputs, and for each input its stand-in or None.
    Without `bprop`, gradients stop.
    """
    bprop = bprop or _without_gradients(operator)

    def configure(*known: Any) -> Variant:
        for (name, declared), one in zip(operator.inputs.items(), known, strict=False):
            if not declared.needs_stand_in(one):
                need_tensor(operator.name, name, one, " or a number" if declared.numbers else "")
        return operator.bind(*known, bprop=bprop)

    remembered = functools.lru_cache(maxsize=1024, typed=True)(configure)

    def bind(*known: Any, given: tuple[Any, ...] | None) -> tuple[Any, ...]:
        constants = [Spec(one.dtype, ()) if isinstance(one, Spec) else one for one in known]
        try:
            variant = remembered(*constants)
        except TypeError:
            if all(isinstance(constant, Hashable) for constant in constants):
                raise
            variant = configure(*constants)  # Past the cache, whose own error would only say "unhashable".
        inputs = known[: len(variant.input_types)]
        # The check of the shapes. MindSpore's inference, which follows, assumes that they are valid.
        outputs = variant.outputs(*[one.shape if isinstance(one, Spec) else (1,) for one in inputs])
        launcher, attributes = binding.launcher(
            variant, given is not None, not all(one.shape for one in outputs)
        )
        return launcher, attributes, tuple(map(_stand_in, inputs, variant.input_types))

    bind.__name__ = operator.name  # It names the primitive that folds the call.
    return folded(bind, context=binding.route)


class _StopInGraphs(ops.Primitive):
    """StopGradient in a graph. An eager call skips it, to save a launch: there the bprop returns None."""

    def __call__(self, value: T) -> T:
        return value


stop_gradient = _StopInGraphs("StopGradient")
