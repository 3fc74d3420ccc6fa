"""Runs plain Python on what is known of a call's arguments, both eagerly and while a graph compiles.

A graph compiles helpers and shape arithmetic anew for each call site. Whatever is folded here costs it one
constant.
"""

import contextlib
import functools
from collections.abc import Callable, Hashable
from typing import Any

import mindspore as ms
from mindspore import Tensor
from mindspore._c_expression import TensorPy

from ms_ops._core import option
from ms_ops._core.shape import Spec

_MOST_REMEMBERED = 1024

_dtype_name = functools.cache(option.dtype_name)


class RunTimeValue:
    """An argument that is not a tensor, and that a graph does not know yet."""

    def __repr__(self) -> str:
        return "not a constant"


def _known_eagerly(value: Any) -> Any:
    return Spec(_dtype_name(value.dtype), value.shape) if isinstance(value, Tensor) else value


def _known_in_graph(abstract: dict[str, Any]) -> Any:
    dtype, value = abstract["dtype"], abstract["value"]
    if isinstance(dtype, ms.dtype.TensorType):
        return Spec(_dtype_name(dtype.element_type()), tuple(abstract["shape"]))
    return RunTimeValue() if value is None and dtype not in (None, ms.dtype.type_none) else value


def _remembering(function: Callable[..., Any], context: Callable[[], Hashable]) -> Callable[..., Any]:
    results: dict[tuple[Any, ...], Any] = {}

    # A hit takes 2.5 us, and checking the call anew 22 us. Every eager call comes here, so the key avoids
    # Tensor's metaclass and properties, and the slow hash of a dtype.
    def call(*arguments: Any) -> Any:
        known = [
            (id(one._dtype), one._shape) if isinstance(one, TensorPy) else (type(one), one)
            for one in arguments
        ]
        key = (context(), *known)
        try:
            return results[key][0]
        except (KeyError, TypeError):
            pass
        result = function(*arguments)
        if len(results) >= _MOST_REMEMBERED:
            results.clear()
        with contextlib.suppress(TypeError):  # An argument may have no hash.
            # The dtypes are held, so that no other object takes their ids.
            results[key] = result, [one._dtype for one in arguments if isinstance(one, TensorPy)]
        return result

    return call


def folded(function: Callable[..., Any], context: Callable[[], Hashable] | None = None) -> Callable[..., Any]:
    """`function` gets a Spec for each tensor, and `given`: the arguments themselves, or None in a graph.

    With `context`, eager results are remembered. They must depend only on its value and on what is known.
    """

    def call(*arguments: Any) -> Any:
        return function(*map(_known_eagerly, arguments), given=arguments)

    # Not ms.constexpr: MindSpore would fill a dummy tensor as large as each argument for it.
    class Folded(ms.ops.PrimitiveWithInfer):
        def __init__(self) -> None:
            super().__init__(f"{function.__module__}.{function.__name__}")
            self.set_const_prim(True)
            # The device or the simulated chip may differ at the next compilation.
            self.add_prim_attr("forbid_reuse_result", True)

        __call__ = staticmethod(call if context is None else _remembering(call, context))

        def __infer__(self, *arguments: dict[str, Any]) -> dict[str, Any]:
            value = function(*map(_known_in_graph, arguments), given=None)
            return {"dtype": None, "shape": None, "value": value}

    return Folded()


def need_tensor(op: str, argument: str, known: Any, alternative: str = "") -> Spec:
    if isinstance(known, Spec):
        return known
    if known is None:
        came = "None"
    elif option.is_number(known):
        came = "a number"
    else:
        came = f"of type {type(known).__name__}"
    raise TypeError(f"{op}: {argument} is {came}; it must be a mindspore.Tensor{alternative}")
