"""What the operators share to read their arguments, both eagerly and while a graph compiles."""

import functools
import operator
from collections.abc import Callable, Hashable
from typing import Any

import mindspore as ms
import numpy as np
from mindspore import Tensor, ops

from ms_ops import _binding, _options
from ms_ops._dtypes import MINDSPORE_TYPES

NUMBER = "a number"


def _by_mode(name: str, function: Callable[..., Any]) -> Callable[..., Any]:
    """A constexpr whose first argument says whether Python runs it eagerly, or a graph folds it."""
    # The device or the simulated chip may differ at the next compilation.
    folded = ms.constexpr(
        functools.partial(function, False), get_instance=False, name=name, reuse_result=False
    )
    return type(name, (folded,), {"__call__": functools.partial(function, True)})()


is_compiling = _by_mode("ms_ops.is_compiling", operator.not_)


@ms.constexpr(check=False)
def _kind_of_constant(value: Any) -> str | None:
    if value is None:
        return None
    return NUMBER if _options.is_number(value) else f"of type {type(value).__name__}"


def kind(value: Any) -> Any:
    """A constant that stands for `value`: a tensor's dtype, None, NUMBER, or words for anything else."""
    return value.dtype if isinstance(value, Tensor) else _kind_of_constant(value)


def shape_of(value: Any) -> Any:
    """A tensor's shape, for a constexpr to check. It sees None for what is not known yet."""
    return ops.shape(value) if isinstance(value, Tensor) else None


def tensor_type(op: str, argument: str, kind: Any, absent: str | None = None, numbers: bool = False) -> str:
    """The dtype in which an argument of this kind reaches the kernel. `absent` is that of its placeholder."""
    if kind is None and absent is not None:
        return absent
    if numbers and isinstance(kind, str) and kind == NUMBER:
        return "float32"
    if kind is None or isinstance(kind, str):
        raise TypeError(
            f"{op}: {argument} is {kind}; it must be a mindspore.Tensor" + " or a number" * numbers
        )
    return _options.dtype_name(kind)


@functools.cache
def placeholder(dtype: str) -> Tensor:
    """Stands in for an absent optional input, since Ascend does not take None."""
    return Tensor([0], MINDSPORE_TYPES.get(dtype, ms.float32))


@ms.constexpr
@functools.lru_cache(maxsize=256)
def _number_tensor(value: Any) -> Tensor:
    with np.errstate(over="ignore"):
        return Tensor(np.array([value], np.float32))


def as_tensor(value: Any) -> Tensor:
    return value if isinstance(value, Tensor) else _number_tensor(value)


def configuration(configure: Callable[..., tuple[Any, ...]]) -> Callable[..., tuple[Any, ...]]:
    """Runs `configure` once for each set of constants, and binds the Variant that it returns first.

    A call gives the launcher, the attributes, and whatever else `configure` returned.
    """
    remembered = functools.lru_cache(maxsize=1024, typed=True)(configure)

    def bind(eager: bool, *constants: Any) -> tuple[Any, ...]:
        try:
            variant, *rest = remembered(*constants)
        except TypeError:
            if all(isinstance(constant, Hashable) for constant in constants):
                raise
            variant, *rest = configure(*constants)  # It says better what is wrong.
        return _binding.launcher(variant, eager), variant.attributes, *rest

    return _by_mode(f"{configure.__module__}.{configure.__name__}", bind)


def without_gradient(value: Any) -> Any:
    """Stops gradients in a graph, where that is free. Eagerly, a bprop's None does it."""
    return ops.stop_gradient(value) if is_compiling() else value
