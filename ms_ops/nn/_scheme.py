"""The schemes, and how each turns a float weight `[..., N, K]` into the arrays that a layer holds."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from ms_ops import reference
from ms_ops._core import formats, option
from ms_ops._core.shape import Shape, Spec
from ms_ops.nn._grid import Grid, int4_grid, int8_grid

Arrays = dict[str, np.ndarray]
Rows = tuple[Any, ...]  # An index of some rows of one matrix of a weight.

# Encoding makes several float copies of what it is given, so it is given this many weights at a time.
_WEIGHTS_PER_SLICE = 2**17
VARIATIONS = ("has_offset", "static_inputs", "reordered")


def slices(weight_shape: Shape) -> Iterator[Rows]:
    *experts, channels, depth = weight_shape
    step = max(1, _WEIGHTS_PER_SLICE // depth)
    for expert in np.ndindex(*experts):
        yield from ((*expert, slice(start, start + step)) for start in range(0, channels, step))


class Scheme(NamedTuple):
    name: str
    weight_bits: int
    input_bits: int  # 16: the inputs stay floats.
    group_size: int | None  # None: one scale per output channel.
    # `quantize` gives int4 an offset, and sets none of the others. Other tools' checkpoints vary them.
    has_offset: bool = False
    static_inputs: bool = False  # One fixed scale and offset for all inputs, in place of one for each token.
    reordered: bool = False  # The codes' columns are not in the order of the inputs.

    @classmethod
    def read(cls, op: str, name: Any, group_size: Any) -> "Scheme":
        scheme = SCHEMES[option.choice(op, "scheme", name, tuple(SCHEMES))]
        if group_size is None:
            return scheme
        return scheme._replace(group_size=option.positive_int(op, "group_size", group_size))

    def with_8_bit_weights(self, input_bits: int) -> "Scheme":
        """For embeddings and output heads. A group size that was chosen for 4 bits does not carry over."""
        scheme = next(one for one in SCHEMES.values() if (one.weight_bits, one.input_bits) == (8, input_bits))
        return scheme._replace(group_size=self.group_size if self.weight_bits == 8 else None)

    @property
    def src_dtype(self) -> str | None:
        """As `anti_quant` takes it."""
        return "int4" if self.weight_bits == 4 else None

    @property
    def quantizes_inputs(self) -> bool:
        return self.input_bits == 8

    def groups(self, depth: int) -> tuple[int, int, int]:
        """The stored K, which is even for int4, then the size and the number of its groups."""
        stored = depth + depth % 2 if self.src_dtype else depth
        size = min(self.group_size or stored, stored)
        return stored, size, -(-stored // size)

    def layout(self, weight_shape: Shape) -> dict[str, Spec]:
        """The name, dtype and shape of each array that a layer holds. `scale` may have any float dtype."""
        *channels, depth = weight_shape
        stored, _, groups = self.groups(depth)
        scale = Spec("float16" if self.src_dtype else "float32", (*channels, groups))
        layout = {"codes": Spec("int8", (*channels, stored * self.weight_bits // 8)), "scale": scale}
        if self.has_offset:
            layout["offset"] = scale
        if self.reordered:
            layout["column_order"] = Spec("int32", (depth,))
        if self.static_inputs:
            layout["input_scale"] = layout["input_offset"] = Spec("float32", (1,))
            layout["input_bias"] = Spec("float32", tuple(channels))
        elif self.quantizes_inputs:
            layout["smooth_scales"] = Spec("float32", (*channels[:-1], depth))
        return layout

    @property
    def code_range(self) -> tuple[int, int]:
        """The least and the greatest code that rounding may give."""
        return (-8, 7) if self.src_dtype else (-127, 127)

    def grid(self, low: np.ndarray, high: np.ndarray) -> Grid:
        """The scales and offsets for groups with these ranges, `[..., N, G]`.

        It chooses their dtype, so give it all the groups of a weight at once.
        """
        grid = int4_grid if self.src_dtype else int8_grid
        return grid(low.astype(np.float32, copy=False), high.astype(np.float32, copy=False))

    def pack(self, codes: np.ndarray) -> np.ndarray:
        """Whole numbers `[..., K]`, of any dtype, as a layer holds them."""
        codes = codes.astype(np.int8)
        return formats.pack_int4(_repeat_edge(codes, codes.shape[-1] % 2)) if self.src_dtype else codes

    def encode(self, weight: np.ndarray, smoothing: np.ndarray | None = None) -> Arrays:
        """Rounds to the nearest code. `smoothing` will divide the inputs, so it multiplies the weight."""
        layout, depth = self.layout(weight.shape), weight.shape[-1]
        arrays = {name: np.ones(shape, dtype) for name, (dtype, shape) in layout.items()}
        if smoothing is not None:
            arrays["smooth_scales"] /= smoothing
        if not self.src_dtype:
            for rows, grouped in self._grouped(weight, smoothing):
                codes, arrays["scale"][rows], _ = reference.dynamic_quant(grouped, symmetric=True)
                arrays["codes"][rows] = codes.reshape(len(codes), -1)[:, :depth]
            return arrays
        low, high = np.empty((2, *layout["scale"].shape), np.float32)
        for rows, grouped in self._grouped(weight, smoothing):
            low[rows], high[rows] = grouped.min(-1), grouped.max(-1)
        grid = self.grid(low, high)
        for rows, grouped in self._grouped(weight, smoothing):
            codes = np.rint(grouped / grid.scale[rows][..., None] - grid.offset[rows][..., None])
            arrays["codes"][rows] = self.pack(codes.clip(*self.code_range).reshape(len(codes), -1)[:, :depth])
        return arrays | grid.stored

    def _grouped(self, weight: np.ndarray, smoothing: np.ndarray | None) -> Iterator[tuple[Rows, np.ndarray]]:
        """Slices of the smoothed weight, each as float32 `[rows, G, group size]`."""
        depth = weight.shape[-1]
        _, size, groups = self.groups(depth)
        for rows in slices(weight.shape):
            matrix = weight[rows].astype(np.float32)
            if smoothing is not None:
                matrix *= smoothing[rows[:-1]]
            # Repeating the last value fills short and odd groups without changing their range.
            yield rows, _repeat_edge(matrix, groups * size - depth).reshape(-1, groups, size)

    def decode(self, arrays: Arrays, rows: Rows, depth: int) -> np.ndarray:
        """Some rows of the weight that the arrays stand for, still smoothed."""
        codes, scale = arrays["codes"][rows], arrays["scale"][rows]
        offset = arrays["offset"][rows] if "offset" in arrays else None
        values = reference.anti_quant(codes, scale, offset, True, self.group_size, self.src_dtype, "float32")
        return values[:, np.argsort(arrays["column_order"])] if self.reordered else values[:, :depth]


SCHEMES = {
    scheme.name: scheme
    for scheme in (
        Scheme("w8a16", 8, 16, None),
        Scheme("w4a16", 4, 16, 32, has_offset=True),
        Scheme("w8a8", 8, 8, None),
        Scheme("w4a8", 4, 8, 32, has_offset=True),
    )
}


def _repeat_edge(values: np.ndarray, count: int) -> np.ndarray:
    return np.pad(values, [(0, 0)] * (values.ndim - 1) + [(0, count)], mode="edge") if count else values
