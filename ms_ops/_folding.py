"""Runs plain Python on what is known of a call's arguments, both eagerly and while a graph compiles.

A graph compiles helpers and shape arithmetic anew for each call site. Whatever is folded here costs it one
constant.
"""

import functools
from collections.abc import Callable
from typing import Any

import mindspore as ms
from mindspore._c_expression import TensorPy

from ms_ops import _options
from ms_ops._dtypes import MINDSPORE_TYPES
from ms_ops._rules.shape import Spec

_DTYPE_NAMES = {id(dtype): name for name, dtype in MINDSPORE_TYPES.items()}  # Hashing a dtype is slow.
_spec = functools.lru_cache(maxsize=1024)(Spec)


class RunTimeValue:
    """An argument that is not a tensor, and that a graph does not know yet."""

    def __repr__(self) -> str:
        return "not a constant"


def _known_eagerly(value: Any) -> Any:
    """Runs for every argument of every eager call, so it avoids Tensor's metaclass and properties."""
    if not isinstance(value, TensorPy):
        return value
    dtype = value._dtype
    return _spec(_DTYPE_NAMES.get(id(dtype)) or _options.dtype_name(dtype), value._shape)


def _known_in_graph(abstract: dict[str, Any]) -> Any:
    dtype, value = abstract["dtype"], abstract["value"]
    if isinstance(dtype, ms.dtype.TensorType):
        return Spec(_options.dtype_name(dtype.element_type()), tuple(abstract["shape"]))
    return RunTimeValue() if value is None and dtype not in (None, ms.dtype.type_none) else value


def folded(function: Callable[..., Any]) -> Callable[..., Any]:
    """`function` gets a Spec for each tensor, and `given`: the arguments themselves, or None in a graph."""

    # Not ms.constexpr: MindSpore would fill a dummy tensor as large as each argument for it.
    class Folded(ms.ops.PrimitiveWithInfer):
        def __init__(self) -> None:
            super().__init__(f"{function.__module__}.{function.__name__}")
            self.set_const_prim(True)
            # The device or the simulated chip may differ at the next compilation.
            self.add_prim_attr("forbid_reuse_result", True)

        def __call__(self, *arguments: Any) -> Any:
            return function(*map(_known_eagerly, arguments), given=arguments)

        def __infer__(self, *arguments: dict[str, Any]) -> dict[str, Any]:
            value = function(*map(_known_in_graph, arguments), given=None)
            return {"dtype": None, "shape": None, "value": value}

    return Folded()


def need_tensor(op: str, argument: str, known: Any, alternative: str = "") -> Spec:
    if isinstance(known, Spec):
        return known
    if known is None:
        came = "None"
    elif _options.is_number(known):
        came = "a number"
    else:
        came = f"of type {type(known).__name__}"
    raise TypeError(f"{op}: {argument} is {came}; it must be a mindspore.Tensor{alternative}")
