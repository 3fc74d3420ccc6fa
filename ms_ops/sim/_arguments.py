"""What a caller gives for a kernel's parameters, as the buffers of a launch."""

import operator
from collections.abc import Sequence
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from . import _runtime


class Role(IntEnum):
    """sim::Role."""

    INPUT = 0
    OUTPUT = 1
    IN_OUT = 2
    WORKSPACE = 3
    TILING = 4
    ABSENT = 5


class Parameter(NamedTuple):
    """sim::Parameter."""

    kind: str  # "P" for a pointer, else NumPy's letter: "i", "u", "f", or "V" for a struct.
    bytes: int


# One parameter's buffer and, if that describes a list, the members'.
Argument = list[_runtime.Buffer]


def whole(name: str, value: Any, least: int, most: int) -> int:
    try:
        number = operator.index(value)
    except TypeError:
        raise TypeError(f"{name} is {value!r}; it must be an integer") from None
    if not least <= number <= most:
        raise ValueError(f"{name} is {number}; it must be from {least} to {most}")
    return number


def sized(name: str, role: Role, size: int) -> _runtime.Buffer:
    """A buffer without data."""
    return _runtime.Buffer(name.encode(), role, None, size, -1)


def _buffer(name: str, role: Role, given: Any, sizes_allowed: bool = False) -> _runtime.Buffer:
    if sizes_allowed and isinstance(given, int | np.integer):
        return sized(name, role, whole(name, given, 0, 2**48))
    if not isinstance(given, np.ndarray) or given.dtype.hasobject:
        needed = "a NumPy array of numbers" + (" or a size in bytes" if sizes_allowed else "")
        raise TypeError(f"{name} is of type {type(given).__name__}; it must be {needed}")
    if role in (Role.OUTPUT, Role.IN_OUT) and not (given.flags.c_contiguous and given.flags.writeable):
        raise ValueError(f"{name} is a read-only array or a strided view; it must be contiguous and writable")
    array = np.asarray(given, order="C")
    buffer = sized(name, role, array.nbytes)
    buffer.data = array.ctypes.data
    buffer.array = array  # Keeps a contiguous copy alive.
    return buffer


def of_bytes(name: str, role: Role, given: Any) -> _runtime.Buffer:
    try:
        data = memoryview(given).tobytes()
    except TypeError:
        raise TypeError(f"{name} is {given!r}; it must be bytes, such as struct.pack gives") from None
    return _buffer(name, role, np.frombuffer(data, np.uint8))


def _tensor_list(name: str, arrays: Sequence[np.ndarray], members: list[_runtime.Buffer]) -> Argument:
    """Lays out what ListTensorDesc reads. The runtime fills in the addresses."""
    ranks = {array.ndim for array in arrays}
    if len(ranks) != 1 or 0 in ranks:
        raise ValueError(f"{name} has arrays of the ranks {sorted(ranks)}; a list needs one rank, from 1 up")
    shapes = [word for index, one in enumerate(arrays) for word in (index << 32 | one.ndim, *one.shape)]
    first_slot = 8 * (1 + len(shapes))
    for index, member in enumerate(members):
        member.slot = first_slot + 8 * index
    words = np.array([first_slot, *shapes, *(0 for _ in members)], np.uint64)
    return [_buffer(name, Role.INPUT, words), *members]


def tensors(inputs: Sequence[Any], outputs: Sequence[Any], sizes_allowed: bool) -> list[Argument]:
    if isinstance(inputs, np.ndarray) or isinstance(outputs, np.ndarray):
        raise TypeError("inputs and outputs must each be a list of arrays, not one array")
    updated = {id(one) for one in inputs if isinstance(one, np.ndarray | list)} & set(map(id, outputs))

    def argument(name: str, role: Role, given: Any) -> Argument:
        if given is None:
            return [sized(name, Role.ABSENT, 0)]
        if not isinstance(given, list):
            return [_buffer(name, role, given, sizes_allowed)]
        return _tensor_list(name, given, [_buffer(f"{name}[{i}]", role, one) for i, one in enumerate(given)])

    return [
        argument(f"{kind}[{index}]", Role.IN_OUT if id(given) in updated else role, given)
        for kind, role, group in (("inputs", Role.INPUT, inputs), ("outputs", Role.OUTPUT, outputs))
        for index, given in enumerate(group)
        if role is Role.OUTPUT or id(given) not in updated
    ]


def by_value(name: str, parameter: Parameter, given: Any) -> Argument:
    if parameter.kind in "iu":
        limits = np.iinfo(f"{parameter.kind}{parameter.bytes}")
        given = np.array(whole(name, given, limits.min, limits.max), limits.dtype)
    elif parameter.kind == "f":
        if not isinstance(given, int | float | np.integer | np.floating):
            raise TypeError(f"{name} is {given!r}; it must be a number")
        given = np.array(given, f"f{parameter.bytes}")
    buffer = of_bytes(name, Role.INPUT, given)
    if buffer.bytes != parameter.bytes:
        raise ValueError(f"{name} has {buffer.bytes} bytes; its parameter has {parameter.bytes}")
    return [buffer]


def flattened(arguments: Sequence[Argument]) -> list[_runtime.Buffer]:
    buffers: list[_runtime.Buffer] = []
    for first, *members in arguments:
        for member in members:
            member.list = len(buffers)
        buffers += [first, *members]
    return buffers
