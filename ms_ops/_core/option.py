"""Reads options forgivingly, and refuses unknown ones with the valid choices."""

import ctypes
import math
import numbers
import reprlib
from collections.abc import Sequence
from typing import Any

import numpy as np

from ms_ops._core.dtypes import DTYPES

# What dynamic quantization reduces in each mode. QuantMode, in op_host/common/types.h, numbers them from 1.
REDUCED_AXES = {"pertoken": -1, "pertensor": None, "perchannel": -2}
QUANT_MODES = tuple(REDUCED_AXES)


def _plain(word: str) -> str:
    return word.lower().replace("_", "").replace("-", "")


_DTYPE_SPELLINGS = {_plain(name): name for name in DTYPES} | {"qint4x2": "int4"}


def listed(choices: Sequence[str]) -> str:
    return choices[0] if len(choices) == 1 else f"{', '.join(choices[:-1])} or {choices[-1]}"


def dtype_name(dtype: Any) -> str:
    """Our name for a dtype that is given as a string, or as MindSpore's or NumPy's."""
    spelled = dtype.__name__ if isinstance(dtype, type) else str(dtype)
    return _DTYPE_SPELLINGS.get(_plain(spelled), spelled.lower())


def dtype(op: str, argument: str, value: Any, choices: Sequence[str]) -> str:
    name = dtype_name(value)
    if name not in choices:
        raise TypeError(f"{op}: {argument} is {name}; it must be {listed(choices)}")
    return name


def choice(op: str, argument: str, value: Any, choices: Sequence[str]) -> str:
    for candidate in choices:
        if isinstance(value, str) and _plain(value) == _plain(candidate):
            return candidate
    raise ValueError(f"{op}: {argument} is {value!r}; it must be {listed(choices)}")


def flag(op: str, argument: str, value: Any) -> bool:
    if not isinstance(value, numbers.Integral | np.bool_) or value not in (0, 1):
        raise ValueError(f"{op}: {argument} is {value!r}; it must be True or False")
    return bool(value)


def is_number(value: Any) -> bool:
    return isinstance(value, (float, numbers.Real)) or (
        isinstance(value, np.generic) and np.can_cast(value, float)
    )


def number(op: str, argument: str, value: Any) -> float:
    """`value`, rounded to float32."""
    if not is_number(value):
        raise TypeError(f"{op}: {argument} is {reprlib.repr(value)}; it must be a Python number")
    return ctypes.c_float(float(value)).value  # NumPy is slower, and would warn of an overflow.


def magnitude(op: str, argument: str, value: Any) -> float:
    if not 0 <= (rounded := number(op, argument, value)) < math.inf:
        raise ValueError(f"{op}: {argument} is {value}; it must be finite, and 0 or more")
    return rounded


def positive_int(op: str, argument: str, value: Any) -> int:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or not 0 < int(value) < 2**63:
        raise ValueError(f"{op}: {argument} is {value!r}; it must be a positive integer")
    return int(value)


def count(op: str, argument: str, value: Any) -> int:
    """A positive integer, or 0 for None."""
    return 0 if value is None else positive_int(op, argument, value)
