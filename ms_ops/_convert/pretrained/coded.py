"""The one description of a quantized layer that every reader gives, and the steps that they share."""

import functools
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from ms_ops._convert.file_format import Entry
from ms_ops._convert.report import Note
from ms_ops._convert.tensor_file import Stored
from ms_ops._core import formats
from ms_ops._core.dtypes import FLOATS, NUMPY_TYPES
from ms_ops._core.shape import Shape
from ms_ops.nn._scheme import SCHEMES, Arrays, Scheme, slices

_compiled = functools.cache(re.compile)  # A config may have more patterns than `re` remembers.


class Coded(NamedTuple):
    entry: Entry
    sources: list[Stored]  # The codes come first.
    read: Callable[[], Arrays]  # What the layer will hold. It leaves out an offset that is all zeros.
    note: Note = Note()


class Parts:
    """Takes a layer's tensors out of those of the files, and checks each against the settings."""

    def __init__(self, layer: str, tensors: dict[str, Stored], settings: object) -> None:
        self.layer, self._tensors, self._settings = layer, tensors, settings
        self.taken: list[Stored] = []

    def peek(self, part: str) -> Stored | None:
        return self._tensors.get(f"{self.layer}.{part}")

    def take(self, part: str, dtypes: tuple[str, ...], *shapes: Shape) -> Stored:
        """In a shape, -1 stands for any positive extent."""
        if (tensor := self._tensors.pop(f"{self.layer}.{part}", None)) is None:
            beside = f", beside {self.taken[0]}" if self.taken else ""
            raise ValueError(f"the files lack {self.layer}.{part}, which {self._settings} calls for{beside}")
        if tensor.dtype not in dtypes:
            self.contradict(f"{tensor} is {tensor.dtype}, and should be {' or '.join(dtypes)}")
        if not any(_fits(tensor.shape, shape) for shape in shapes):
            needed = str(list(shapes[0])).replace("-1", "any")
            self.contradict(f"{tensor} has shape {list(tensor.shape)}, and should have {needed}")
        self.taken.append(tensor)
        return tensor

    def take_if_there(self, part: str, dtypes: tuple[str, ...], *shapes: Shape) -> Stored | None:
        return self.take(part, dtypes, *shapes) if self.peek(part) else None

    def contradict(self, how: str) -> Any:
        raise ValueError(f"{self._settings} contradicts the tensors: {how}")


def _fits(shape: Shape, pattern: Shape) -> bool:
    return len(shape) == len(pattern) and all(
        a > 0 and b in (a, -1) for a, b in zip(shape, pattern, strict=True)
    )


def layers_with(part: str, tensors: dict[str, Stored]) -> list[str]:
    return [name.removesuffix(f".{part}") for name in tensors if name.endswith(f".{part}")]


def matches(pattern: str, layer: str, settings: object) -> bool:
    try:
        return _compiled(pattern).match(layer) is not None
    except re.error as error:
        raise ValueError(
            f"the pattern {pattern!r} in {settings} is not a regular expression: {error}"
        ) from error


def scheme_for(
    weight_bits: int, input_bits: int, group_size: int, depth: int, static_inputs: bool = False
) -> Scheme:
    """A `group_size` below 1 means per channel."""
    size = group_size if 0 < group_size < depth else None
    return SCHEMES[f"w{weight_bits}a{input_bits}"]._replace(group_size=size, static_inputs=static_inputs)


def finite(tensor: Stored) -> np.ndarray:
    """Its values in float32."""
    values = tensor.read().astype(np.float32, copy=False)
    if not np.isfinite(values).all():
        raise ValueError(f"{tensor} holds NaN or Inf")
    return values


def signed(words: np.ndarray, bits: int) -> np.ndarray:
    """Our codes from rows of words, whose fields are too large by half their range. It may reuse `words`."""
    codes = np.ascontiguousarray(words).view(np.uint8)
    codes ^= 0x88 if bits == 4 else 0x80
    return codes.view(np.int8)


def unpacked(codes: np.ndarray, bits: int) -> np.ndarray:
    return formats.unpack_int4(codes) if bits == 4 else codes


def _row_slices(channels: int, depth: int) -> Iterator[slice]:
    """They start at multiples of 8, so that none splits a word that is packed along N."""
    for (eights,) in slices((-(-channels // 8), depth * 8)):
        yield slice(eights.start * 8, min(eights.stop * 8, channels))


def packed_by_rows(entry: Entry, values: Callable[[slice], np.ndarray]) -> np.ndarray:
    """`values` gives some rows of the weight as whole numbers. All at once would take too much memory."""
    codes = np.empty(entry.scheme.layout(entry.shape)["codes"].shape, np.int8)
    for rows in _row_slices(*entry.shape):
        codes[rows] = entry.scheme.pack(values(rows))
    return codes


def from_int8(entry: Entry, weight: Stored, parts: Parts) -> np.ndarray:
    """The codes of a weight that is stored with a byte for each value."""
    values = weight.read()
    if entry.scheme.weight_bits == 8:
        return values
    if values.min() < -8 or values.max() > 7:
        parts.contradict(f"{weight} holds {values.min()} to {values.max()}, which is more than 4 bits")
    return packed_by_rows(entry, values.__getitem__)


def column_order(g_idx: Stored | None, group_size: int, groups: int) -> np.ndarray | None:
    """The order that puts each group's columns side by side. None if they are so already."""
    if g_idx is None:
        return None
    owners = g_idx.read()
    if not 0 <= owners.min() <= owners.max() < groups:
        raise ValueError(
            f"{g_idx} is out of range: it holds {owners.min()} to {owners.max()}, for {groups} groups"
        )
    order = np.argsort(owners, kind="stable").astype(np.int32)
    places = np.arange(len(order))
    if (owners[order] != places // group_size).any():
        raise ValueError(
            f"{g_idx} does not put {group_size} columns in each group; ms_ops needs equal groups"
        )
    return None if (order == places).all() else order


def held(
    entry: Entry,
    codes: np.ndarray,
    scale: np.ndarray,
    offset: np.ndarray | None,
    order: np.ndarray | None = None,
) -> Arrays:
    """A layer's arrays, from packed codes in the inputs' order, and float32 scales and offsets `[N, G]`."""
    scheme, arrays = entry.scheme, {"codes": codes}
    if order is not None:
        for rows in _row_slices(*entry.shape):
            codes[rows] = scheme.pack(unpacked(codes[rows], scheme.weight_bits).take(order, 1))
        arrays["column_order"] = order
    scales = {"scale": scale} | ({"offset": offset} if offset is not None and offset.any() else {})
    with np.errstate(over="ignore"):
        exact = (
            name
            for name in FLOATS
            if all((one.astype(NUMPY_TYPES[name]) == one).all() for one in scales.values())
        )
        dtype = NUMPY_TYPES[next(exact) if scheme.group_size else "float32"]
    arrays |= {name: np.array(one, dtype, order="C") for name, one in scales.items()}
    if scheme.quantizes_inputs and not scheme.static_inputs:
        arrays["smooth_scales"] = np.ones(entry.shape[-1], np.float32)
    return arrays


def static_inputs(scale: Stored, offset: Stored | None) -> Arrays:
    input_scale = finite(scale).reshape(1)
    if input_scale[0] <= 0:
        raise ValueError(f"{scale} is {input_scale[0]}; it must be positive")
    input_offset = np.zeros(1, np.float32) if offset is None else finite(offset).reshape(1)
    return {"input_scale": input_scale, "input_offset": input_offset}
