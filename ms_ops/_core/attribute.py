"""The kinds of attribute: how each reads the caller's option, and which scalar the kernels get for it."""

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from ms_ops._core import option
from ms_ops._core.dtypes import DTYPES


class Attribute(NamedTuple):
    kind: type  # bool, int or float.
    cpp_type: str
    read: Callable[[str, str, Any], Any]  # (operator, argument, what the caller gave) -> the option
    numbering: Mapping[Any, int] | None = None  # The int for each choice. Exported graphs store it.
    enumerators: Sequence[str] = ()  # The choices' names in C++, if the operator's header defines the enum.
    varying: bool = False

    def encode(self, value: Any) -> Any:
        return self.numbering[value] if self.numbering else value


def flag() -> Attribute:
    return Attribute(bool, "bool", option.flag)


def count() -> Attribute:
    """A positive int, or None, which the kernels get as 0."""
    return Attribute(int, "int64_t", option.count)


def number(varying: bool = False) -> Attribute:
    """A float. `varying` is for one that may change at each step: its values then share one primitive.

    Those come last among the attributes, and no shape may depend on them.
    """
    return Attribute(float, "float", option.number, varying=varying)


def magnitude() -> Attribute:
    """A finite float that is not negative."""
    return Attribute(float, "float", option.magnitude)


def choice(enum: str, names: Sequence[Any], enumerators: Sequence[str] = (), first: int = 0) -> Attribute:
    """One of `names`, numbered from `first`. Without `enumerators`, C++ must already have the type `enum`."""
    numbering = {name: value for value, name in enumerate(names, first)}
    return Attribute(int, enum, functools.partial(option.choice, choices=names), numbering, enumerators)


def dtype(choices: Sequence[str]) -> Attribute:
    """The public function's `dtype` argument."""
    numbering = {name: DTYPES.index(name) for name in choices}
    return Attribute(int, "DType", lambda op, _, given: option.dtype(op, "dtype", given, choices), numbering)
